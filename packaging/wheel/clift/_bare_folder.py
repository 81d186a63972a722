"""Keeps Python from taking the folder `pyopencl` for that package where it holds nothing but Clift's registration.

Python reads no `.pth` file in the folder of `pip install --target`. So the wheel also has a file in `pyopencl/.libs`, which
the loader in pyopencl's wheel reads, and has it whether or not pyopencl is installed.
"""

from __future__ import annotations

import os
import sys
from importlib import machinery
from types import ModuleType


class PackagesFinder(machinery.FileFinder):
    """Does not take the bare folder for a package. A pyopencl elsewhere, or one that is installed later, is found."""

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> machinery.ModuleSpec | None:
        spec = super().find_spec(fullname, target)
        is_bare_folder = fullname == "pyopencl" and spec is not None and spec.loader is None
        return None if is_bare_folder else spec


def hide(packages: str) -> None:
    def find_in_packages(path: str) -> PackagesFinder:
        if path != packages:
            raise ImportError("another hook serves this folder", path=path)
        return PackagesFinder(
            path,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
            (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
        )

    if not os.path.exists(os.path.join(packages, "pyopencl", "__init__.py")):
        sys.path_hooks.insert(0, find_in_packages)
        sys.path_importer_cache.pop(packages, None)
