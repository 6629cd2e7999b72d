"""The page of `dvl explain`. The arrays go into it, and its script only draws them."""

import base64
import io
from typing import Any

import numpy as np
from PIL import ImageDraw

from dvl.explain import views
from dvl.explain.trace import Chain, Trace, convnet, receptive_field
from dvl.faces.alignment import equalise
from dvl.faces.images import Picture
from dvl.faces.preparation import Face
from dvl.files import PathLike
from dvl.methods.model import Model
from dvl.nn import Array, Convolution, softmax
from dvl.nn.layer import label
from dvl.report.face_pictures import embed_pixels, signed_colours
from dvl.report.formulas import formulas
from dvl.report.pages import data_uri, write_page

THUMBNAIL = 300
STRONGEST = 5


def write_explain_page(
    path: PathLike,
    model: Model,
    faces: list[Face],
    photographs: list[tuple[str, Picture]],
    found: Trace,
    verdict: dict[str, Any],
    units: list[tuple[str, int]],
    samples: Array | None,
) -> None:
    pixels = np.stack([face.pixels for face in faces])
    seen = found.chains[0].activations[0]
    occlusion = views.occlusion(model, pixels[0], pixels[1])
    write_page(
        path,
        "explain.html",
        topology=model.topology,
        rendered=verdict["rendered"],
        verdict=verdict,
        trace=found,
        probabilities=softmax(found.logits),
        faces=[_steps(face, *shown) for face, shown in zip(faces, photographs)],
        chains=[
            _chain(chain, sees_faces=index == 0 or index < len(found.chains) - 1)
            for index, chain in enumerate(found.chains)
        ],
        filters=_filters(model),
        occlusion=[
            embed_pixels(signed_colours(drop, np.abs(occlusion).max(), over=face))
            for drop, face in zip(occlusion, pixels)
        ],
        occlusion_range=np.abs(occlusion).max(),
        units=_units(model, seen, units, samples),
        dead=None if samples is None else views.dead_filters(model, samples),
        sample_count=0 if samples is None else len(samples),
    )


def _steps(face: Face, name: str, picture: Picture) -> dict[str, Any]:
    image = picture.image.convert("RGB")
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    for eye in np.reshape(face.eyes or (), (-1, 2)):
        centre = (eye + picture.margin + 0.5) / picture.reduction * image.width / picture.image.width
        ImageDraw.Draw(image).circle(centre.tolist(), max(image.size) / 50, outline="#ffd400")
    file = io.BytesIO()
    image.save(file, "jpeg", quality=90)
    return {
        "name": name,
        "photograph": data_uri(file.getvalue(), "image/jpeg"),
        "steps": {
            "Registered on the eyes" if face.eyes else "Fitted to the frame": embed_pixels(face.crop),
            "Equalised": embed_pixels(equalise(face.crop)),
            "Zero mean, unit variance": embed_pixels(signed_colours(face.pixels)),
        },
    }


def _encoded(array: Array, dtype: str = "<f4") -> dict[str, Any]:
    return {"shape": array.shape, "values": base64.b64encode(array.astype(dtype).tobytes()).decode()}


def _shades(array: Array) -> dict[str, Any]:
    """A byte for each value, which is enough for an array that is only drawn."""
    return _encoded(np.rint(127 * (array / (np.abs(array).max() or 1))), "i1")


def _chain(chain: Chain, sees_faces: bool) -> dict[str, Any]:
    layers = [
        {
            "kind": type(layer).__name__,
            "label": label(layer),
            "bandRows": chain.network.shapes[index + 1].height // getattr(layer, "bands", 1),
            "maps": chain.network.shapes[index + 1].maps,
            **formulas(layer),
            "shapes": f"{chain.network.shapes[index]} → {chain.network.shapes[index + 1]}",
            "below": receptive_field(chain.network, index, index),
            "field": receptive_field(chain.network, index),
            "parameters": {kind: _encoded(array) for kind, array in chain.parameters[index].items()},
            "dweight": _shades(chain.gradients[index]["weight"])
            if "weight" in chain.gradients[index]
            else None,
        }
        for index, layer in enumerate(chain.network.layers)
    ]
    arrays = {name: list(map(_encoded, getattr(chain, name))) for name in ("activations", "derivatives")}
    return {"title": chain.title, "seesFaces": sees_faces, "layers": layers, **arrays}


def _filters(model: Model) -> list[dict[str, Any]]:
    if not any(isinstance(layer, Convolution) for layer in convnet(model).network.layers):
        return []
    filters = views.first_filters(model)
    cosines = views.filter_agreement(filters) if filters.shape[1] == 2 else np.zeros(len(filters))
    return [
        {
            "number": number,
            "cosine": cosines[number],
            "halves": [
                embed_pixels(signed_colours(half, np.abs(filters[number]).max())) for half in filters[number]
            ],
        }
        for number in np.argsort(cosines, kind="stable")
    ]


def _units(
    model: Model, seen: Array, units: list[tuple[str, int]], samples: Array | None
) -> list[dict[str, Any]]:
    """The units asked for; else each hidden layer's most active one."""
    network, here = convnet(model).network, views.responses(model, seen[None])
    samples = np.empty(0) if samples is None else samples
    everywhere = views.responses(model, samples) if len(samples) else {}

    def describe(name: str, unit: int) -> dict[str, Any]:
        projection = views.deconvnet(model, seen, name, unit)
        stride, height, width = receptive_field(network, views.output_of(network, name))

        def framed(sample: Array, found: views.Responses, index: int) -> dict[str, Any]:
            top, left = (int(place[index, unit]) * stride for place in (found.row, found.column))
            box = np.divide([top, left, height, width], sample.shape[1:] * 2) * 100
            return {
                "faces": list(map(embed_pixels, sample)),
                "box": box,
                "strength": found.strength[index, unit],
            }

        strongest: Any = everywhere[name].strongest(unit, STRONGEST) if everywhere else []
        return {
            "name": f"{name}:{unit}",
            "here": framed(seen, here[name], 0),
            "projection": [
                embed_pixels(signed_colours(half, np.abs(projection).max())) for half in projection
            ],
            "strongest": [framed(samples[index], everywhere[name], index) for index in strongest],
        }

    most_active = [(name, int(found.strength.argmax())) for name, found in here.items() if name != "output"]
    return [describe(name, unit) for name, unit in units or most_active]
