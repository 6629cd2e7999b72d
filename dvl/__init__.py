"""Deep Verification Learning: a ConvNet, written from scratch, that compares two faces.

    import dvl
    run = dvl.train("faces.csv")
    print(dvl.evaluate(run.model, "faces.csv").results)

Each name is imported at its first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_NAMES = {
    "errors": ["DvlError"],
    "faces.duplicates": ["require_distinct"],
    "faces.face_set": ["FaceSet"],
    "faces.frame": ["Frame"],
    "faces.manifest": ["write_manifest"],
    "faces.pairs": ["Pairs", "draw_pairs"],
    "faces.sources": ["load_faces", "render_faces"],
    "faces.splits": ["deal", "split_faces"],
    "nn.gradcheck": ["gradcheck"],
    "training.recipe": ["Recipe"],
    "methods.identification": ["hold_out"],
    "methods.kmc.features": ["KMeansConvolution"],
    "methods.model": ["Model"],
    "methods.pixels": ["pixel_scores"],
    "methods.saved": ["demo_model", "load_model"],
    "methods.task": ["training_pairs"],
    "methods.topologies": ["hidden_layers", "identification_network", "top_network", "verification_network"],
    "evaluation.measure": ["fold_accuracy", "measure"],
    "evaluation.metrics": ["Roc", "auc_and_eer"],
    "evaluation.score_files": ["read_scores"],
    "evaluation.scores": ["Scores"],
    "report.diagram": ["network_diagram"],
    "report.learning_figures": ["learning_curve", "maps_figure"],
    "jobs.cross_validation": ["cross_validate"],
    "jobs.doctor": ["doctor"],
    "jobs.evaluate": ["evaluate", "read_pairs"],
    "jobs.experiment": ["Experiment"],
    "jobs.explain": ["write_explanation"],
    "jobs.inspection": ["describe_network"],
    "jobs.job": ["Job"],
    "jobs.kmc": ["identify", "train_kmc"],
    "jobs.leaks": ["name_fingerprints"],
    "jobs.metrics": ["metrics"],
    "jobs.prepare": ["prepare"],
    "jobs.runner": ["run_trials"],
    "jobs.train": ["train"],
    "jobs.trials": ["Trial"],
    "jobs.verify": ["verify"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
_MODULES = {"nn": "nn", "kmc": "kmc", "explain": "explain", "figures": "report.figures"}
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"dvl.{_MODULES[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module 'dvl' has no attribute {name!r}")
    return getattr(import_module(f"dvl.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
