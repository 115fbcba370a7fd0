"""Area-resizing a stream of grey pictures, of which little changes from one batch to the next."""

from math import gcd

import numpy as np

from elsewise.errors import import_extra


class Shrinker:
    """Gives what OpenCV's INTER_AREA gives, but works only on the bands of rows that changed since the last call."""

    def __init__(self, width: int, height: int) -> None:
        import_extra("cv2", "atari")  # now, so that an engine finds it loaded and holds it to one thread
        self._width, self._height = width, height
        self._bands = self._small = np.empty((0, 0, 0), np.uint8)

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        """`pictures` is (count, rows, columns). Both it and the result are kept, and must not change."""
        count, rows, columns = pictures.shape
        # Only where the scale is a whole or half number does every band get exactly the same weights.
        if 2 * rows % self._height or rows < self._height or columns < self._width:
            return np.concatenate([self._resize(each[None], self._height) for each in pictures])
        per_picture = gcd(rows, self._height)
        bands = pictures.reshape(count * per_picture, -1, columns)
        small = np.empty((len(bands), self._height // per_picture, self._width), np.uint8)
        changed = np.ones(len(bands), bool)
        if self._bands.shape[1:] == bands.shape[1:]:
            common = min(len(bands), len(self._bands))
            small[:common] = self._small[:common]
            changed[:common] = (_words(bands[:common]) != _words(self._bands[:common])).any(axis=1)
        if changed.any():
            small[changed] = self._resize(bands[changed], small.shape[1])
        self._bands, self._small = bands, small
        return small.reshape(count, self._height, self._width)

    def _resize(self, bands: np.ndarray, band_height: int) -> np.ndarray:
        import cv2

        size = (self._width, len(bands) * band_height)
        small = cv2.resize(bands.reshape(-1, bands.shape[2]), size, interpolation=cv2.INTER_AREA)
        return small.reshape(len(bands), band_height, self._width)


def _words(bands: np.ndarray) -> np.ndarray:
    rows = bands.reshape(len(bands), -1)
    return rows if rows.shape[1] % 8 else rows.view(np.uint64)
