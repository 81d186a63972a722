"""Puts Clift's programs into the wheel.

`scripts/package` has built them, and names their tree and the wheel's platform in two variables. A plain `pip install` of
the source builds them here, for this machine alone.
"""

from __future__ import annotations

import os
import platform
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# A loader's `dlopen` takes `$ORIGIN` for that loader's own folder.
IN_CONDA = "$ORIGIN/../libexec/clift/libclift.so\n"
# This leads to the driver only after `pip install --target`. Elsewhere pyopencl would list Clift twice if it did.
IN_PYOPENCL = "$ORIGIN/../../libexec/clift/libclift.so\n"


class AddPrograms(BuildHookInterface):  # type: ignore[misc, type-arg, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        tree = Path(os.environ.get("CLIFT_TREE") or self._build_tree())
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + os.environ.get("CLIFT_PLATFORM", f"linux_{platform.machine()}")
        build_data["shared_scripts"] = {str(tree / "bin/clift"): "clift"}
        build_data["shared_data"] = {
            str(tree / "lib/clift"): "libexec/clift",
            str(tree / "share"): "share",
            self._file("conda.icd", IN_CONDA): "etc/OpenCL/vendors/clift.icd",
        }
        build_data["force_include"] = {
            self._file("pyopencl.icd", IN_PYOPENCL): "pyopencl/.libs/clift.icd",
            self._file("clift.pth", "import clift\n"): "clift.pth",
        }

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _build_tree(self) -> Path:
        tree = Path(self._scratch.name, "tree")
        subprocess.run(["scripts/llvm"], check=True, cwd=self.root)
        subprocess.run(["packaging/tree", "release", tree], check=True, cwd=self.root)
        return tree

    def _file(self, name: str, text: str) -> str:
        path = Path(self._scratch.name, name)
        path.write_text(text)
        return str(path)
