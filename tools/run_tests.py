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
PATIENCE = 300  # Seconds after which a case is taken to hang.

# Cases that do varied work yet allocate little enough to survive constant collection.
STRESS_GC_CASES = (
    "loading",
    "execution/Dispatch",
    "execution/DynamicLinkage",
    "execution/Exceptions",
    "execution/Handles",
    "execution/Reflection",
    "execution/StackWalking",
    "modern/Continuations",
    "modern/ForeignFunctions",
    "modern/ForeignThreads",
    "modern/VirtualFrames",
    "modern/VirtualMonitors",
    "modern/VirtualTraces",
    "threads/Interrupts",
    "platform/ProxiesAndSerialization",
)
STRESS_DEOPTIMIZATION_CASES = ("jit", "execution", "threads/Monitors")
# These need no foreign linker, which a build without the compiler lacks.
CORE_CASES = ("agents", "execution", "jit", "loading", "memory", "threads", "verify")

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Result:
    passed: int
    failed: int
    log: str


@dataclass
class Runner:
    """Runs one suite on one JDK, with a cache directory of its own."""

    build: Path
    java: Path
    jdk: str
    cache: str
    processor_seconds: float = 0

    def run(self, command: Command) -> tuple[int, str]:
        variables = {"IBRIK_CACHE_DIR": self.cache, "IBRIK": str(self.java), "JAVA_HOME": self.jdk}
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            process = subprocess.Popen(
                command,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            self.processor_seconds += usage.ru_utime + usage.ru_stime
            log.seek(0)
            return process.returncode, log.read()

    def count(self, command: Command, passed: str, failed: str) -> Result:
        """Count the lines of each kind. A command that fails or tests nothing is a failure too."""
        status, log = self.run(command)
        passes, failures = (len(re.findall(line, log, re.MULTILINE)) for line in (passed, failed))
        return Result(passes, failures or int(status != 0 or passes == 0), log)


Test = Callable[[Runner], Result]


def unit(runner: Runner) -> Result:
    status, log = runner.run(["ninja", "-C", runner.build, "unit-tests"])
    if status != 0:
        return Result(0, 1, log)
    ctest: Command = ["ctest", "--test-dir", runner.build, "--verbose"]
    return runner.count(ctest, r"\[ +OK \]", r"Test +#\d+: .*\*\*\*")


def python(folder: str, files: str = "test*.py") -> Test:
    def suite(runner: Runner) -> Result:
        unittest = [sys.executable, "-m", "unittest", "discover", "-v", "-p", files]
        command: Command = ["env", f"PYTHONPATH={TESTS / 'cli'}", *unittest, "-s", TESTS / folder]
        return runner.count(command, r"(\.\.\.|,) ok$", r"^(FAIL|ERROR): ")

    return suite


def conformance(*flags: str, cases: Sequence[str] = (), runs: int = 1) -> Test:
    def suite(runner: Runner) -> Result:
        options = [f"--java={runner.java}", f"--runs={runs}", f"--timeout={PATIENCE}"]
        options += [f"--flag={flag}" for flag in flags]
        command: Command = [sys.executable, TESTS / "conformance" / "conformance", *options, *cases]
        return runner.count(command, r"^ok ", r"^(FAIL|BROKEN) ")

    return suite


def generated(runner: Runner) -> Result:
    command: Command = [sys.executable, TESTS / "generated" / "generated", f"--java={runner.java}"]
    return runner.count(command, r"^ok ", r"^FAIL ")


def apps(kind: str, runs: int) -> Test:
    def suite(runner: Runner) -> Result:
        options = [f"--java={runner.java}", f"--kind={kind}", f"--runs={runs}"]
        command: Command = [sys.executable, TESTS / "apps" / "apps", "check", *options]
        return runner.count(command, r"^\S+ +ok ", r"^\S+ +FAILED ")

    return suite


@dataclass(frozen=True)
class Suite:
    run: Test
    releases: slice  # of those at hand, oldest first


EVERY, OLDEST, NEWEST = slice(None), slice(1), slice(-1, None)

# They start in this order. The corpus is first, as it saves HotSpot's output for the suites that
# reuse it. Then the slowest come first, so that the cores finish together.
DEFAULT_SUITES = {
    "conformance": Suite(conformance(runs=4), EVERY),
    "cli": Suite(python("cli"), EVERY),
    "interpreted": Suite(conformance("-Xint"), OLDEST),
    "compile-early": Suite(conformance("-XX:+CompileEarly"), NEWEST),
    "stress-gc": Suite(
        conformance("-XX:+StressGC", "-XX:+VerifyHeap", cases=STRESS_GC_CASES), NEWEST
    ),
    "stress-deopt": Suite(
        conformance("-XX:+StressDeoptimization", cases=STRESS_DEOPTIMIZATION_CASES), OLDEST
    ),
    "no-cache": Suite(conformance("-Xshare:off"), NEWEST),
    "generated": Suite(generated, OLDEST),
    "unit": Suite(unit, OLDEST),
}
APP_SUITES = {
    "apps-long": Suite(apps("long", runs=2), EVERY),
    "apps-short": Suite(apps("short", runs=3), EVERY),
}
INTEGRATION_SUITES = {
    "packages": Suite(python("integration", "test_packages.py"), OLDEST),
    "spark": Suite(python("integration", "test_spark.py"), OLDEST),
    "scripts": Suite(python("integration", "test_scripts.py"), EVERY),
    "zookeeper": Suite(python("integration", "test_zookeeper.py"), EVERY),
    "page": Suite(python("integration", "test_page.py"), OLDEST),
    "coverage": Suite(python("integration", "test_coverage.py"), EVERY),
}
GROUPS = {
    "default": DEFAULT_SUITES,
    "apps": APP_SUITES,
    "integration": INTEGRATION_SUITES,
    "endurance": {"soak": Suite(python("integration", "test_soak.py"), NEWEST)},
    "portable": {"core": Suite(conformance(cases=CORE_CASES), OLDEST)},
}
SUITES = {name: suite for group in GROUPS.values() for name, suite in group.items()}


def run_suite(name: str, release: str, options: argparse.Namespace) -> tuple[Result, str]:
    start = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="ibrik-test-") as cache:
        runner = Runner(options.build, options.java, options.jdks[release], cache)
        result = SUITES[name].run(runner)
    verdict = f"{result.failed} FAILED" if result.failed else "ok"
    times = f"{time.monotonic() - start:5.0f} s {runner.processor_seconds:5.0f} s of CPU"
    total = result.passed + result.failed
    return result, f"{name:14} JDK {release} {total:4} tests {times}  {verdict}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev test", description=__doc__)
    add = parser.add_argument
    names = "; ".join(f"{group}, or of it: {' '.join(suites)}" for group, suites in GROUPS.items())
    add("suites", nargs="*", default=["default"], help=names)
    add("--release", action="append", metavar="N", help="use only this release; repeatable")
    add("--every-release", action="store_true", help="fail unless every supported release is run")
    add("--build", type=Path, required=True, help="the build directory")
    add("--java", required=True, metavar="PATH", help="the VM to test")
    add("--jdk", action="append", required=True, metavar="N=HOME", help="no HOME if it is missing")
    options = parser.parse_intermixed_args()
    if unknown := set(options.suites) - {*GROUPS, *SUITES}:
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    if not (java := shutil.which(options.java)):
        parser.error(f"{options.java} is not an executable")
    options.java = Path(java).absolute()
    options.jdks = dict(pair.split("=", 1) for pair in options.jdk)
    installed = [release for release, home in options.jdks.items() if home]
    if missing := set(options.release or ()) - set(installed):
        parser.error(f"no JDK {', '.join(sorted(missing))} is at hand: see ./dev jdks")
    options.release = sorted(set(options.release or installed))
    return options


def main() -> int:
    options = parse_arguments()
    wanted = {name for word in options.suites for name in GROUPS.get(word, [word])}
    runs = [
        (name, release)
        for name, suite in SUITES.items()
        if name in wanted
        for release in options.release[suite.releases]
    ]

    passed = failed = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for finished in as_completed(pool.submit(run_suite, *run, options) for run in runs):
            result, summary = finished.result()
            print(f"{result.log}{summary}" if result.failed else summary, flush=True)
            passed += result.passed
            failed += result.failed

    ran = sorted({release for _, release in runs})
    print(f"ran on JDK {', '.join(ran)}")
    if left_out := [release for release in options.jdks if release not in ran]:
        hint = "" if all(options.jdks.values()) else " (./dev jdks install gets what is missing)"
        print(f"not on JDK {', '.join(left_out)}{hint}")
        failed += options.every_release
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
