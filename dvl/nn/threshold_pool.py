"""K-means convolution's encoder: convolve, threshold and pool, without keeping the responses.

    feature[q, f] = mean or max over the positions in quadrant q of max(filter[f] · patch − cutoff[f], 0)

The responses of one quadrant to a few filters exist at a time, so they never leave the cache.
"""

import numpy as np

from dvl.nn.layer import Array, aligned_zeros

GROUP = 320  # filters at a time


def quadrants(rows: int, columns: int) -> list[tuple[slice, slice]]:
    """Top left, top right, bottom left, bottom right. An odd middle line goes to the later half."""
    return [
        (down, across)
        for down in (slice(0, rows // 2), slice(rows // 2, rows))
        for across in (slice(0, columns // 2), slice(columns // 2, columns))
    ]


def patches_of(images: Array, size: int) -> Array:
    """A view [..., rows, columns, size, size, colours] of images [..., height, width, colours]."""
    return np.moveaxis(np.lib.stride_tricks.sliding_window_view(images, (size, size), axis=(-3, -2)), -3, -1)


def threshold_pool(images: Array, filters: Array, cutoffs: Array, maximum: bool) -> Array:
    """[images, 4, filters], for images [N, height, width, colours] and filters [F, size, size, colours]."""
    windows, length = patches_of(images, filters.shape[1]), filters[0].size
    count, cutoffs = len(filters), np.pad(cutoffs, (0, -len(filters) % GROUP)).reshape(-1, GROUP)
    matrices = (
        np.pad(filters.reshape(count, -1), ((0, -count % GROUP), (0, 0)))
        .reshape(-1, GROUP, length)
        .swapaxes(1, 2)
        .copy()
    )
    pooled = np.empty((len(images), 4, *cutoffs.shape), np.float32)
    for quadrant, (down, across) in enumerate(quadrants(*windows.shape[1:3])):
        rows, columns = down.stop - down.start, across.stop - across.start
        responses = aligned_zeros((rows * columns, GROUP), np.float32)
        # Long rows keep NumPy's loops fast.
        by_row = responses.reshape(rows, -1)
        floors = np.tile(cutoffs, columns)
        average = np.full(len(responses), 1 / len(responses), np.float32)
        for image, features in zip(windows[:, down, across], pooled[:, quadrant]):
            patches = image.reshape(-1, length)
            for matrix, floor, feature in zip(matrices, floors, features):
                np.matmul(patches, matrix, out=responses)
                if maximum:
                    feature[...] = by_row.max(axis=0).reshape(columns, -1).max(axis=0)
                else:
                    np.maximum(by_row, floor, out=by_row)  # max(r − c, 0) = max(r, c) − c
                    np.matmul(average, responses, out=feature)
    return np.maximum(pooled - cutoffs, 0).reshape(len(images), 4, -1)[..., :count]
