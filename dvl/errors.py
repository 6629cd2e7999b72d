"""The one error that dvl raises on purpose."""

from collections.abc import Sequence


class DvlError(ValueError):
    """Something the user can mend. The message names the cause and the remedy."""


def some_of(names: Sequence[object], limit: int = 3, separator: str = ", ") -> str:
    """'a, b, c and 5 more', for a message that must stay short."""
    shown = separator.join(str(name) for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"
