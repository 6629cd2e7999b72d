"""Writes a manifest of FRGC 2.0's controlled images, from its signature sets and metadata."""

import math
from pathlib import Path, PureWindowsPath
from statistics import median
from xml.etree import ElementTree

import click

import dvl
from experiments import releases


def recordings(file: Path) -> dict[str, tuple[str, str]]:
    """Each recording's subject and file name."""
    return {
        shown.attrib["name"]: (signature.attrib["name"], PureWindowsPath(shown.attrib["file-name"]).name)
        for signature in ElementTree.parse(file).iterfind(".//{*}biometric-signature")
        for shown in signature.iterfind(".//{*}presentation")
    }


def eye_positions(file: Path) -> dict[str, list[float]]:
    positions = {}
    for recording in ElementTree.parse(file).iterfind(".//{*}Recording"):
        # Right and left are the person's own.
        eyes = [recording.find(f".//{{*}}{side}EyeCenter") for side in ("Right", "Left")]
        if None not in eyes:
            positions[recording.attrib["recording_id"]] = [
                float(eye.attrib[axis]) for eye in eyes for axis in "xy"
            ]
    return positions


@click.command(help=__doc__)
@releases.root
@releases.out
def main(root: Path, out: Path) -> None:
    files = releases.index_files(root, out)
    controlled, uncontrolled, mixed = (
        recordings(releases.find(files, f"FRGC_Exp_2.0.{name}.xml"))
        for name in ("1_Target", "4_Query", "1_Training")
    )
    eyes = eye_positions(releases.find(files, "FRGC_2.0_Metadata.xml"))
    distance = {name: math.dist(found[:2], found[2:]) for name, found in eyes.items()}

    # The training set holds both kinds and does not say which. Controlled faces are much larger.
    near, far = (
        median(distance[name] for name in kind if name in distance) for kind in (controlled, uncontrolled)
    )
    chosen = controlled | {
        name: recording
        for name, recording in mixed.items()
        if name not in uncontrolled and abs(distance.get(name, 0) - near) <= abs(distance.get(name, 0) - far)
    }
    rows = [
        (releases.find(files, file), subject, eyes[name])
        for name, (subject, file) in chosen.items()
        if name in eyes
    ]
    dvl.write_manifest(out, rows)
    print(f"Subjects: {len({row[1] for row in rows}):,} (the thesis has 568)")
    print(f"Images:   {len(rows):,} (the thesis has 24,614)")
    print(
        f"Left out for lack of eye positions: {len((controlled | mixed).keys() - eyes.keys()):,}. Wrote {out}."
    )


if __name__ == "__main__":
    main()
