"""The marker `clift`, by which a test expects or allows reports."""

from __future__ import annotations

from dataclasses import dataclass, field

import pytest

from .options import LEVELS

DESCRIPTION = (
    "clift(expect=..., allow=..., level=...): under --clift-check the test must have, or may have, these reports, each "
    "as 'KIND[:KERNEL]'. It is skipped below that level of checking, and without checks if it expects a report."
)


@dataclass
class Marks:
    """The sum of a test's markers, with those of its class and module."""

    expected: list[str] = field(default_factory=list)
    allowed: list[str] = field(default_factory=list)
    #: The levels of checking that the test needs.
    levels: list[str] = field(default_factory=list)
    mistakes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, item: pytest.Item) -> Marks:
        marks = cls()
        lists = {"expect": marks.expected, "allow": marks.allowed, "level": marks.levels}
        for marker in item.iter_markers("clift"):
            if marker.args or not marker.kwargs or not marker.kwargs.keys() <= lists.keys():
                marks.mistakes.append("it takes the keywords expect, allow and level")
                continue
            for keyword, value in marker.kwargs.items():
                values = list(value) if isinstance(value, (list, tuple, set)) else [value]
                if not all(isinstance(each, str) for each in values):
                    marks.mistakes.append(f"{keyword} takes a string, or a list of them")
                elif keyword == "level" and not set(values) <= set(LEVELS):
                    marks.mistakes.append(f"the levels are {', '.join(LEVELS)}")
                else:
                    lists[keyword] += values
        return marks

    def reason_to_skip(self, level: str | None) -> str | None:
        """`level` is that of the run. A kernel whose bug is expected could crash the process if it ran unchecked."""
        needed = max(self.levels, key=LEVELS.index, default=LEVELS[0] if self.expected else None)
        if needed is None or (level is not None and LEVELS.index(level) >= LEVELS.index(needed)):
            return None
        return "needs --clift-check=strict" if needed == "strict" else "needs --clift-check"
