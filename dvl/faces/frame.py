"""The shapes of the crops that the methods see."""

from typing import NamedTuple


class Frame(NamedTuple):
    """The size of a crop, and where the eyes land in it."""

    width: int
    height: int
    eye_row: float
    eye_distance: float
    mode: str = "L"


THESIS_FRAME = Frame(width=31, height=39, eye_row=16, eye_distance=12)


def colour_frame(side: int = 64) -> Frame:
    """A square that holds the face from the forehead to the chin."""
    return Frame(side, side, eye_row=side * 26 / 64 - 0.5, eye_distance=side * 21 / 64, mode="RGB")
