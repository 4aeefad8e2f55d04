"""Run test suites side by side, and add up their results."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"

# Cases that do varied work yet allocate little enough to survive constant collection.
STRESS_GC_CASES = (
    "loading",
    "execution/Dispatch",
    "execution/DynamicLinkage",
    "execution/Exceptions",
    "execution/Handles",
    "execution/Reflection",
    "execution/StackWalking",
    "threads/Interrupts",
    "platform/ProxiesAndSerialization",
)
STRESS_DEOPTIMIZATION_CASES = ("jit", "execution", "threads/Monitors")

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Result:
    passed: int
    failed: int
    log: str


@dataclass(frozen=True)
class Runner:
    """Runs one suite, on a cache directory of its own."""

    build: Path
    java: Path
    cache: str

    def run(self, command: Command) -> tuple[int, str]:
        done = subprocess.run(
            command,
            env=os.environ | {"IBRIK_CACHE_DIR": self.cache, "IBRIK": str(self.java)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        return done.returncode, done.stdout

    def count(self, command: Command, passed: str, failed: str) -> Result:
        """Count the lines of each kind. A command that fails or tests nothing is a failure too."""
        status, log = self.run(command)
        passes, failures = (len(re.findall(line, log, re.MULTILINE)) for line in (passed, failed))
        return Result(passes, failures or int(status != 0 or passes == 0), log)


def unit(runner: Runner) -> Result:
    status, log = runner.run(["ninja", "-C", runner.build, "unit-tests"])
    if status != 0:
        return Result(0, 1, log)
    ctest: Command = ["ctest", "--test-dir", runner.build, "--verbose"]
    return runner.count(ctest, r"\[ +OK \]", r"Test +#\d+: .*\*\*\*")


def cli(runner: Runner) -> Result:
    command: Command = [sys.executable, "-m", "unittest", "discover", "-v", "-s", TESTS / "cli"]
    return runner.count(command, r"\.\.\. ok$", r"^(FAIL|ERROR): ")


def conformance(flags: Sequence[str] = (), cases: Sequence[str] = ()) -> Callable[[Runner], Result]:
    def suite(runner: Runner) -> Result:
        options = [f"--java={runner.java}", "--timeout=120", *(f"--flag={flag}" for flag in flags)]
        command: Command = [sys.executable, TESTS / "conformance" / "conformance", *options, *cases]
        return runner.count(command, r"^ok ", r"^(FAIL|BROKEN) ")

    return suite


def apps(*selection: str) -> Callable[[Runner], Result]:
    def suite(runner: Runner) -> Result:
        listed = (TESTS / "apps" / "known-failures.txt").read_text(encoding="utf-8")
        known = set(re.findall(r"^[\w-]+", listed, re.MULTILINE))
        driver = TESTS / "apps" / "apps"
        _, log = runner.run([sys.executable, driver, "check", f"--java={runner.java}", *selection])
        passed = set(re.findall(r"^(\S+) +ok ", log, re.MULTILINE))
        failed = set(re.findall(r"^(\S+) +FAILED ", log, re.MULTILINE))
        finished = re.search(r"^\d+ passed, \d+ failed", log, re.MULTILINE)
        for name in sorted(passed & known):
            log += f"{name} passes: take it off tests/apps/known-failures.txt\n"
        surprises = len(failed - known) + len(passed & known)
        return Result(len(passed - known), surprises + (not finished), log)

    return suite


# The slowest come first, so that the cores finish together.
DEFAULT_SUITES = {
    "interpreted": conformance(["-Xint"]),
    "compile-early": conformance(["-XX:+CompileEarly"]),
    "stress-gc": conformance(["-XX:+StressGC", "-XX:+VerifyHeap"], STRESS_GC_CASES),
    "conformance": conformance(),
    "stress-deopt": conformance(["-XX:+StressDeoptimization"], STRESS_DEOPTIMIZATION_CASES),
    "unit": unit,
    "cli": cli,
}
SUITES = {"apps": apps(), "apps-short": apps("--kind=short"), **DEFAULT_SUITES}


def run_suite(name: str, build: Path, java: Path) -> tuple[Result, str]:
    start = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="ibrik-test-") as cache:
        result = SUITES[name](Runner(build, java, cache))
    verdict = f"{result.failed} FAILED" if result.failed else "ok"
    total = result.passed + result.failed
    return result, f"{name:14} {total:4} tests {time.monotonic() - start:5.0f} s  {verdict}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev test", description=__doc__)
    parser.add_argument(
        "suites",
        nargs="*",
        default=["default"],
        help=f"any of: {' '.join(SUITES)}; or default, which is all but the apps",
    )
    parser.add_argument("--build", type=Path, required=True, help="the build directory")
    parser.add_argument("--java", required=True, metavar="PATH", help="the VM to test")
    options = parser.parse_intermixed_args()
    if unknown := set(options.suites) - {"default", *SUITES}:
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    if not (java := shutil.which(options.java)):
        parser.error(f"{options.java} is not an executable")
    wanted = {*options.suites, *(DEFAULT_SUITES if "default" in options.suites else ())}

    passed = failed = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        names = [name for name in SUITES if name in wanted]
        running = [pool.submit(run_suite, n, options.build, Path(java).absolute()) for n in names]
        for finished in as_completed(running):
            result, summary = finished.result()
            print(f"{result.log}{summary}" if result.failed else summary, flush=True)
            passed += result.passed
            failed += result.failed
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
