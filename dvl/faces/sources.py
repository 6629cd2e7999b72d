"""From what the user names as a SOURCE to its faces."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from dvl.errors import DvlError
from dvl.faces.face_set import FaceSet, merge
from dvl.faces.folder import read_folder
from dvl.faces.frame import THESIS_FRAME, Frame
from dvl.faces.lfw import read_lfw
from dvl.faces.manifest import read_manifest
from dvl.faces.photo import Listing
from dvl.faces.preparation import prepare
from dvl.faces.synthetic import read_synthetic, rendered_people
from dvl.files import PathLike
from dvl.notices import notices

Source = PathLike | FaceSet
Choose = Callable[[list[str], list[str], list[str]], Sequence[bool]]  # paths, subjects, splits → wanted
ALIGNED = {"eyes": "aligned on the eyes", "crop": "unaligned tight crops"}


def load_faces(
    sources: Source | Sequence[Source] = "synthetic",
    align: str = "auto",
    skip_bad: bool = False,
    frame: Frame = THESIS_FRAME,
    choose: Choose | None = None,
) -> FaceSet:
    """The prepared faces of one source, or of several merged.

    A source is "synthetic", "lfw", a folder with a folder per person, a CSV manifest, or a prepared
    .npz. `align` is "eyes", "crop" or "auto", which takes a set of tight crops as it is.
    Only the images that `choose` wants are read.
    """
    if align not in ("auto", *ALIGNED):
        raise DvlError(f"The alignment is auto, eyes or crop, not {align!r}.")
    return merge([_load(source, align, skip_bad, frame, choose) for source in as_list(sources)])


def render_faces(images_per_person: Sequence[int], seed: int = 0) -> FaceSet:
    """Rendered people, each with their own number of images."""
    return prepare(rendered_people(images_per_person, seed), "rendered faces")


def as_list(sources: Source | Sequence[Source]) -> list[Source]:
    return [sources] if isinstance(sources, str | os.PathLike | FaceSet) else list(sources)


def list_source(source: PathLike) -> Listing:
    path = Path(source).expanduser()
    if isinstance(source, str) and source.partition(":")[0] == "synthetic":
        return read_synthetic(source)
    if source == "lfw":
        return read_lfw()
    if path.is_dir():
        return read_folder(path)
    if path.is_file():
        return read_manifest(path)
    raise DvlError(
        f"{source} does not exist. A source is synthetic, lfw, a folder, a CSV manifest or a prepared .npz."
    )


def _load(source: Source, align: str, skip_bad: bool, frame: Frame, choose: Choose | None) -> FaceSet:
    if isinstance(source, FaceSet) or Path(source).suffix.lower() == ".npz":
        if frame != THESIS_FRAME and not isinstance(source, FaceSet):
            raise DvlError(
                f"{source} holds finished crops, and this method needs other ones. Give the photographs."
            )
        shape = THESIS_FRAME.height, THESIS_FRAME.width
        faces = source if isinstance(source, FaceSet) else FaceSet.load(source, shape)
        if faces.faces.shape[1:3] != (frame.height, frame.width):
            raise DvlError(
                f"{faces.name} is prepared at another size than this method needs. Give its photographs instead."
            )
        if align not in ("auto", faces.alignment):
            raise DvlError(
                f"The faces of {faces.name} are {ALIGNED[faces.alignment]}, but must be {ALIGNED[align]} here. "
                f"Prepare them again with --align {align}."
            )
        if choose:
            return faces.take(
                np.array(choose(faces.paths.tolist(), faces.subjects.tolist(), faces.splits.tolist()))
            )
        return faces

    listing = list_source(source)
    if choose:
        photos = listing.photos
        wanted = choose(
            *([getattr(photo, name) for photo in photos] for name in ("path", "subject", "split"))
        )
        listing.photos = [photo for photo, keep in zip(photos, wanted) if keep]
    faces = prepare(listing, str(source), align, frame, skip_bad)
    people = len(np.unique(faces.people))
    notices.info(
        f"{source}: {len(faces):,} {'rendered ' * faces.rendered}images of {people:,} people, {ALIGNED[faces.alignment]}"
        + f"; {len(faces.ignored):,} other files ignored" * bool(faces.ignored)
    )
    for problem in faces.skipped:
        notices.warning(f"Skipped {problem}")
    return faces
