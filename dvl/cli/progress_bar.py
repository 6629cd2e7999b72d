"""Shows a training's progress on stderr: a bar on a terminal, and a line now and then in a log."""

import math
import time

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from dvl.training.loop import Stage
from dvl.training.progress import Progress


class TrainingBar:
    """The bar is the share used of the patience or of the step limit, whichever is nearer its end."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._live = Live(console=self._console, auto_refresh=False, transient=True, redirect_stdout=False)
        self._shown = -math.inf

    def __call__(self, stage: Stage, progress: Progress) -> None:
        terminal = self._console.is_terminal
        if not progress.stopped_by and time.monotonic() - self._shown < (0.2 if terminal else 10):
            return
        self._shown = time.monotonic()
        cost = progress.history[-1].get("training_cost")
        text = f"step {progress.step:,}" + (f"  cost {cost:.3f}" if cost is not None else "")
        if progress.best_step:
            text += f"  best validation {'error' if stage.by_rank_one else 'cost'} {progress.best_value:.4f}"
        text += f"  {progress.step / progress.seconds:,.0f} steps/s"
        if progress.stopped_by:
            self.close()
            text += (
                f"\nEnded by {progress.stopped_by}; keeping the parameters of step {progress.best_step:,}."
            )
        if progress.stopped_by or not terminal:
            self._console.print(f"{stage.name}: {text}", soft_wrap=True)
            return
        row = Table.grid(padding=(0, 1))
        used = max(
            (progress.step - progress.best_step) / progress.patience, progress.step / progress.last_step
        )
        row.add_row(text, ProgressBar(1, used, width=12))
        self._live.start()
        self._live.update(row, refresh=True)

    def close(self) -> None:
        if self._live.is_started:
            self._live.stop()
