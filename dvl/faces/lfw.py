"""The `lfw` source: Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, 2007)."""

import csv
import lzma
import tarfile
import zlib
from http.client import HTTPException
from pathlib import Path

import numpy as np

from dvl.errors import DvlError, some_of
from dvl.faces.alignment import Eyes
from dvl.faces.photo import Listing, Photo
from dvl.faces.splits import deal
from dvl.notices import notices
from dvl.tables import open_text

EYE_TABLE = Path(__file__).parents[1] / "data" / "lfw-eyes.csv.xz"
PAIR_FILES = ("pairsDevTrain.txt", "pairsDevTest.txt", "pairs.txt")


def lfw_home() -> Path:
    """scikit-learn's folder of the original, unfunneled release. Downloads it the first time."""
    from sklearn import datasets

    home = Path(datasets.get_data_home(), "lfw_home")
    if not all((home / name).exists() for name in ("lfw", *PAIR_FILES)):
        notices.info(f"Downloading LFW (about 200 MB) into {home}")
        try:
            # Only the download is wanted, so have it load as few images as it can.
            datasets.fetch_lfw_people(funneled=False, min_faces_per_person=500, resize=0.1, n_retries=1)
        except (OSError, EOFError, ValueError, HTTPException, tarfile.TarError, zlib.error) as error:
            raise DvlError(
                f"LFW could not be downloaded ({' '.join(str(error).split())}).\n"
                f"Check the connection, or put the unpacked lfw/ folder and {', '.join(PAIR_FILES)} into {home}."
            ) from None
    return home


def read_lfw() -> Listing:
    """The test people are those of View 1's test pairs. A tenth of the others are for validation."""
    home, eyes = lfw_home(), eye_table()
    subjects = [name.rpartition("_")[0] for name in eyes]
    paths = [f"{subject}/{name}.jpg" for subject, name in zip(subjects, eyes)]
    if missing := [path for path in paths if not (home / "lfw" / path).is_file()]:
        raise DvlError(
            f"{home / 'lfw'} lacks {len(missing):,} of LFW's {len(paths):,} images, such as {some_of(missing, 1)}. "
            "Remove that folder, and it will be downloaded again."
        )
    with open_text(home / "pairsDevTest.txt") as pairs:
        tested = np.isin(subjects, pairs.read().split())
    splits = np.full(len(paths), "test", "U10")
    splits[~tested] = np.array(["train", "validation"])[deal(np.array(subjects)[~tested], (9, 1))]
    return Listing(
        [
            Photo(path, subject, home / "lfw" / path, found, split)
            for path, subject, found, split in zip(paths, subjects, eyes.values(), splits.tolist())
        ]
    )


def eye_table() -> dict[str, Eyes]:
    with lzma.open(EYE_TABLE, "rt", encoding="utf-8") as file:
        return {
            name: (float(x1), float(y1), float(x2), float(y2)) for name, x1, y1, x2, y2 in csv.reader(file)
        }
