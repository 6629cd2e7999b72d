"""Deep Verification Learning: a ConvNet, written from scratch, that compares two faces.

    import dvl
    run = dvl.train("faces.csv")
    print(dvl.evaluate(run.model, "faces.csv").results)

Each name is imported at its first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "DvlError": "errors",
    "FaceSet": "faces.face_set",
    "Experiment": "jobs.experiment",
    "Job": "jobs.train",
    "Trial": "jobs.trials",
    "cross_validate": "jobs.cross_validation",
    "deal": "faces.splits",
    "hold_out": "methods.identification",
    "render_faces": "faces.sources",
    "run_trials": "jobs.runner",
    "top_network": "methods.topologies",
    "write_manifest": "faces.manifest",
    "Scores": "evaluation.scores",
    "fold_accuracy": "evaluation.measure",
    "measure": "evaluation.measure",
    "metrics": "jobs.metrics",
    "prepare": "jobs.prepare",
    "read_scores": "evaluation.score_files",
    "require_distinct": "faces.duplicates",
    "verify": "jobs.verify",
    "demo_model": "methods.saved",
    "learning_curve": "report.learning_figures",
    "maps_figure": "report.learning_figures",
    "network_diagram": "report.diagram",
    "write_explanation": "jobs.explain",
    "KMeansConvolution": "methods.kmc.features",
    "identify": "jobs.kmc",
    "train_kmc": "jobs.kmc",
    "hidden_layers": "methods.topologies",
    "Frame": "faces.frame",
    "training_pairs": "methods.task",
    "Model": "methods.model",
    "Pairs": "faces.pairs",
    "Recipe": "training.recipe",
    "Roc": "evaluation.metrics",
    "auc_and_eer": "evaluation.metrics",
    "describe_network": "jobs.inspection",
    "doctor": "jobs.doctor",
    "draw_pairs": "faces.pairs",
    "evaluate": "jobs.evaluate",
    "gradcheck": "nn.gradcheck",
    "identification_network": "methods.topologies",
    "load_faces": "faces.sources",
    "load_model": "methods.saved",
    "pixel_scores": "methods.pixels",
    "split_faces": "faces.splits",
    "train": "jobs.train",
    "verification_network": "methods.topologies",
}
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
