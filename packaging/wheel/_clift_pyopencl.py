"""Undoes two side effects of registering Clift with the loader inside pyopencl's wheel.

Without a variable, that loader reads only the system's folder and `pyopencl/.libs`. So Clift's wheel puts a file in the
latter, whether or not pyopencl is installed. `clift.pth` imports this module when Python starts.

pytest would warn that it comes too late to rewrite this module of a plugin's package, but for PYTEST_DONT_REWRITE.
"""

from __future__ import annotations

import os
import sys
from importlib import machinery
from types import ModuleType

PACKAGES = os.path.dirname(__file__)


class PackagesFinder(machinery.FileFinder):
    """Does not take the bare folder for a package. A pyopencl elsewhere, or one that is installed later, is found."""

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> machinery.ModuleSpec | None:
        spec = super().find_spec(fullname, target)
        is_bare_folder = fullname == "pyopencl" and spec is not None and spec.loader is None
        return None if is_bare_folder else spec


def find_in_packages(path: str) -> PackagesFinder:
    if path != PACKAGES:
        raise ImportError("another hook serves this folder", path=path)
    return PackagesFinder(
        path,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )


def only_clift_is_selected() -> bool:
    try:
        names = os.listdir(os.environ["OCL_ICD_VENDORS"])
    except (KeyError, OSError):
        return False
    return [name for name in names if name.endswith(".icd")] == ["clift.icd"]


class SoleRegistration(machinery.SourceFileLoader):
    """Imports pyopencl so that its ICD loader skips `pyopencl/.libs`. Under `clift run` it would list Clift twice."""

    @classmethod
    def find_spec(cls, fullname: str, path: object = None, target: object = None) -> machinery.ModuleSpec | None:
        if fullname != "pyopencl" or not only_clift_is_selected():
            return None
        spec = machinery.PathFinder.find_spec(fullname)
        if spec is None or not isinstance(spec.loader, machinery.SourceFileLoader):
            return None
        spec.loader = cls(fullname, spec.loader.path)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        # pyopencl has just set this, and the ICD loader reads it at the first OpenCL call.
        os.environ.pop("PYOPENCL_HOME", None)


if not os.path.exists(os.path.join(PACKAGES, "pyopencl", "__init__.py")):
    sys.path_hooks.insert(0, find_in_packages)
    sys.path_importer_cache.pop(PACKAGES, None)
if "OCL_ICD_VENDORS" in os.environ:
    sys.meta_path.insert(0, SoleRegistration)
