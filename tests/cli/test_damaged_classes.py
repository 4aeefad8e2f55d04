"""Real classes with random damage get HotSpot's verdict. Run this file with a count for more."""

import sys
import tempfile
import unittest
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import run

from support import HOTSPOT, IBRIK, compiled

# About 3 in 10,000 differ, so this leaves room for the classes of any build of the JDK.
SAMPLE, MOST_DIFFERENCES = 2000, 5
CRASHED = "crashed"
TUNING = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-CreateCoredumpOnCrash"]


def verdicts(vm: Path, numbers: Sequence[int], *modes: str) -> dict[int, list[str]]:
    """The verdict and the message for each class. A VM that crashes goes on with the next."""
    found: list[list[str]] = []
    while len(found) < len(numbers):
        command = [vm, *TUNING, "-cp", compiled("Damaged"), "Damaged", *modes]
        rest = "".join(f"{number}\n" for number in numbers[len(found):])
        with tempfile.TemporaryDirectory() as folder:
            outcome = run(command, input=rest, cwd=folder, capture_output=True, encoding="latin-1")
        rows = [line.split("\t") for line in outcome.stdout.splitlines()]
        found += [row[1:] for row in rows if len(row) == 3 and row[0].isdigit()]
        if outcome.returncode < 0:
            found.append([CRASHED, outcome.stderr])
        elif len(found) < len(numbers):
            raise RuntimeError(f"{vm} failed at class {numbers[len(found)]}: {outcome.stderr}")
    return dict(zip(numbers, found))


@dataclass
class Comparison:
    tally: Counter[str]  # of Ibrik's verdicts
    reordered: int
    differences: list[str]


def compare(count: int) -> Comparison:
    """Where methods fail in several ways, HotSpot reports the one whose name comes first in its
    memory. Such a class is only `reordered`, if each method alone gets one verdict from both.
    """
    ours, theirs = verdicts(IBRIK, range(count)), verdicts(HOTSPOT, range(count))
    disputed = [number for number in ours if ours[number][0] != theirs[number][0]]
    our_parts, their_parts = (verdicts(vm, disputed, "by-method") for vm in (IBRIK, HOTSPOT))
    differences = [
        f"{number}: Ibrik {ours[number]}, HotSpot {theirs[number]}"
        for number in disputed
        if our_parts[number] != their_parts[number]
        or not all(whole[number][0] in our_parts[number][0] for whole in (ours, theirs))
        or "accepted" in (ours[number][0], theirs[number][0])
    ]
    tally = Counter(verdict for verdict, _ in ours.values())
    return Comparison(tally, len(disputed) - len(differences), differences)


class DamagedClasses(unittest.TestCase):
    def test_verdicts_are_those_of_hotspot(self) -> None:
        found = compare(SAMPLE)
        self.assertNotIn(CRASHED, found.tally, found.differences)
        self.assertLessEqual(len(found.differences), MOST_DIFFERENCES, found.differences)
        for verdict in ("accepted", "ClassFormatError", "VerifyError"):
            self.assertGreater(found.tally[verdict], SAMPLE / 20)


if __name__ == "__main__":
    result = compare(int(sys.argv[1]))
    print(*result.differences, dict(result.tally), sep="\n")
    print(f"{len(result.differences)} differ; {result.reordered} more, by the order of methods")
