"""Each way to get n4m runs the main job outside the checkout, and brings the licences along."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LICENCES = {name: (ROOT / "n4m-core" / name).read_text() for name in ("LICENSE", "NOTICE")}


def run(*command, cwd=ROOT):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    subprocess.run(command, cwd=cwd, env=environment, check=True)


def licences_under(folder):
    return {name: next(folder.rglob(name)).read_text() for name in LICENCES}


def built(folder, *command):
    run(sys.executable, "-m", "maturin", *command, "--out", folder)
    (file,) = folder.iterdir()
    return file


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_pip_installs(source, tmp_path):
    if source == "git":
        requirement = f"git+{ROOT.as_uri()}"
    else:
        command = ["sdist"] if source == "sdist" else ["build", "--release"]
        requirement = built(tmp_path / "dist", *command)
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", requirement)
    run(python, shutil.copy(ROOT / "release/main_job.py", tmp_path), cwd=tmp_path)

    (package,) = tmp_path.glob("venv/lib/*/site-packages/n4m")
    assert {"py.typed", "_native.pyi"} <= {file.name for file in package.iterdir()}
    assert licences_under(next(package.parent.glob("n4m-*.dist-info"))) == LICENCES


def test_another_crate_runs_the_manual_on_the_packaged_one(tmp_path):
    packing = "--package", "n4m-core", "--allow-dirty", "--target-dir", tmp_path
    # Building the program below verifies the package.
    run("cargo", "package", "--no-verify", *packing)
    (file,) = tmp_path.glob("package/*.crate")
    with tarfile.open(file) as archive:
        archive.extractall(tmp_path, filter="data")
    crate, user = tmp_path / file.stem, tmp_path / "user"
    assert licences_under(crate) == LICENCES

    run("cargo", "new", "--vcs", "none", user, cwd=tmp_path)
    run("cargo", "add", "--path", crate, cwd=user)
    programs = re.findall(r"^```rust\n(.*?)^```", (ROOT / "docs/rust.md").read_text(), re.M | re.S)
    assert any("Finetune" in program for program in programs)
    for program in programs:
        (user / "src/main.rs").write_text(program)
        run("cargo", "run", "--quiet", cwd=user)
