"""Ends the run, shows its summary, and fails the session for what no test has answered for."""

from __future__ import annotations

from typing import Any

import pytest

from . import options
from .command import Command

#: The name under which a failure of the whole run is listed.
NODE = "clift"


class Verdict:
    def __init__(self, command: Command) -> None:
        self._command = command
        self._lines: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        # A process makes some reports as it exits, so xdist's workers must be gone. xdist would end them only later.
        workers = getattr(session.config.pluginmanager.get_plugin("dsession"), "nodemanager", None)
        if workers is not None:
            workers.teardown_nodes()
        has_passed = session.exitstatus == pytest.ExitCode.OK
        results = self._command.finish(has_passed)
        self._lines = [translated(line) for line in results.text.splitlines()]
        if results.status != 0 and has_passed:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
            # The commands for GitHub Actions must appear only once.
            text = "\n".join(line for line in self._lines if not line.startswith("::")).strip("\n")
            add_error(session.config, text or f"clift: the command ended with status {results.status}")

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._lines:
            terminalreporter.section("clift")
            for line in self._lines:
                terminalreporter.line(line)


def translated(line: str) -> str:
    """Only the command's own sentences, since `--seed` may as well be in a kernel's text."""
    return options.in_own_words(line) if line.startswith("clift: ") else line


def add_error(config: pytest.Config, text: str) -> None:
    """Keeps pytest's last line and its JUnit file from being green."""
    report = pytest.TestReport(NODE, (NODE, None, NODE), {}, "failed", text, "teardown")
    plugins = config.pluginmanager
    terminal = plugins.get_plugin("terminalreporter")
    if terminal is not None:
        terminal.stats.setdefault("error", []).append(report)
    # These would take it for a test: to count in the progress, or to run again.
    unconcerned = [terminal, *map(plugins.get_plugin, ["lfplugin", "stepwiseplugin"])]
    plugins.subset_hook_caller("pytest_runtest_logreport", unconcerned)(report=report)
