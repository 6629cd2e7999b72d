"""Reads the photos of a listing and prepares their faces, on all cores."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dvl.errors import DvlError, some_of
from dvl.faces import alignment
from dvl.faces.alignment import Eyes, Pixels
from dvl.faces.detection import SEARCH_SIDES, find_eyes, require_detector
from dvl.faces.face_set import FaceSet
from dvl.faces.frame import THESIS_FRAME, Frame
from dvl.faces.images import Picture, decode, longer_side
from dvl.faces.photo import Listing, Photo
from dvl.notices import notices
from dvl.parallel import parallel_map

LARGEST_FILE = 2**30


class Face(NamedTuple):
    pixels: Pixels  # as the method sees them
    crop: Pixels  # 8-bit, before equalisation
    eyes: Eyes | None
    fingerprint: tuple[int, int]
    rivals: int = 0  # other faces that the detector saw


def prepare_face(photo: Photo, align: str, frame: Frame = THESIS_FRAME) -> Face:
    """The one path from a photograph to a face. A DvlError says what is wrong, but not with which."""
    eyes, found = photo.eyes, []
    if isinstance(photo.content, Path):
        content = read_bytes(photo.content)
        if align == "eyes" and not eyes:
            found = find_eyes(decode(content, "L", longer_side(content) / SEARCH_SIDES[-1]))
            eyes = found[0] if found else None
        reduction = alignment.spare_resolution(eyes, frame) if eyes and align == "eyes" else 1
        picture = decode(content, frame.mode, reduction)
    else:
        image, eyes = photo.content()
        content, picture = image.tobytes(), Picture(image.convert(frame.mode), image.size)

    if align == "crop":
        crop, eyes = alignment.fit(picture, frame), None
    elif eyes:
        crop = alignment.register(picture, eyes, frame)
    else:
        raise DvlError("no face was found in it; give its eye positions")
    pixels = alignment.normalise(alignment.equalise(crop)) if frame.mode == "L" else crop
    return Face(pixels, crop, eyes, (fingerprint(content), fingerprint(crop.tobytes())), len(found[1:]))


def prepare(
    listing: Listing, name: str, align: str = "auto", frame: Frame = THESIS_FRAME, skip_bad: bool = False
) -> FaceSet:
    photos = listing.photos
    if align == "auto":
        align = "crop" if all(_is_tight_crop(photo) for photo in photos) else "eyes"

    unknown = [photo for photo in photos if isinstance(photo.content, Path) and not photo.eyes]
    if align == "eyes" and unknown:
        require_detector(f"{name} has no eye positions for {some_of(unknown, 1)}")
        notices.info(f"Finding the eyes in {len(unknown):,} images.")

    def attempt(photo: Photo) -> Face | str:
        try:
            return prepare_face(photo, align, frame)._replace(crop=np.empty(0))
        except DvlError as error:
            return str(error)

    gray = frame.mode == "L"
    shape = (frame.height, frame.width) if gray else (frame.height, frame.width, 3)
    faces = np.empty((len(photos), *shape), np.float32 if gray else np.uint8)
    kept: list[Photo] = []
    eyes, fingerprints = [], []
    problems: dict[str, list[Photo]] = {}
    for photo, face in zip(photos, parallel_map(attempt, photos)):
        if isinstance(face, str):
            problems.setdefault(face, []).append(photo)
            continue
        if face.rivals:
            notices.warning(f"{photo} shows {face.rivals + 1} faces. The largest is used.")
        faces[len(kept)] = face.pixels
        kept.append(photo)
        eyes.append(face.eyes or [np.nan] * 4)
        fingerprints.append(face.fingerprint)

    if problems and not (skip_bad and kept):
        # When nothing works, the cause is not in the single files.
        shown = len(photos) if kept or len(photos) < 20 else 3
        causes = some_of([f"{some_of(bad, shown)}: {cause}" for cause, bad in problems.items()], shown, "; ")
        remedy = "Mend or remove them, or pass --skip-bad." if kept else ""
        raise DvlError(
            f"{len(photos) - len(kept):,} of the {len(photos):,} images of {name} cannot be used: {causes}.\n{remedy}".strip()
        )

    def column(read: Callable[[Photo], str]) -> Pixels:
        return np.array([read(photo) for photo in kept])

    return FaceSet(
        faces[: len(kept)],
        paths=column(lambda photo: photo.path),
        subjects=column(lambda photo: photo.subject),
        splits=column(lambda photo: photo.split),
        sources=column(lambda photo: photo.source or name),
        fingerprints=np.array(fingerprints, np.uint64),
        eyes=np.array(eyes, np.float64),
        alignment=align,
        name=name,
        rendered=not isinstance(photos[0].content, Path),
        ignored=listing.ignored,
        skipped=[f"{photo}: {cause}" for cause, bad in problems.items() for photo in bad],
    )


def read_bytes(file: Path) -> bytes:
    try:
        if file.stat().st_size > LARGEST_FILE:
            raise DvlError("the file is over the limit of 1 GB")
        return file.read_bytes()
    except FileNotFoundError:
        raise DvlError("there is no such file") from None
    except OSError as error:
        raise DvlError(f"it cannot be read ({error.strerror})") from None


def _is_tight_crop(photo: Photo) -> bool:
    if photo.eyes or not isinstance(photo.content, Path):
        return False
    try:
        return longer_side(read_bytes(photo.content)) <= alignment.LARGEST_TIGHT_CROP
    except DvlError:
        return True  # it has no say here, and is reported when it is prepared


def fingerprint(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8])
