"""One change at a time from the thesis's recipe."""

from typing import Any

import numpy as np

import dvl
from experiments import comparing
from experiments.command import experiment

SEEDS = 3
CHANGES: dict[str, dict[str, Any]] = {
    "The thesis's recipe": {},
    "Momentum": {"momentum": 0.9},
    "Adagrad": {"optimiser": "adagrad", "learning_rate": 0.01},
    "Adam": {"optimiser": "adam", "learning_rate": 0.001},
    "Muon": {"optimiser": "muon", "learning_rate": 0.001},
    "Weight decay": {"weight_decay": 0.005},
    "A cycle of the rate": {"schedule": "cycle", "learning_rate": 0.02},
    "Dropout": {"dropout": 0.2},
    "Batch normalisation": {"batch_norm": True},
    "Locally shared weights": {"local_weights": True},
    "Half as wide again": {"width": 1.5},
    "Shifts, turns and scalings": {"shift": 1, "turn": 5, "scale": 0.05},
    "Fresh pairs": {"fresh_pairs": True},
    "Hard pairs": {"hard_pairs": 0.5},
    "Three impostors to one": {"impostor_ratio": 3},
    "Subject weights, no cap": {"subject_weights": True, "pairs_per_subject": "all"},
}


@experiment("ablation", "What each technique is worth")
@comparing.steps
def main(page: Any, sources: list[str], steps: int) -> None:
    faces = dvl.require_distinct(dvl.load_faces(sources or "synthetic"))
    base = comparing.short(dvl.Recipe(), steps)
    page.note(
        f"Each run has {steps:,} mini-batches at most, which favours what learns fast. EER is on the validation people, in one mode."
    )
    done = page.run(
        [
            comparing.trial(faces, base.changed(**change), seed)
            for change in CHANGES.values()
            for seed in range(SEEDS)
        ]
    )
    eers = dict(zip(CHANGES, np.reshape([run["eer"] for run in done], (-1, SEEDS)).tolist()))
    rows = [[name, f"{np.mean(found):.2%}", f"{np.std(found, ddof=1):.2%}"] for name, found in eers.items()]
    page.table(f"EER of {SEEDS} seeds", [["", "Mean", "Standard deviation"], *rows])
    page.plot("ablation", "ranking", eers, "Validation EER", rendered=faces.rendered)
    page.finish(faces, {"eer": eers, "changes": CHANGES})


if __name__ == "__main__":
    main()
