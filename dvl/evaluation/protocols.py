"""Files that say which pairs to score: a CSV of paths, or one of LFW's pair lists."""

import posixpath
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dvl.errors import DvlError, some_of
from dvl.faces.face_set import FaceSet
from dvl.faces.manifest import canonical
from dvl.faces.pairs import MAX_PAIRS, Pairs
from dvl.files import PathLike
from dvl.notices import notices
from dvl.tables import Table, open_text

CLAIMS = {
    "1": 1,
    "1.0": 1,
    "true": 1,
    "yes": 1,
    "genuine": 1,
    "0": 0,
    "0.0": 0,
    "false": 0,
    "no": 0,
    "impostor": 0,
    "": -1,
}


@dataclass
class Protocol:
    path: PathLike
    folds: int = 1
    skip_missing: bool = False  # whether a pair may be left out when the source lacks its image
    names: dict[str, int] = field(default_factory=dict)  # of the images, numbered as they appear
    rows: "array[int]" = field(default_factory=lambda: array("i"))  # image, image, claim, line; again

    def add(self, line: int, first: str, second: str, claim: int) -> None:
        if len(self) == MAX_PAIRS:
            raise DvlError(f"{self.path} lists more than {MAX_PAIRS:,} pairs, which is the limit. Divide it.")
        numbers = [self.names.setdefault(name, len(self.names)) for name in (first, second)]
        self.rows.extend((*numbers, claim, line))

    def __len__(self) -> int:
        return len(self.rows) // 4

    def locate(self, paths: Sequence[str]) -> list[int]:
        """Each named image's place in `paths`: by its whole path, or by the end of it if only one fits.

        The place of a missing image is −1.
        """
        whole = {_tidy(path): index for index, path in enumerate(paths)}
        endings: dict[str, set[int]] = {}
        if any(_tidy(name) not in whole for name in self.names):
            for path, index in whole.items():
                for ending in _endings(path) + _endings(posixpath.splitext(path)[0]):
                    endings.setdefault(ending, set()).add(index)
        places: list[int] = []
        unknown = []
        for name in map(_tidy, self.names):
            longer = [{whole[ending]} for ending in _endings(name) if ending in whole]
            fits = longer[0] if longer else endings.get(name, set())
            if len(fits) > 1:
                raise DvlError(
                    f"{self.path} names {name}, which fits {len(fits)} images. Give more of its path."
                )
            places += fits or [-1]
            unknown += [name] * (not fits)
        if unknown and (self.folds > 1 or not self.skip_missing):
            raise DvlError(
                f"{self.path} names images that the source lacks, or that were skipped: {some_of(unknown)}. Check --data{'' if self.folds > 1 else ', or pass --skip-bad'}."
            )
        return places

    def pairs(self, faces: FaceSet) -> Pairs:
        rows = np.array(self.rows).reshape(-1, 4)
        indices = np.array(self.locate(faces.paths.tolist()), np.int32)[rows[:, :2]]
        whole = (indices >= 0).all(axis=1)
        if not whole.all():
            notices.warning(
                f"{self.path}: {np.sum(~whole):,} pairs lack an image and are left out (line {some_of(rows[~whole, 3].tolist())})."
            )
        rows, indices = rows[whole], indices[whole]
        genuine = faces.people[indices[:, 0]] == faces.people[indices[:, 1]]
        if len(wrong := rows[(rows[:, 2] >= 0) & (rows[:, 2] != genuine), 3]):
            raise DvlError(
                f"{self.path}, line {some_of(wrong.tolist())}: whether the pair is genuine contradicts the subjects in {faces.name}. Correct one of them."
            )
        return Pairs(indices, genuine)


def read_protocol(path: PathLike, skip_missing: bool = False) -> Protocol:
    with open_text(path) as file:
        first = next((line for line in file if line.strip()), "")
    protocol = _read_lfw(path) if re.fullmatch(r"\s*\d+(\s+\d+)?\s*", first) else _read_csv(path)
    if not protocol.rows:
        raise DvlError(f"{path} lists no pairs. Add a row for each.")
    protocol.skip_missing = skip_missing
    return protocol


def _read_csv(path: PathLike) -> Protocol:
    table, protocol = Table(path, required=("path_a", "path_b")), Protocol(path)
    for line, row in table.records(("path_a", "path_b", "genuine")):
        if not (row["path_a"] and row["path_b"]):
            raise table.error(line, "a path is empty. Fill it in or remove the row")
        if row["genuine"].lower() not in CLAIMS:
            raise table.error(line, f"genuine is {row['genuine']!r}. Use 1 or 0")
        protocol.add(line, row["path_a"], row["path_b"], CLAIMS[row["genuine"].lower()])
    return protocol


def _read_lfw(path: PathLike) -> Protocol:
    """A count (after the number of folds, if any), then `name i j` or `name i other j` per line."""
    with open_text(path) as file:
        (_, header), *lines = ((number, line.split()) for number, line in enumerate(file, 1) if line.strip())
    protocol = Protocol(path, folds=int(header[0]) if len(header) == 2 else 1)
    for line, words in lines:
        genuine = len(words) == 3
        if genuine:
            words.insert(2, words[0])
        if len(words) != 4 or not (words[1] + words[3]).isdecimal():
            raise DvlError(
                f"{path}, line {line}: this is not a pair in LFW's format, `name i j` or `name i other j`."
            )
        first, second = (f"{name}_{int(number):04}" for name, number in (words[:2], words[2:]))
        protocol.add(line, first, second, genuine)
    if len(lines) != (promised := 2 * int(header[-1]) * protocol.folds):
        raise DvlError(
            f"{path} has {len(lines):,} pairs, but its first line promises {promised:,}. Is it complete?"
        )
    return protocol


def _tidy(name: str) -> str:
    return posixpath.normpath(canonical(name).replace("\\", "/"))


def _endings(path: str) -> list[str]:
    """'a/b/c', 'b/c' and 'c'."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
