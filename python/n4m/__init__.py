"""Ask/tell hyperparameter optimization, and cross-validated selection of PLS-family models."""

from typing import TYPE_CHECKING

from n4m import _native, model_selection
from n4m._errors import N4MError, PartialBatchError
from n4m._lazy import on_first_use
from n4m._native import Context

__all__ = [
    "ABI_VERSION_MAJOR",
    "ABI_VERSION_MINOR",
    "ABI_VERSION_PATCH",
    "ABI_VERSION_STRING",
    "Context",
    "N4MError",
    "PartialBatchError",
    "__version__",
    "abi_version",
    "build_info",
    "library_path",
    "model_selection",
    "version",
]

__version__: str = _native.VERSION
ABI_VERSION_MAJOR, ABI_VERSION_MINOR, ABI_VERSION_PATCH = _native.ABI_VERSION
ABI_VERSION_STRING = ".".join(map(str, _native.ABI_VERSION))

if TYPE_CHECKING:
    from n4m import estimators as estimators
    from n4m import plot as plot
else:
    __getattr__, __dir__ = on_first_use(
        __name__, {"estimators": "n4m.estimators", "plot": "n4m.plot"}
    )


def version() -> str:
    """The versions of the package and of its C ABI, as `X.Y.Z+abi.A.B.C`."""
    return f"{__version__}+abi.{ABI_VERSION_STRING}"


def abi_version() -> tuple[int, int, int]:
    """The major, minor and patch version of the C ABI."""
    return _native.ABI_VERSION


def build_info() -> str:
    """A line about this build, for bug reports."""
    return f"n4m {version()}, {_native.BUILD}"


def library_path() -> str:
    """The file from which the native code was loaded."""
    return _native.__file__
