"""Area-resizing a stream of pictures, of which little changes from one to the next."""

from math import gcd
from typing import NamedTuple

import numpy as np

from elsewise.errors import import_extra


class Shrunk(NamedTuple):
    """Pictures cut into bands of rows that resize independently, and each band's result."""

    bands: np.ndarray
    small: np.ndarray


class Shrinker:
    """Gives what OpenCV's INTER_AREA gives, but works only on the bands that changed. Colour turns to grey first."""

    def __init__(self, width: int, height: int) -> None:
        self._width, self._height = width, height

    def __call__(self, pictures: np.ndarray, before: Shrunk | None) -> Shrunk:
        """`pictures` is (count, rows, columns) or (count, rows, columns, 3). It is kept, and must not change."""
        rows = pictures.shape[1]
        # Where the scale is a whole or half number, every band gets exactly the same weights.
        per_picture = gcd(rows, self._height) if 2 * rows % self._height == 0 else 0
        if not per_picture or rows < self._height or pictures.shape[2] < self._width:
            return Shrunk(pictures[:0], np.concatenate([self._resize(each[None], self._height) for each in pictures]))
        bands = pictures.reshape(len(pictures) * per_picture, -1, *pictures.shape[2:])
        small = np.empty((len(bands), self._height // per_picture, self._width), np.uint8)
        changed = np.ones(len(bands), bool)
        if before is not None and before.bands.shape[1:] == bands.shape[1:]:
            common = min(len(bands), len(before.bands))
            small[:common] = before.small[:common]
            changed[:common] = (_words(bands[:common]) != _words(before.bands[:common])).any(axis=1)
        if changed.any():
            small[changed] = self._resize(bands[changed], small.shape[1])
        return Shrunk(bands, small)

    def _resize(self, bands: np.ndarray, band_height: int) -> np.ndarray:
        cv2 = import_extra("cv2", "atari")
        tall = bands.reshape(-1, *bands.shape[2:])
        grey = cv2.cvtColor(tall, cv2.COLOR_RGB2GRAY) if tall.ndim == 3 else tall
        small = cv2.resize(grey, (self._width, len(bands) * band_height), interpolation=cv2.INTER_AREA)
        return small.reshape(len(bands), band_height, self._width)


def _words(bands: np.ndarray) -> np.ndarray:
    rows = bands.reshape(len(bands), -1)
    return rows if rows.shape[1] % 8 else rows.view(np.uint64)
