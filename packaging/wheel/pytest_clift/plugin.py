"""The hooks that pytest finds. Without one of the plugin's options they add only the marker.

The first process starts `clift run --attach`, which selects Clift, gathers the reports and writes the files. Each process
that runs tests, which under xdist is each worker, asks it after every test for the reports that fall to that test.
"""

from __future__ import annotations

import argparse
import json
import os

import pytest

from . import marker, options
from .blame import Blame
from .command import Command
from .link import Link, loaded_driver
from .verdict import Verdict

#: Tells xdist's workers of the run: the first process's id, the driver's path and the socket's name.
RUN_VARIABLE = "CLIFT_PYTEST_RUN"
HAS_BEGUN = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_to(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This comes before `conftest.py`, which may look for a device."""
    begin(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", marker.DESCRIPTION)
    # A plugin that `conftest.py` has loaded misses the earlier hook.
    begin(config, config.option)


def begin(config: pytest.Config, given: argparse.Namespace) -> None:
    if HAS_BEGUN in config.stash:
        return
    config.stash[HAS_BEGUN] = True
    owner, library, socket_name = json.loads(os.environ.get(RUN_VARIABLE, "[null, null, null]"))
    # A pytest that a test has started inherits the variables too, and is no worker of this run.
    if owner != os.getppid() or "PYTEST_XDIST_WORKER" not in os.environ:
        arguments = options.for_command(given)
        if arguments is None:
            return
        command = start(config, arguments)
        library, socket_name = command.library, command.socket
    if socket_name is not None:
        link = Link(library, socket_name)
        config.add_cleanup(link.close)
        config.pluginmanager.register(Blame(link, seconds_to_wait(config)), "clift-blame")


def start(config: pytest.Config, arguments: list[str]) -> Command:
    command = Command(arguments)
    config.add_cleanup(command.close)
    if loaded_driver(command.library):
        raise pytest.UsageError("clift: this process has used OpenCL before pytest began; run pytest in a new process")
    command.set_variable(RUN_VARIABLE.encode(), json.dumps([os.getpid(), command.library, command.socket]).encode())
    config.pluginmanager.register(Verdict(command), "clift-verdict")
    return command


def seconds_to_wait(config: pytest.Config) -> float:
    text = str(config.getini("clift_wait"))
    if not text.replace(".", "", 1).isdecimal():
        raise pytest.UsageError(f"clift: clift_wait is `{text}`, and should be a number of seconds")
    return float(text)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    marks = marker.Marks.of(item)
    if marks.mistakes:
        pytest.fail(f"clift: the marker `clift` is wrong: {'; '.join(marks.mistakes)}", pytrace=False)
    if reason := marks.reason_to_skip(item.config.getoption("clift_check")):
        pytest.skip(reason)
