"""Fails each test that has reports. It works in every process that runs tests."""

from __future__ import annotations

import warnings
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any

import pytest

from .link import Link, Settled
from .marker import Marks


@dataclass
class Account:
    """What one test has to answer for."""

    marks: Marks
    #: Texts that will fail the next phase that can fail.
    failures: list[str] = field(default_factory=list)
    matched: set[str] = field(default_factory=set)
    #: The phase whose reports have been claimed, and whose result has not been made yet.
    ended_phase: str | None = None


ACCOUNT = pytest.StashKey[Account]()


class Blame:
    def __init__(self, link: Link, seconds_to_wait: float) -> None:
        self._link = link
        self._seconds_to_wait = seconds_to_wait
        self._has_endless_kernel = False

    def _settle(self) -> Settled:
        # A kernel that outlasted one wait must not hold up every later test.
        settled = self._link.settle(0 if self._has_endless_kernel else self._seconds_to_wait)
        self._has_endless_kernel = settled == Settled.TIMED_OUT
        return settled

    def _end_phase(self, item: pytest.Item, phase: str) -> None:
        account = item.stash[ACCOUNT]
        account.ended_phase = phase
        was_known = self._has_endless_kernel
        settled = self._settle()
        if settled == Settled.TIMED_OUT and not was_known:
            text = f"a kernel is still running {self._seconds_to_wait:g} s after the {phase} of this test"
            warnings.warn(pytest.PytestWarning(f"clift: {text}, so its reports may fall to a later one"), stacklevel=1)
        if settled == Settled.UNCHECKED and phase == "call":
            account.failures.append("nothing is checked here: CLIFT_CHECK_SOCKET was unset when OpenCL was first used")
        answer = self._link.claim(item.nodeid, account.marks.expected + account.marks.allowed)
        where = "" if phase == "call" else f"\n  during the {phase} of the test's fixtures"
        account.failures += [text + where for text in answer.failures]
        account.matched.update(answer.matched)
        if phase == "setup":
            account.failures += [f"the marker `clift` is wrong: {mistake}" for mistake in answer.mistakes]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, None]:
        # What happened before, as during collection, is no test's fault. It fails the run as a whole.
        self._settle()
        self._link.claim(None)
        item.stash[ACCOUNT] = Account(Marks.of(item))
        yield
        self._end_phase(item, "setup")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        exception = (yield).excinfo
        if exception is None or not issubclass(exception[0], KeyboardInterrupt):
            self._end_phase(item, "call")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, Any, None]:
        yield
        self._end_phase(item, "teardown")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        """It has the last word, so that neither a skip nor `xfail` hides a report."""
        report: pytest.TestReport = (yield).get_result()
        account = item.stash.get(ACCOUNT, None)
        # A subtest's result comes in the middle of a phase.
        if account is None or account.ended_phase != report.when:
            return
        account.ended_phase = None
        if report.when == "setup" and report.passed:
            return
        if report.when == "call" and report.passed:
            missing = [each for each in account.marks.expected if each not in account.matched]
            account.failures += [f"the test expects a report `{each}`, and there was none" for each in missing]
        if account.failures:
            fail(report, "\n\n".join(f"clift: {text}" for text in account.failures))
            account.failures.clear()


def fail(report: pytest.TestReport, text: str) -> None:
    """A test that has failed by itself keeps its traceback, and the text follows it."""
    add_section = getattr(report.longrepr, "addsection", None)
    if report.failed and add_section is not None:
        add_section("Clift's reports", text)
    else:
        report.longrepr = f"{report.longreprtext}\n\n{text}" if report.failed else text
    report.outcome = "failed"
    vars(report).pop("wasxfail", None)
