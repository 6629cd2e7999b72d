"""The folder that holds a run: its checkpoints while it lasts, and then its results."""

import itertools
import json
import os
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dvl.errors import DvlError
from dvl.files import PathLike, write_json
from dvl.notices import notices
from dvl.training.loop import TrainingFailed

RUNS = Path("runs")
# run.json, last, marks the end.
RESULTS = (
    "model.npz",
    "scores.csv",
    "report.html",
    "recipe.toml",
    "run.json",
)


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.checkpoints = self.path / "dvl-checkpoint"
        self._settings = self.checkpoints / "settings.json"

    @classmethod
    def choose(cls, path: PathLike | None, name: str, resume: bool = False) -> "RunFolder":
        """The folder that was named; else, under runs/, the latest unfinished one or a new one."""
        if path:
            return cls(path)
        if resume:
            folders = [folder for folder in map(cls, RUNS.glob("*")) if folder._settings.exists()]
            if not folders:
                raise DvlError(
                    f"There is no unfinished run under {RUNS}/ to resume. Name its folder with --out."
                )
            return max(folders, key=lambda folder: folder.checkpoints.stat().st_mtime)
        stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{name}-{os.getpid()}"
        paths = (RUNS / (stem + f"-{number}" * (number > 1)) for number in itertools.count(1))
        return cls(next(path for path in paths if not path.exists()))

    def unfinished(self) -> dict[str, Any] | None:
        """The settings of the run that was interrupted here, if one was."""
        try:
            return json.loads(self._settings.read_text(encoding="utf-8"))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except ValueError:
            raise DvlError(
                f"{self._settings} is damaged. Remove {self.checkpoints} and start again."
            ) from None

    def require_free(self, resume: bool, overwrite: bool) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise DvlError(f"{self.path} is a file. --out names a folder.")
        if overwrite:
            return
        if self.unfinished():
            if not resume:
                raise DvlError(
                    f"{self.path} holds an unfinished run. Pass --resume to go on, or --overwrite to start again."
                )
        elif self._folds(self.path) or any((self.path / name).exists() for name in RESULTS):
            raise DvlError(f"{self.path} holds a finished run. Choose another --out, or pass --overwrite.")
        elif resume:
            notices.warning(f"{self.path} holds no checkpoint, so the run starts from the beginning.")

    def begin(self, settings: dict[str, Any], resume: bool) -> None:
        earlier = self.unfinished() if resume else None
        if earlier is None:
            self.abandon()
            write_json(self._settings, settings)
            return
        for name, value in json.loads(json.dumps(settings)).items():
            if name not in ("data", "device") and earlier.get(name) != value:
                change = (
                    "other faces"
                    if name == "fingerprint"
                    else f"{name.replace('_', ' ')} {earlier.get(name)}, not {value}"
                )
                raise DvlError(
                    f"The run in {self.path} was started with {change}. Resume it as it was, or start a new one."
                )

    def abandon(self) -> None:
        shutil.rmtree(self.checkpoints, ignore_errors=True)

    @contextmanager
    def training(self) -> Iterator[None]:
        try:
            yield
        except DvlError as error:
            if isinstance(error, TrainingFailed) or not any(self.checkpoints.rglob("*.npz")):
                self.abandon()  # there is nothing to go on from
            raise
        except KeyboardInterrupt:
            notices.warning(
                f"To go on from the last checkpoint: dvl train --resume --out {shlex.quote(str(self.path))}"
            )
            raise

    @contextmanager
    def finishing(self) -> Iterator[Path]:
        """A place to write the results. They replace any earlier ones only when all are written."""
        self.checkpoints.mkdir(parents=True, exist_ok=True)
        yield self.checkpoints
        for earlier in self._folds(self.path):
            shutil.rmtree(earlier)
        for name in [*(fold.name for fold in self._folds(self.checkpoints)), *RESULTS]:
            if (self.checkpoints / name).exists():
                os.replace(self.checkpoints / name, self.path / name)
            else:
                (self.path / name).unlink(missing_ok=True)
        self.abandon()

    @staticmethod
    def _folds(folder: Path) -> list[Path]:
        return [record.parent for record in folder.glob("fold-[0-9]*/run.json")]
