"""The plugin's options. Each stands for an option of `clift run`, which does the work and judges the values."""

from __future__ import annotations

import argparse
import re
from typing import NamedTuple

import pytest

LEVELS = ["bounds", "all", "strict"]


class Option(NamedTuple):
    name: str
    of_command: str
    #: Absent for a switch.
    metavar: str | None
    help: str
    #: It also matters where no test runs, since collecting tests may look at the device.
    selects_device: bool = False

    @property
    def destination(self) -> str:
        return self.name.removeprefix("--").replace("-", "_")


OPTIONS = [
    Option("--clift-as", "--as", "NAME|FILE", "run on Clift, standing in for another device such as gpu", True),
    Option("--clift-seed", "--seed", "N", "pick another order of work-items under --clift-as", True),
    Option("--clift-cov", "--coverage", "FILE", "run on Clift, and write the kernels' coverage as LCOV"),
    Option("--clift-cov-fail-under", "--fail-under", "PERCENT", "fail if less than this share of their lines ran"),
    Option("--clift-cov-include", "--coverage-include", "PATH", "give the coverage of only this file or folder"),
    Option("--clift-capture-report", "--capture-report", None, "save the first launch that has a report"),
    Option("--clift-capture-to", "--capture-to", "FOLDER", "save that launch in this new or empty folder"),
    Option("--clift-source-root", "--source-root", "FOLDER", "look for kernels' files under this folder"),
    Option("--clift-json", "--json", "FILE", "write the reports as JSON"),
    Option("--clift-sarif", "--sarif", "FILE", "write the reports as SARIF 2.1.0"),
    Option("--clift-ignore", "--ignore", "KIND[:KERNEL]", "leave out these reports"),
    Option("--clift-suppressions", "--suppressions", "FILE", "leave out the reports that this file describes"),
    Option("--clift-baseline", "--baseline", "FILE", "accept the reports that this file lists"),
    Option("--clift-update-baseline", "--update-baseline", None, "write this run's reports to the baseline"),
    Option("--clift-allow-empty", "--allow-empty", None, "pass even if no kernel was launched"),
    Option("--clift-allow-other-drivers", "--allow-other-drivers", None, "pass even if another driver was loaded"),
]
REPEATABLE = {"--coverage-include", "--ignore", "--source-root", "--suppressions"}
#: pytest's options with which it runs no test.
WITHOUT_TESTS = ["collectonly", "showfixtures", "show_fixtures_per_test", "setupplan", "markers", "cacheshow", "help"]


def add_to(parser: pytest.Parser) -> None:
    group = parser.getgroup("clift", "testing OpenCL kernels on Clift")
    # An option with an optional value would take the path that follows it, so each level is a switch of its own.
    for names, level, text in [
        (["--clift-check", "--clift-check=all"], "all", "run on Clift, and fail each test whose kernels have a bug"),
        (["--clift-check=bounds"], "bounds", "check only bounds, alignment and the like, at less cost"),
        (["--clift-check=strict"], "strict", "also report what is legal but suspect"),
    ]:
        group.addoption(*names, dest="clift_check", action="store_const", const=level, help=text)
    for option in OPTIONS:
        if option.metavar is None:
            group.addoption(option.name, action="store_true", help=option.help)
        else:
            group.addoption(option.name, action="append", metavar=option.metavar, help=option.help)
    parser.addini("clift_wait", "seconds to wait for the kernels that a test leaves running", default="60")


def for_command(given: argparse.Namespace) -> list[str] | None:
    """The options for `clift run`. It gives nothing if none of the plugin's was given."""
    runs_tests = not any(getattr(given, name, None) for name in WITHOUT_TESTS)
    is_wanted = given.clift_check is not None
    words = [f"--check={given.clift_check}"] if is_wanted and runs_tests else []
    for option in OPTIONS:
        value = getattr(given, option.destination)
        is_wanted = is_wanted or bool(value)
        if not value or not (runs_tests or option.selects_device):
            continue
        if option.metavar is None:
            words.append(option.of_command)
        else:
            # The command line overrides `addopts`.
            values = value if option.of_command in REPEATABLE else value[-1:]
            words += [f"{option.of_command}={each}" for each in values]
    return words if is_wanted else None


def in_own_words(text: str) -> str:
    """A sentence of the command's, with the names that the options have here."""
    renamed = {option.of_command: option.name for option in OPTIONS} | {"--check": "--clift-check"}
    return re.sub(r"(?<![\w-])--[a-z-]+", lambda found: renamed.get(found[0], found[0]), text)
