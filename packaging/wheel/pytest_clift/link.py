"""What one process that runs tests asks of the driver inside it, and of the run. `cli/src/run/check/runners.rs` answers."""

from __future__ import annotations

import ctypes
import enum
import json
import os
import socket
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

#: Python handles signals, such as Ctrl-C, only between two calls into the driver.
SLICE_MILLISECONDS = 100


class Settled(enum.IntEnum):
    YES = 0
    TIMED_OUT = 1
    UNCHECKED = 2


class Answer(NamedTuple):
    #: The text of each report that fails the test.
    failures: list[str]
    #: Those of the allowed reports that there were.
    matched: list[str]
    #: Why some of the allowed ones cannot be understood.
    mistakes: list[str]


def loaded_driver(library: str) -> ctypes.CDLL | None:
    """It never loads the driver, which would then read its settings before `conftest.py` has made them."""
    try:
        return ctypes.CDLL(library, mode=os.RTLD_NOLOAD)
    except OSError:
        return None


class Link:
    def __init__(self, library: str, socket_name: str) -> None:
        self._library = library
        self._settle: Callable[[int], int] | None = None
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(None)
            connection.connect("\0" + socket_name)
            self._stream = connection.makefile("rwb")
        self.claim(None)

    def settle(self, seconds: float) -> Settled:
        """Waits for this process's commands, but not for those that only the host can start."""
        if self._settle is None and (driver := loaded_driver(self._library)):
            find = driver.clGetExtensionFunctionAddress
            find.restype = ctypes.c_void_p
            self._settle = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_uint64)(find(b"cliftSettle"))
        if self._settle is None:
            return Settled.YES
        deadline = time.monotonic() + seconds
        settled = Settled(self._settle(0))
        while settled == Settled.TIMED_OUT and time.monotonic() < deadline:
            settled = Settled(self._settle(SLICE_MILLISECONDS))
        return settled

    def claim(self, test: str | None, allowed: Sequence[str] = ()) -> Answer:
        """Takes the reports that this process and its descendants have had since the last claim."""
        request = json.dumps({"test": test, "allowed": list(allowed)}, ensure_ascii=False)
        self._stream.write(request.encode(errors="replace") + b"\n")
        self._stream.flush()
        line = self._stream.readline()
        if not line:
            raise ConnectionError("the command `clift` has ended")
        return Answer(**json.loads(line))

    def close(self) -> None:
        self._stream.close()
