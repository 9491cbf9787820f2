"""Names that load on first use, so that importing n4m costs neither NumPy nor an extra."""

import sys
from collections.abc import Callable
from importlib import import_module


def on_first_use(
    module_name: str, homes: dict[str, str]
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """A module's `__getattr__` and `__dir__`. `homes` gives the module that has or is each name."""
    namespace = vars(sys.modules[module_name])

    def load(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
        home = import_module(homes[name])
        namespace[name] = home if homes[name] == f"{module_name}.{name}" else getattr(home, name)
        return namespace[name]

    # Tools read all that `dir` lists, so it leaves out what a missing extra would refuse.
    return load, lambda: sorted({*namespace, *namespace["__all__"]})
