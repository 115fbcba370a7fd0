"""Observations as rows of numbers."""

from zlib import crc32

import numpy as np

from elsewise.agents.policy import Batch
from elsewise.rollout.randomness import hash_rows, mix

_PICTURE_SIDE = 16  # an array with two sides this long is a picture
_THUMBNAIL_SIDE = 14


def numeric_parts(observations: Batch) -> list[np.ndarray]:
    """The arrays of a batch in a fixed order, without text such as MiniGrid's mission."""
    if isinstance(observations, dict):
        return [part for name in sorted(observations) for part in numeric_parts(observations[name])]
    return [observations] if observations.dtype.kind in "biuf" else []


def feature_rows(observations: Batch) -> np.ndarray:
    """(episodes, features). Pictures shrink to thumbnails."""
    parts = [_thumbnails(part) if is_picture(part) else part for part in numeric_parts(observations)]
    return _side_by_side(parts).astype(np.float32, copy=False)


def observation_keys(observations: Batch) -> np.ndarray:
    """A 64-bit key that is the same for equal observations, text included."""
    if isinstance(observations, dict):
        keys = {name: observation_keys(observations[name]) for name in sorted(observations)}
        # The hash is linear, so entry i of part j would weigh as much as entry j of part i unless one is scrambled.
        for name in [name for name in keys if getattr(observations[name], "ndim", None) != 1][1:]:
            mix(keys[name].view(np.uint64))
        return hash_rows(np.column_stack(list(keys.values())))
    if observations.dtype.kind in "USO":
        return np.array([crc32(str(text).encode()) for text in observations], np.int64)
    rows = observations.reshape(len(observations), -1)
    if rows.dtype.kind == "f":  # adding zero makes −0 and 0 one number
        rows = mix((rows.astype(np.float64) + 0.0).view(np.uint64)).view(np.int64)
    return hash_rows(rows)


def is_picture(part: np.ndarray) -> bool:
    return sum(side >= _PICTURE_SIDE for side in part.shape[1:]) >= 2


def _thumbnails(pictures: np.ndarray) -> np.ndarray:
    for axis, side in enumerate(pictures.shape):
        if axis and side >= _PICTURE_SIDE:
            starts = np.arange(_THUMBNAIL_SIDE) * side // _THUMBNAIL_SIDE
            pictures = np.add.reduceat(pictures, starts, axis=axis, dtype=np.float32) * (_THUMBNAIL_SIDE / side)
    return pictures


def _side_by_side(parts: list[np.ndarray]) -> np.ndarray:
    rows = [part.reshape(len(part), -1) for part in parts]
    return rows[0] if len(rows) == 1 else np.hstack(rows)


def copied(observations: Batch) -> Batch:
    """For keeping what an environment may overwrite, and for users' functions, which may work in place."""
    if isinstance(observations, np.ndarray):
        return observations.copy()
    if isinstance(observations, dict):
        return {name: copied(part) for name, part in observations.items()}
    return np.array(observations) if isinstance(observations, list) else observations


def batch_size(observations: Batch) -> int:
    return batch_size(next(iter(observations.values()))) if isinstance(observations, dict) else len(observations)
