"""Builds the wheel. Maturin makes the command, and packs the rest of the installed tree as data."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

import maturin

DATA = Path("dist/wheel.data")
# The loader inside pyopencl's wheel reads the .icd files beside it, in PREFIX/lib/pythonX.Y/site-packages.
REGISTRATION = "platlib/pyopencl/.libs/clift.icd"
LIBRARY = "$ORIGIN/../../../../../lib/clift/libclift.so"
HOOK = Path(__file__).with_name("_clift_pyopencl.py")
PLUGIN = Path(__file__).with_name("pytest_clift")


def register_with_pyopencl(data: Path) -> None:
    (data / REGISTRATION).parent.mkdir(parents=True)
    (data / REGISTRATION).write_text(f"{LIBRARY}\n")
    shutil.copy(HOOK, data / "platlib")
    (data / "platlib/clift.pth").write_text(f"import {HOOK.stem}\n")


def build_wheel(
    wheel_directory: str, config_settings: dict[str, str] | None = None, metadata_directory: str | None = None
) -> str:
    profile = (config_settings or {}).get("profile", "release")
    shutil.rmtree(DATA, ignore_errors=True)
    subprocess.run(["packaging/tree", profile, DATA / "data"], check=True)
    shutil.rmtree(DATA / "data/bin")
    register_with_pyopencl(DATA)
    shutil.copytree(PLUGIN, DATA / "platlib" / PLUGIN.name, ignore=shutil.ignore_patterns("__pycache__"))
    # Maturin would take its tag from the command alone, but the compiler needs as new a C library as it was built on.
    tag = "manylinux_" + (os.confstr("CS_GNU_LIBC_VERSION") or "").removeprefix("glibc ").replace(".", "_")
    arguments = {"maturin.build-args": f"--profile {profile} --compatibility {tag}"}
    name: str = maturin.build_wheel(wheel_directory, arguments, metadata_directory)
    shutil.rmtree(DATA)
    return name
