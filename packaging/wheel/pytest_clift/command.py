"""The `clift run --attach` that serves one session of pytest. `cli/src/run/attach.rs` is the other end."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

import pytest

from . import options

COVERAGE_VARIABLE = b"CLIFT_COVERAGE_DIR"


class Results(NamedTuple):
    status: int
    text: str


def find_program() -> str:
    """The wheel's own command, even if its environment is not active. It is in `bin`, a few folders above this file."""
    folders = [str(prefix / "bin") for prefix in list(Path(__file__).parents)[:5] if (prefix / "libexec/clift").is_dir()]
    program = shutil.which("clift", path=os.pathsep.join([*folders, *os.get_exec_path()]))
    if program is None:
        raise pytest.UsageError("clift: the command `clift` is missing; install Clift's wheel again")
    return program


class Command:
    """While it runs, this process and its descendants are what a program is to `clift run`."""

    def __init__(self, arguments: list[str]) -> None:
        self._output = tempfile.TemporaryFile()
        self._process = subprocess.Popen(
            [find_program(), "run", f"--attach={os.getpid()}", *arguments, "--", "pytest"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            # pytest gives the text a place in its own output, and in its JUnit file.
            env={**os.environ, "NO_COLOR": "1"},
            # It must outlive Ctrl-C, to give its results.
            start_new_session=True,
        )
        self._results: Results | None = None
        self._has_ended = threading.Event()
        self._coverage_folder: int | None = None
        self._earlier_environment: dict[bytes, bytes | None] = {}
        assert self._process.stdout is not None
        line = self._process.stdout.readline()
        if not line:
            raise pytest.UsageError(options.in_own_words(self.finish(has_passed=False).text.split("\n\nUsage:")[0]))

        welcome = json.loads(line)
        self.library = os.fsdecode(bytes(welcome["library"]))
        for name, value in welcome["environment"]:
            self.set_variable(bytes(name), None if value is None else bytes(value))
        self._list_clift_once()
        sockets = welcome["sockets"] or {}
        #: The socket at which the reports of each test are claimed, if the run is checked.
        self.socket: str | None = sockets.get("for_runners")
        self._show_descendants(sockets.get("for_drivers", "clift"))

    def set_variable(self, name: bytes, value: bytes | None) -> None:
        """It gets its earlier value back when the command finishes."""
        self._earlier_environment.setdefault(name, os.environb.get(name))
        if value is None:
            os.environb.pop(name, None)
        else:
            os.environb[name] = value

    def _list_clift_once(self) -> None:
        """The wheel's start-up hook ran before Clift was selected."""
        if hook := sys.modules.get("_clift_pyopencl"):
            sys.meta_path.insert(0, hook.SoleRegistration)
        if "pyopencl" in sys.modules:
            self.set_variable(b"PYOPENCL_HOME", None)

    def _show_descendants(self, thread_name: str) -> None:
        """A process that has lost its environment looks at its ancestors' threads and open folders to find the run."""
        thread = threading.Thread(target=self._has_ended.wait, name="clift", daemon=True)
        thread.start()
        Path(f"/proc/self/task/{thread.native_id}/comm").write_text(thread_name)
        if COVERAGE_VARIABLE in self._earlier_environment:
            self._coverage_folder = os.open(os.environb[COVERAGE_VARIABLE], os.O_RDONLY)

    def finish(self, has_passed: bool) -> Results:
        """Only the first call tells the command anything."""
        if self._results is None:
            self._process.communicate(b"passed\n" if has_passed else b"failed\n")
            self._has_ended.set()
            if self._coverage_folder is not None:
                os.close(self._coverage_folder)
            for name, value in self._earlier_environment.items():
                self.set_variable(name, value)
            with self._output:
                self._output.seek(0)
                text = self._output.read().decode(errors="replace").strip("\n")
            self._results = Results(self._process.returncode, text)
        return self._results

    def close(self) -> None:
        """Ends the command if the session has not, as after an error in `conftest.py`."""
        self.finish(has_passed=False)
