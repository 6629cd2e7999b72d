"""Score files: ours, and other systems'."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import count, islice

import numpy as np

from dvl.errors import DvlError
from dvl.evaluation.metrics import Values
from dvl.evaluation.scores import Scores
from dvl.faces.face_set import FaceSet
from dvl.faces.manifest import canonical
from dvl.faces.pairs import MAX_PAIRS
from dvl.files import PathLike
from dvl.notices import notices
from dvl.tables import MissingColumns, Table, from_cell, open_text, parse_number, write_table

HEADER = (
    "probe_template_id",
    "probe_subject_id",
    "probe_key",
    "bio_ref_template_id",
    "bio_ref_subject_id",
    "score",
)
NEEDED = ("probe_subject_id", "bio_ref_subject_id", "score")
LABELS = {"1": True, "+1": True, "1.0": True, "-1": False, "-1.0": False, "0": False, "0.0": False}
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
SNIFFED_LINES = 60


def write_scores(path: PathLike, faces: FaceSet, pairs: Values, scores: Values) -> None:
    """The CSV of the bob toolbox. A pair's first face is the probe, and its second the reference."""
    paths, subjects = faces.paths.tolist(), faces.subjects.tolist()
    rows = (
        (paths[a], subjects[a], paths[a], paths[b], subjects[b], float(score))
        for a, b, score in zip(pairs[:, 0], pairs[:, 1], scores)
    )
    write_table(path, HEADER, rows)


def read_scores(path: PathLike) -> Scores:
    """bob's CSV; its four columns, `claimed real label score`; or its two, `label score`."""
    try:
        table = Table(path, NEEDED)
    except MissingColumns as error:
        if any("_subject_id" in name for name in error.found):
            raise
    else:
        probe, reference, score = map(table.columns.index, NEEDED)
        return _with_subjects(path, table.rows(), (probe, reference, score), table.number)

    columns, rows = _headerless(path, labelled=True)
    if columns == 4:
        return _with_subjects(path, rows, (1, 0, 3), lambda text, line, _: _number(path, text, line))
    values, genuine = array("d"), array("b")
    for line, (label, text) in rows:
        if label not in LABELS:
            raise DvlError(
                f"{path}, line {line}: the label is {label[:40]!r}. Use 1 for genuine and -1 for impostor."
            )
        genuine.append(LABELS[label])
        values.append(_number(path, text, line))
    return Scores(np.frombuffer(values), np.frombuffer(genuine, bool))


def read_score_lists(genuine: PathLike, impostor: PathLike) -> Scores:
    """Two files with a score at the end of each line."""
    lists = [
        np.fromiter(
            (_number(path, cells[-1], line) for line, cells in _headerless(path, labelled=False)[1]),
            float,
        )
        for path in (genuine, impostor)
    ]
    return Scores(np.concatenate(lists), np.arange(sum(map(len, lists))) < len(lists[0]))


def _with_subjects(
    path: PathLike,
    rows: Iterator[tuple[int, list[str]]],
    places: tuple[int, int, int],
    number: Callable[[str, int, str], float],
) -> Scores:
    probe, reference, score = places
    codes: dict[str, int] = defaultdict(count().__next__)
    values, subjects = array("d"), array("i")
    for line, cells in rows:
        values.append(number(cells[score], line, "the score"))
        subjects.append(codes[cells[probe]])
        subjects.append(codes[cells[reference]])
        if not (cells[probe] and cells[reference]):
            raise DvlError(f"{path}, line {line}: a subject is empty. Fill it in or remove the line.")
        if line > MAX_PAIRS:
            raise _too_long(path)
    people = np.unique([canonical(from_cell(name)) for name in codes], return_inverse=True)[1].astype(
        np.int32
    )
    pairs = people[np.frombuffer(subjects, np.int32)].reshape(-1, 2)
    return Scores(np.frombuffer(values), pairs[:, 0] == pairs[:, 1], pairs)


def _headerless(path: PathLike, labelled: bool) -> tuple[int, Iterator[tuple[int, list[str]]]]:
    """The separator and the number of columns are those that make most of the first lines end in a number."""
    widths = (2, 4) if labelled else range(1, 9)
    with open_text(path) as file:
        sample = list(islice(filter(_is_content, file), SNIFFED_LINES))
    votes = Counter(
        (separator, len(cells))
        for separator in (";", "\t", None, ",")  # on a tie the first wins, which keeps decimal commas whole
        for cells in (_split(line, separator) for line in sample)
        if len(cells) in widths
        and NUMBER.fullmatch(cells[-1])
        and (separator == "," or not cells[0].endswith(","))
    )
    if not votes:
        raise DvlError(f"{path} holds no scores in a format that dvl reads. See `dvl metrics --help`.")
    (separator, width), _ = votes.most_common(1)[0]

    def is_data(cells: list[str]) -> bool:
        if labelled and width == 2:
            return bool(NUMBER.fullmatch(cells[0]))
        return len(cells) == width and bool(NUMBER.fullmatch(cells[-1]))

    def rows() -> Iterator[tuple[int, list[str]]]:
        started = False
        with open_text(path) as file:
            for line, text in enumerate(file, 1):
                if not _is_content(text):
                    continue
                cells = _split(text, separator)
                if not (started or is_data(cells)):
                    notices.info(f"{path}, line {line}: taken for a title or a header.")
                    continue
                if len(cells) != width:
                    raise DvlError(
                        f"{path}, line {line}: it has {len(cells)} columns, where the others have {width}."
                    )
                if line > MAX_PAIRS:
                    raise _too_long(path)
                started = True
                yield line, cells

    return width, rows()


def _is_content(line: str) -> bool:
    return line.strip(" \t\r\n,;")[:1] not in ("", "#")


def _split(line: str, separator: str | None) -> list[str]:
    if separator is None and '"' not in line:
        return line.split()
    return [cell.strip().strip('"') for cell in line.strip().rstrip(separator).split(separator)]


def _number(path: PathLike, text: str, line: int) -> float:
    value = parse_number(text)
    if math.isnan(value):
        raise DvlError(
            f"{path}, line {line}: the score is {text[:40]!r}, which is not a finite number. Correct or remove the line."
        )
    return value


def _too_long(path: PathLike) -> DvlError:
    return DvlError(f"{path} has more than {MAX_PAIRS:,} lines, which is the limit. Use a sample of them.")
