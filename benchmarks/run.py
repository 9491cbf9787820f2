"""Run the benchmarks named on the command line, or all of them."""

import subprocess
import sys
from pathlib import Path

MODULES = {
    "selection": "calibration.selection",
    "routes": "calibration.routes",
    "fitting": "calibration.fitting",
    "kernels": "calibration.kernels",
    "methods": "calibration.methods",
    "search": "search",
    "loop": "loop_speed",
    "everyday": "everyday",
    "width": "width",
    "interfaces": "interfaces",
}


def main(names: list[str]) -> None:
    for name in names:
        if name not in MODULES:
            sys.exit(f"no benchmark is called {name!r}: choose from {', '.join(MODULES)}")
    for name in names or MODULES:
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, "-m", MODULES[name]], cwd=Path(__file__).parent, check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
