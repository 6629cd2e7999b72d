"""The feature extractor, as a scikit-learn transformer."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dvl.devices.choice import choose_device
from dvl.errors import DvlError
from dvl.methods.kmc.dictionary import Dictionary, learn_dictionary, normalise_contrast, random_patches
from dvl.nn import Array
from dvl.nn.threshold_pool import patches_of, quadrants, threshold_pool
from dvl.notices import notices
from dvl.parallel import available_cores, one_blas_thread, parallel_map

CPU_CHUNK, GPU_CHUNK = 16, 256  # images
SPARSE_ATOMS = 5  # in the code of a patch
LIMITS = {"filters": 10_000, "patches": 5_000_000, "patch_size": 16, "iterations": 10_000}
LARGEST_SIDE = 256


class KMeansConvolution(TransformerMixin, BaseEstimator):
    """Turns images [N, height, width, colours], from 0 to 255, into [N, 5 · filters] features.

    They are each filter's response pooled over the whole image, and then over each quadrant.
    `encoder` is "threshold" or "sparse", and `pooling` "mean" or "max". The dictionary always
    learns from locally normalised images; `lcn` says whether those to encode are too.
    """

    def __init__(
        self,
        filters: int = 1600,
        patches: int = 400_000,
        patch_size: int = 6,
        iterations: int = 25,
        encoder: str = "threshold",
        threshold: float = 0.25,
        pooling: str = "mean",
        lcn: bool = True,
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        self.filters = filters
        self.patches = patches
        self.patch_size = patch_size
        self.iterations = iterations
        self.encoder, self.threshold, self.pooling, self.lcn = encoder, threshold, pooling, lcn
        self.seed, self.device = seed, device

    def check_settings(self) -> None:
        for name, most in LIMITS.items():
            if not 1 <= getattr(self, name) <= most:
                raise DvlError(
                    f"The {name.replace('_', ' ')} must be from 1 to {most:,}, not {getattr(self, name):,}."
                )
        if self.patches < self.filters:
            raise DvlError(
                f"{self.patches:,} patches cannot make {self.filters:,} filters. Use more patches, or fewer filters."
            )
        if (
            self.encoder not in ("threshold", "sparse")
            or self.pooling not in ("mean", "max")
            or not np.isfinite(self.threshold)
        ):
            raise DvlError(
                "The encoder is threshold or sparse, the pooling mean or max, and the threshold a number."
            )

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        self.check_settings()
        patches = random_patches(
            self._checked(X), self.patches, self.patch_size, np.random.default_rng(self.seed)
        )
        notices.info(f"Learning {self.filters:,} filters from {len(patches):,} patches.")
        self.dictionary_ = learn_dictionary(patches, self.filters, self.iterations, self.seed % 2**32)
        return self

    def transform(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        self.check_settings()
        images, count = self._checked(X), len(self.dictionary_.atoms)
        if self.patch_size**2 * images.shape[3] != len(self.dictionary_.mean):
            raise DvlError(
                f"The filters were learnt with another number of colours than these images' {images.shape[3]}."
            )
        places = [side - self.patch_size + 1 for side in images.shape[1:3]]
        areas = np.array([np.ones(places)[part].sum() for part in quadrants(*places)], np.float32)
        features, done = np.empty((len(images), 5, count), np.float32), 0
        for pooled in self._encoded(images):
            part, done = features[done : done + len(pooled)], done + len(pooled)
            part[:, 1:] = pooled
            part[:, 0] = pooled.max(axis=1) if self.pooling == "max" else areas / areas.sum() @ pooled
        return features.reshape(len(images), 5 * count)

    def _encoded(self, images: Array) -> Iterator[Array]:
        """The quadrants' features, chunk by chunk."""
        filters, cutoffs = self.dictionary_.folded(self.threshold)
        settings: dict[str, Any] = {
            "filters": filters.reshape(len(filters), self.patch_size, self.patch_size, -1),
            "cutoffs": cutoffs,
            "maximum": self.pooling == "max",
        }
        encode: Callable[[Array], Array] = partial(threshold_pool, **settings)

        def chunk(size: int, start: int) -> Array:
            return encode(normalise_contrast(images[start : start + size], self.lcn))

        if self.encoder == "sparse":
            encode = partial(
                sparse_pool, dictionary=self.dictionary_, size=self.patch_size, maximum=self.pooling == "max"
            )
            if len(images):
                start = time.perf_counter()
                with one_blas_thread():
                    yield chunk(1, 0)
                minutes = (time.perf_counter() - start) * (len(images) - 1) / available_cores() / 60
                notices.info(
                    f"Sparse coding {len(images):,} images on the CPU will take about {minutes:.1f} min."
                )
            yield from parallel_map(partial(chunk, 1), range(1, len(images)), chunk=1)
        elif (choice := choose_device(self.device)).name == "cuda":
            from dvl.devices.cuda.encoder import CudaEncoder
            from dvl.devices.cuda.startup import working_runtime

            encode = CudaEncoder(working_runtime(choice.gpu), **settings)
            yield from map(partial(chunk, GPU_CHUNK), range(0, len(images), GPU_CHUNK))
        else:
            yield from parallel_map(partial(chunk, CPU_CHUNK), range(0, len(images), CPU_CHUNK), chunk=4)

    def _checked(self, X: ArrayLike) -> Array:
        images = np.asarray(X)
        images = images[..., None] if images.ndim == 3 else images
        if (
            images.ndim != 4
            or images.shape[3] > 4
            or not all(self.patch_size < side <= LARGEST_SIDE for side in images.shape[1:3])
        ):
            raise DvlError(
                f"Images are [N, height, width] or [N, height, width, colours], with sides from {self.patch_size + 1} to {LARGEST_SIDE}; not {list(images.shape)}."
            )
        if not np.isfinite(images.sum()):
            raise DvlError("Some images hold NaN or infinity.")
        return images

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {name: value for name, value in self.get_params().items() if name != "device"}
        return {"features": settings}, {
            f"dictionary.{name}": array for name, array in self.dictionary_._asdict().items()
        }

    @classmethod
    def unpack(cls, description: dict[str, Any], arrays: dict[str, Array]) -> Self:
        extractor = cls(**description["features"])
        extractor.dictionary_ = Dictionary(*(arrays[f"dictionary.{name}"] for name in Dictionary._fields))
        if len(extractor.dictionary_.folded(0)[1]) != extractor.filters:
            raise ValueError("filters")
        return extractor


def sparse_pool(images: Array, dictionary: Dictionary, size: int, maximum: bool) -> Array:
    """Each whitened patch as a sum of a few atoms, by orthogonal matching pursuit; their sizes are pooled."""
    from sklearn.decomposition import sparse_encode

    atoms, whitening, mean = dictionary
    pursue = partial(
        sparse_encode,
        dictionary=atoms,
        gram=atoms @ atoms.T,
        algorithm="omp",
        n_nonzero_coefs=min(SPARSE_ATOMS, *atoms.shape),
    )
    pooled = np.empty((len(images), 4, len(atoms)), np.float32)
    for windows, features in zip(patches_of(images, size), pooled):
        for part, feature in zip(quadrants(*windows.shape[:2]), features):
            with warnings.catch_warnings(action="ignore"):  # of a flat patch, which needs fewer atoms
                codes = np.abs(pursue((windows[part].reshape(-1, len(mean)) - mean) @ whitening))
            feature[...] = codes.max(axis=0) if maximum else codes.mean(axis=0)
    return pooled
