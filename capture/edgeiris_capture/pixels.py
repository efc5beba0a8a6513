"""Bare pixels on the wire."""

from typing import Annotated, Literal

import msgspec

from edgeiris_capture.arrays import Grey
from edgeiris_capture.errors import InputError
from edgeiris_capture.frame import check_shape

MAX_PART_BYTES = 32 << 20
# Element type and elements a pixel. The first element of a YUYV pixel is its grey.
_FORMATS = {"gray8": ("u1", 1), "gray16": ("<u2", 1), "yuyv": ("u1", 2), "rgb8": ("u1", 3), "rgba8": ("u1", 4)}
_Size = Annotated[int, msgspec.Meta(ge=1, le=MAX_PART_BYTES)]


class Layout(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    width: _Size
    height: _Size
    format: Literal["gray8", "gray16", "yuyv", "rgb8", "rgba8"] = "gray8"
    stride: _Size | None = None  # bytes from one row to the next; by default rows are packed

    def view(self, data: bytes | memoryview) -> Grey:
        """The pixels as an array, without copying them."""
        import numpy as np  # A client reads this module for the layout alone.

        code, channels = _FORMATS[self.format]
        element = np.dtype(code).itemsize
        row_bytes = self.width * channels * element
        stride = self.stride or row_bytes
        if stride < row_bytes or len(data) != stride * self.height:
            raise InputError(
                f"{len(data)} bytes are not {self.height} rows of {self.width} {self.format} pixels, "
                f"{stride} bytes apart"
            )
        shape, strides = (self.height, self.width, channels), (stride, channels * element, element)
        return check_shape(np.ndarray(shape, code, data, strides=strides))
