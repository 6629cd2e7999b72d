"""Prepares a source once, and writes what helps to check it by eye."""

from pathlib import Path
from typing import Any

import numpy as np

from dvl.errors import DvlError
from dvl.faces.duplicates import describe_duplicate, find_duplicates
from dvl.faces.manifest import write_manifest
from dvl.faces.sources import list_source, load_faces
from dvl.files import PathLike, require_other
from dvl.notices import notices


def prepare(
    source: PathLike,
    out: PathLike,
    *,
    align: str = "auto",
    skip_bad: bool = False,
    contact_sheet: PathLike | None = None,
    manifest: PathLike | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """`manifest` gets the eyes that were used, and empty cells for the images that were skipped."""
    if Path(out).suffix.lower() != ".npz":
        raise DvlError(f"{out} must end in .npz, which is how dvl knows a prepared set.")
    require_other([out, contact_sheet, manifest], inputs=[source])
    for path in filter(None, (out, contact_sheet, manifest)):
        if Path(path).exists() and not overwrite:
            raise DvlError(f"{path} exists. Choose another name, or pass --overwrite.")
    photos = list_source(source).photos if manifest and Path(source).suffix.lower() != ".npz" else []
    files = [photo.content for photo in photos if isinstance(photo.content, Path)]
    if manifest and not files:
        raise DvlError(f"{source} has no image files for a manifest to list. Leave --manifest out.")

    faces = load_faces(source, align, skip_bad)
    faces.save(out)
    duplicates = [describe_duplicate(faces, pair) for pair in find_duplicates(faces)]
    for duplicate in duplicates:
        notices.warning(f"The same image twice: {duplicate}")
    if manifest:
        found = iter(zip(faces.paths.tolist(), faces.eyes.tolist()))
        rows, (path, eyes) = [], next(found)
        for photo, file in zip(photos, files):
            used = photo.path == path or path == f"{photo.source}:{photo.path}"
            rows.append((file, photo.subject, eyes if used else photo.eyes or [np.nan] * 4))
            path, eyes = next(found, ("", None)) if used else (path, eyes)
        given = {name: [getattr(photo, name) for photo in photos] for name in ("split", "source")}
        write_manifest(manifest, rows, **{name: column for name, column in given.items() if any(column)})
    if contact_sheet:
        from dvl.report.face_pictures import write_contact_sheet

        write_contact_sheet(contact_sheet, faces)
    return {"out": str(out), **faces.summary(), "duplicates": duplicates}
