"""A user's image as the brightness of a square retina."""

import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from spiking.errors import InputError
from spiking.io.readers.variables import ARRAY_SUFFIXES, read_variables
from spiking.io.tables.table import read_table

MAX_PIXELS = 50_000_000
_PHOTOMETRIC_TAG = 262
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_LUMINANCE = np.array([0.299, 0.587, 0.114])  # ITU-R 601


def read_image(file: str | os.PathLike[str], side: int) -> np.ndarray:
    """Read an image as the brightness of a square retina.

    The image is centred on a dark square, averaged to size, and divided by its maximum, so the ranges 0-1,
    0-255 and 16-bit are equivalent.

    Parameters
    ----------
    file
        A picture, or a matrix in a text or array file.
    side
        The retina's side in pixels.

    Returns
    -------
    numpy.ndarray
        Shape (side, side), from 0 (dark) to 1. Row 0 is the top.

    Raises
    ------
    InputError
        If the file is not an image, is too large, or has a negative or non-finite value.
    """
    brightness = read_brightness(file)
    height, width = brightness.shape
    scale = side / max(height, width)
    shape = max(round(width * scale), 1), max(round(height * scale), 1)
    resized = Image.fromarray((brightness / (brightness.max() or 1)).astype(np.float32)).resize(
        shape, Image.Resampling.BOX
    )
    retina = Image.new("F", (side, side))
    retina.paste(resized, ((side - shape[0]) // 2, (side - shape[1]) // 2))
    values = np.asarray(retina, dtype=float)
    return values / (values.max() or 1)


def read_brightness(file: str | os.PathLike[str], *, ignore_polarity: bool = False) -> np.ndarray:
    """Read an image as ``read_image`` does, but at its own size and in its own range.

    With ``ignore_polarity``, black on a transparent background is read as black on white instead of refused.
    """
    path = Path(file)
    if not path.is_file():
        raise InputError(f"The image {str(path)!r} does not exist. Check its name.")
    if path.suffix.lower() in _TEXT_SUFFIXES:
        pixels = _read_text_matrix(path)
    elif path.suffix.lower() in ARRAY_SUFFIXES:
        pixels = _read_single_array(path)
    else:
        pixels = _read_picture(path)
    return _convert_to_greyscale(pixels, path, ignore_polarity)


def _read_text_matrix(path: Path) -> np.ndarray:
    table = read_table(path)
    pixels = table.to_matrix()
    # pandas and spreadsheets number the rows and columns of a matrix when they save it.
    for axis in (0, 1):
        edge = np.take(pixels, 0, axis)
        if len(edge) > 3 and any(np.array_equal(edge, np.arange(len(edge)) + first) for first in (0, 1)):
            raise InputError(
                f"The first {('row', 'column')[axis]} of {str(path)!r} counts up from {edge[0]:g}, so it may "
                "be labels or pixels. Save the matrix without labels, or as NPY."
            )
    return pixels


def _read_single_array(path: Path) -> np.ndarray:
    arrays = [values for values in read_variables(path).values() if values.ndim >= 2]
    if len(arrays) != 1 or arrays[0].dtype.kind not in "biuf":
        raise InputError(
            f"{str(path)!r} should hold one matrix of numbers, with a row for each line of the image."
        )
    return arrays[0]


def _read_picture(path: Path) -> np.ndarray:
    size_error = InputError(f"{str(path)!r} is above the limit of {MAX_PIXELS:,} pixels. Scale it down.")
    try:
        with Image.open(path) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                raise size_error
            # Pillow inverts a TIFF whose 0 is white only if it has 8 bits or fewer.
            is_inverted = stored.format == "TIFF" and stored.getexif().get(_PHOTOMETRIC_TAG) == 0
            picture = ImageOps.exif_transpose(stored)
            if picture.mode[0] not in "IF":
                return np.asarray(picture.convert("RGBA"))
            pixels = np.asarray(picture)
            white = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else max(pixels.max(), 1)
            return white - pixels if is_inverted else pixels
    except Image.DecompressionBombError:
        raise size_error from None
    except (OSError, SyntaxError) as error:
        raise InputError(
            f"{str(path)!r} cannot be read as an image ({error}). Give a PNG, CSV or NPY file."
        ) from None


def _convert_to_greyscale(pixels: np.ndarray, path: Path, ignore_polarity: bool) -> np.ndarray:
    if pixels.size == 0 or not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (3, 4))):
        raise InputError(
            f"{str(path)!r} has the shape {pixels.shape}. An image is rows x columns, or that x 3 colours."
        )
    if (is_invalid := ~(np.isfinite(pixels) & (pixels >= 0))).any():
        row, column = np.argwhere(is_invalid)[0][:2] + 1
        raise InputError(
            f"{str(path)!r} has the value {pixels[is_invalid][0]} in row {row}, column {column}. "
            "Brightness must be finite and at least 0."
        )
    if pixels.ndim == 2:
        return pixels.astype(float)
    grey = sum(weight * pixels[..., colour] for colour, weight in enumerate(_LUMINANCE))
    if pixels.shape[2] == 4:
        opacity = pixels[..., 3]
        if opacity.min() < opacity.max() and not np.any(grey * opacity):
            if ignore_polarity:
                return opacity.max() - opacity.astype(float)
            raise InputError(
                f"{str(path)!r} is black on a transparent background, so its brightness is 0. Draw in white."
            )
        grey = grey * opacity
    return np.asarray(grey)
