"""Undoes two side effects of registering Clift with the loader inside pyopencl's wheel.

Without a variable, that loader reads only the system's folder and `pyopencl/.libs`. So Clift's wheel puts a file in the
latter, whether or not pyopencl is installed. `clift.pth` imports this module when Python starts.
"""

from __future__ import annotations

import os
import sys

PACKAGES = os.path.dirname(__file__)


def hide_empty_package() -> None:
    """Keeps Python from taking the bare folder for a package. A pyopencl elsewhere, or a later one, is still found."""
    from importlib import machinery

    class Finder(machinery.FileFinder):
        def find_spec(self, fullname: str, target: object = None) -> machinery.ModuleSpec | None:
            spec = super().find_spec(fullname)
            is_bare_folder = fullname == "pyopencl" and spec is not None and spec.loader is None
            return None if is_bare_folder else spec

    def find_in_packages(path: str) -> Finder:
        if path != PACKAGES:
            raise ImportError("another hook serves this folder", path=path)
        return Finder(
            path,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
            (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
        )

    sys.path_hooks.insert(0, find_in_packages)
    sys.path_importer_cache.pop(PACKAGES, None)


def only_clift_is_selected() -> bool:
    try:
        names = os.listdir(os.environ["OCL_ICD_VENDORS"])
    except (KeyError, OSError):
        return False
    return [name for name in names if name.endswith(".icd")] == ["clift.icd"]


class SoleRegistration:
    """Under `clift run`, keeps the loader from adding `pyopencl/.libs`, which would list Clift a second time.

    pyopencl names that folder in a variable just before it imports its extension. This finder hears of that import, and
    finds nothing itself.
    """

    @staticmethod
    def find_spec(fullname: str, path: object = None, target: object = None) -> None:
        if fullname == "pyopencl._cl" and only_clift_is_selected():
            os.environ.pop("PYOPENCL_HOME", None)


if not os.path.exists(os.path.join(PACKAGES, "pyopencl", "__init__.py")):
    hide_empty_package()
if "OCL_ICD_VENDORS" in os.environ:
    sys.meta_path.insert(0, SoleRegistration())
