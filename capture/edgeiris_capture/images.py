"""Any image, in memory or in a file, as 8-bit grey. A client decodes here too, so OpenCV is imported late."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from edgeiris_capture.arrays import Grey
from edgeiris_capture.errors import InputError
from edgeiris_capture.frame import check_shape

IMAGE_SUFFIXES = frozenset({".png", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".jpg", ".jpeg", ".webp"})
MAX_FILE_BYTES = 128 << 20
_NUMERIC_MODES = ("L", "I", "I;16", "I;16B", "I;16L", "F")


def to_grey(image: object) -> Grey:
    """Colour is averaged and alpha ignored. Deeper types are scaled by the frame's own brightest value."""
    pixels = check_shape(image)
    if pixels.ndim == 3 and pixels.shape[2] < 3:
        pixels = pixels[..., 0]
    return np.ascontiguousarray(pixels) if pixels.ndim == 2 and pixels.dtype == np.uint8 else _converted(pixels)


def _converted(pixels: Grey) -> Grey:
    import cv2

    if pixels.ndim == 3:
        if pixels.dtype == np.uint8:
            return cv2.transform(pixels, np.array([[1, 1, 1, 0][: pixels.shape[2]]]) / 3)
        pixels = pixels[..., :3].mean(axis=2)
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError("the frame holds NaN or infinite values")
    brightest = float(pixels.max())
    if brightest <= 0:
        return np.zeros(pixels.shape, np.uint8)
    if pixels.dtype != np.uint16:
        pixels, brightest = np.maximum(pixels, 0) / np.float64(brightest), 1.0
    return cv2.convertScaleAbs(np.ascontiguousarray(pixels), alpha=255 / brightest)


def decode_image(data: bytes) -> Grey:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data)) as image:
            # Only the header has been read so far.
            check_shape(np.broadcast_to(np.uint8(0), (image.height, image.width)))
            return to_grey(np.asarray(image if image.mode in _NUMERIC_MODES else image.convert("RGB")))
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError("not an image" if data else "the file is empty") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"the image cannot be decoded: {error}") from error


def read_image(path: Path) -> Grey:
    try:
        with path.open("rb") as file:
            if path.stat().st_size > MAX_FILE_BYTES or not file.seekable():
                raise InputError(f"an image must be a plain file of at most {MAX_FILE_BYTES >> 20} MB")
            return decode_image(file.read(path.stat().st_size))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def encode_png(image: Grey) -> bytes:
    import cv2

    return cv2.imencode(".png", image)[1].tobytes()


def encode_jpeg(image: Grey, quality: int) -> bytes:
    import cv2

    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def through_jpeg(image: Grey, quality: int) -> Grey:
    """As it comes back from being compressed."""
    import cv2

    return np.asarray(cv2.imdecode(np.frombuffer(encode_jpeg(image, quality), np.uint8), cv2.IMREAD_GRAYSCALE))


def write_png(path: Path, image: Grey) -> None:
    if path.suffix.lower() != ".png":
        raise InputError(f"{path}: a picture's name must end in .png")
    path.write_bytes(encode_png(image))
