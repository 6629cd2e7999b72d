"""Opens a saved model, whatever method made it."""

from importlib import import_module
from pathlib import Path

from dvl.files import PathLike, read_archive
from dvl.methods.model import Model

SHIPPED = Path(__file__).parents[1] / "data"
STARTER = SHIPPED / "starter-model.npz"
# Only the one that is needed is imported, since imports are most of the time of scoring one pair.
KINDS = {
    "verification": ("verification", "VerificationModel"),
    "identification": ("identification", "IdentificationModel"),
    "kmc": ("kmc.verifier", "KmcVerifier"),
}


def load_model(path: PathLike, device: str = "auto") -> Model:
    """Open a model.npz, the one in a run folder, or "starter" if no file has that name."""
    file = Path(path) / "model.npz" if Path(path).is_dir() else Path(path)
    if path == "starter" and not file.exists():
        file = STARTER
    with read_archive(file, "model") as (description, arrays):
        module, name = KINDS[description["topology"]]
        model: Model = getattr(import_module(f"dvl.methods.{module}"), name).restore(description, arrays)
    model.device = device
    return model


def demo_model() -> Model:
    """A small verifier of rendered faces, for the lessons. It knows nothing of photographs."""
    return load_model(SHIPPED / "demo-model.npz", "cpu")
