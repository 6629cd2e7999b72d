"""Opens a saved model, whatever method made it."""

from importlib import import_module
from pathlib import Path

from dvl.files import PathLike, read_archive
from dvl.methods.model import Model

# Only the one that is needed is imported, since imports are most of the time of scoring one pair.
KINDS = {
    "verification": ("verification", "VerificationModel"),
    "identification": ("identification", "IdentificationModel"),
    "kmc": ("kmc.verifier", "KmcVerifier"),
}


def load_model(path: PathLike, device: str = "auto") -> Model:
    """Open a model.npz, or the one in a run folder."""
    file = Path(path) / "model.npz" if Path(path).is_dir() else path
    with read_archive(file, "model") as (description, arrays):
        module, name = KINDS[description["topology"]]
        model: Model = getattr(import_module(f"dvl.methods.{module}"), name).restore(description, arrays)
    model.device = device
    return model


def demo_model() -> Model:
    """A small verifier of rendered faces, for the lessons. It knows nothing of photographs."""
    return load_model(Path(__file__).parents[1] / "data" / "demo-model.npz", "cpu")
