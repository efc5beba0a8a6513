"""Names for the arrays that pass between stages."""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

    # OpenCV's stubs lose the element type, so these aliases document it and do not enforce it.
    Grey: TypeAlias = NDArray[Any]  # uint8, rows by columns
    Floats: TypeAlias = NDArray[Any]
    Integers: TypeAlias = NDArray[Any]
else:  # Importing numpy would double the time that a client takes to start.
    Grey = Floats = Integers = Any
