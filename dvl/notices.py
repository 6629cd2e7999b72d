"""The channel for progress and warnings. The command line prints it on stderr."""

import logging

notices = logging.getLogger("dvl")
