"""Faces as the network sees them, with all that is known of each; and the file that stores them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dvl.errors import DvlError, some_of
from dvl.files import PathLike, read_archive, write_archive
from dvl.notices import notices

RENDERED_NOTICE = (
    "This rests on rendered faces: it shows that the pipeline works, not how it does on real people."
)
COLUMNS = ("faces", "paths", "subjects", "splits", "sources", "fingerprints", "eyes")


@dataclass(frozen=True, eq=False)
class FaceSet:
    faces: NDArray[Any]  # float32 [N, 39, 31]
    paths: NDArray[np.str_]
    subjects: NDArray[np.str_]
    splits: NDArray[np.str_]  # "" where the source does not say
    sources: NDArray[np.str_]
    fingerprints: NDArray[np.uint64]  # [N, 2]: a hash of the file, and one of the crop
    eyes: NDArray[np.float64]  # [N, 4]; NaN for a tight crop
    alignment: str  # "eyes" or "crop"
    name: str  # the source as the user gave it
    rendered: bool = False
    ignored: list[str] = field(default_factory=list)  # files that are not images
    skipped: list[str] = field(default_factory=list)  # images that could not be used, and why

    def __len__(self) -> int:
        return len(self.faces)

    @cached_property
    def people(self) -> NDArray[Any]:
        """Each face's subject as a number, in the order of their names."""
        return np.unique(self.subjects, return_inverse=True)[1].astype(np.int32)

    def take(self, which: NDArray[Any]) -> "FaceSet":
        return replace(self, **{name: getattr(self, name)[which] for name in COLUMNS})

    def summary(self) -> dict[str, Any]:
        return {
            "source": self.name,
            "rendered": self.rendered,
            "images": len(self),
            "subjects": len(np.unique(self.people)),
            "alignment": self.alignment,
            "ignored_files": len(self.ignored),
            "skipped": self.skipped,
        }

    def fingerprint(self) -> str:
        """Differs between any two sets that would train differently."""
        digest = hashlib.sha256(np.ascontiguousarray(self.faces).data)
        digest.update(self.people.data)
        digest.update(" ".join(self.splits.tolist()).encode())
        return digest.hexdigest()[:32]

    def save(self, path: PathLike) -> None:
        about = {name: getattr(self, name) for name in ("alignment", "rendered", "ignored", "skipped")}
        write_archive(path, "prepared set", about, {name: getattr(self, name) for name in COLUMNS})

    @classmethod
    def load(cls, path: PathLike, shape: tuple[int, int]) -> "FaceSet":
        with read_archive(path, "prepared set") as (about, arrays):
            faces = arrays["faces"] = arrays["faces"].astype(np.float32, copy=False)
            if faces.shape[1:] != shape or not np.isfinite(faces.sum()):
                raise ValueError("faces")
            if any(len(arrays[name]) != len(faces) for name in COLUMNS):
                raise ValueError("lengths")
            del about["kind"]
            about |= {name: arrays[name] for name in COLUMNS}
            return cls(**about, name=str(path))


def merge(sets: Sequence[FaceSet]) -> FaceSet:
    """One set of several. People of different sources are different people, whatever their names."""
    merged = sets[0]
    if len(sets) > 1:
        if len({faces.alignment for faces in sets}) > 1:
            kinds = some_of([f"{faces.name} by {faces.alignment}" for faces in sets])
            raise DvlError(f"The sources are aligned differently ({kinds}). Give them all eye positions.")
        columns = {name: np.concatenate([getattr(faces, name) for faces in sets]) for name in COLUMNS}
        merged = FaceSet(
            **columns,
            alignment=merged.alignment,
            name=" + ".join(faces.name for faces in sets),
            rendered=any(faces.rendered for faces in sets),
            ignored=[name for faces in sets for name in faces.ignored],
            skipped=[name for faces in sets for name in faces.skipped],
        )
    for column in ("subjects", "paths"):
        names = getattr(merged, column)
        if len(set(zip(names.tolist(), merged.sources.tolist()))) > len(set(names.tolist())):
            notices.info(
                f"Some {column} have one name in several sources. The source now prefixes each, to keep them apart."
            )
            merged = replace(merged, **{column: merged.sources + ":" + names})
    return merged
