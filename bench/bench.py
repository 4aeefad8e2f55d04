"""Measure Ibrik beside the JDK's own HotSpot. Ratios are Ibrik / HotSpot, so lower is better."""

from __future__ import annotations

import argparse
import functools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
OUTPUT = ROOT / "build" / "bench"
APPS = ROOT / "tests" / "apps" / "apps"
APP_PASSED = re.compile(r"^\S+ +ok +([\d.]+) s", re.MULTILINE)
WIDTH_ITEM = re.compile(r"^final class (\w+) extends", re.MULTILINE)
PAUSE = re.compile(r"Pause .* ([\d.]+)ms$", re.MULTILINE)
KERNEL_TIMEOUT = 120
CHURN_TIMEOUT = 600
HELLO_RUNS = 40
VIRTUAL_THREADS = 1_000_000

Command = Sequence[str | Path]
Figure = Callable[[list[float]], float]


class Failure(Exception):
    """A measurement could not be taken, or the program gave the wrong result."""


@dataclass(frozen=True)
class Setup:
    ibrik: Path
    jdk: Path
    names: list[str]

    @property
    def hotspot(self) -> Path:
        return self.jdk / "bin" / "java"


@dataclass(frozen=True)
class Measurement:
    """One figure, taken by calling `take` with a VM: HotSpot first, then Ibrik."""

    name: str
    unit: str
    take: Callable[[Path], float]


@dataclass(frozen=True)
class Row:
    title: str
    measurements: Callable[[Setup], Iterator[Measurement]]
    has_mean: bool = True
    release: str = ""  # of the JDK, if the row needs a certain one


def output_of(command: Command, timeout: float | None = None) -> str:
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"still running after {timeout} s") from None
    if done.returncode != 0:
        raise Failure(f"exit code {done.returncode}: {(done.stdout + done.stderr).strip()[:400]}")
    return done.stdout


def build_jar(jdk: Path, name: str, main_class: str, sources: Sequence[Path]) -> Path:
    """Classes are for the oldest release, unless the sources say that they need a newer one."""
    jar = OUTPUT / name
    is_modern = any(source.read_text().startswith("// release:") for source in sources)
    target = [] if is_modern else ["--release", "17"]
    if not jar.exists() or any(s.stat().st_mtime > jar.stat().st_mtime for s in sources):
        OUTPUT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as classes:
            output_of([jdk / "bin" / "javac", *target, "-d", classes, *sources])
            output_of([jdk / "bin" / "jar", "cfe", jar, main_class, "-C", classes, "."])
    return jar


def chosen(setup: Setup, available: Sequence[str]) -> Sequence[str]:
    if unknown := set(setup.names) - set(available):
        raise Failure(f"no {', '.join(sorted(unknown))} here; there are: {', '.join(available)}")
    return setup.names or available


def kernel(name: str, arguments: Command) -> Measurement:
    checksums: list[str] = []

    def take(vm: Path) -> float:
        _, nanoseconds, checksum = output_of([vm, *arguments], KERNEL_TIMEOUT).split()[-3:]
        checksums.append(checksum)
        if checksum != checksums[0]:
            raise Failure(f"checksum {checksum}, but HotSpot's is {checksums[0]}")
        return int(nanoseconds) / 1e6

    return Measurement(name, "ms", take)


def kernels(
    setup: Setup, flags: Command = (), scale: Command = (), folder: str = "kernels"
) -> Iterator[Measurement]:
    sources = sorted(BENCH.glob(f"{folder}/*.java"))
    jar = build_jar(setup.jdk, f"{folder}.jar", "Harness", [*BENCH.glob("*.java"), *sources])
    for name in chosen(setup, [source.stem for source in sources]):
        yield kernel(name, [*flags, "-jar", jar, name, *scale])


def reflection(setup: Setup) -> Iterator[Measurement]:
    return kernels(setup, folder="reflection")


def foreign(setup: Setup) -> Iterator[Measurement]:
    return kernels(setup, folder="foreign")


def width(setup: Setup) -> Iterator[Measurement]:
    sources = sorted(BENCH.glob("width/*.java"))
    jar = build_jar(setup.jdk, "width.jar", "Harness", [*BENCH.glob("*.java"), *sources])
    items = [item for source in sources for item in WIDTH_ITEM.findall(source.read_text())]
    for name in (f"{item}/{size}" for item in chosen(setup, items) for size in ("small", "large")):
        yield kernel(name, ["-jar", jar, name, "4", "1"])


def app(setup: Setup, name: str, flags: str) -> Measurement:
    def take(vm: Path) -> float:
        options = [f"--java={vm}", f"--jdk={setup.jdk}", f"--flags={flags}"]
        report = output_of([sys.executable, APPS, "check", *options, name])
        if not (passed := APP_PASSED.search(report)):
            raise Failure(report)
        return float(passed[1])

    return Measurement(name, "s", take)


def interpreted_apps(setup: Setup) -> Iterator[Measurement]:
    return (app(setup, name, "-Xint") for name in setup.names or ("javac-one", "clojure"))


def apps_of_kind(kind: str) -> list[str]:
    descriptions = sorted(APPS.parent.glob("*/app.toml"))
    return [path.parent.name for path in descriptions if f'kind = "{kind}"' in path.read_text()]


def long_apps(setup: Setup) -> Iterator[Measurement]:
    return (app(setup, name, "") for name in chosen(setup, apps_of_kind("long")))


def tuned_options(setup: Setup, jar: Path) -> Command:
    """HotSpot at its best for a short run, with an archive that is trained on the jar."""
    archive = OUTPUT / f"{jar.stem}.archive"
    options = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xlog:disable"]
    has_aot = " AOTCacheOutput " in output_of([setup.hotspot, "-XX:+PrintFlagsFinal", "-version"])
    save, use = (
        ("AOTCacheOutput", "AOTCache") if has_aot else ("ArchiveClassesAtExit", "SharedArchiveFile")
    )
    output_of([setup.hotspot, *options, f"-XX:{save}={archive}", "-jar", jar])
    return [*options, f"-XX:{use}={archive}"]


def small_program(setup: Setup, name: str) -> Iterator[Measurement]:
    jar = build_jar(setup.jdk, f"{name.lower()}.jar", name, [ROOT / "examples" / f"{name}.java"])
    expected = output_of([setup.hotspot, "-jar", jar])
    options = {setup.ibrik: [], setup.hotspot: tuned_options(setup, jar)}

    def milliseconds(vm: Path) -> float:
        command = [str(word) for word in (vm, *options[vm], "-jar", jar)]
        if (printed := output_of(command, KERNEL_TIMEOUT)) != expected:
            raise Failure(f"printed {printed!r}")
        return statistics.median(spawn_time(command) for _ in range(HELLO_RUNS))

    def mebibytes(vm: Path) -> float:
        # A child inherits its parent's peak RSS, so the parent must be smaller than Python.
        command: Command = ["/usr/bin/time", "-o", "/dev/stdout", "-f", "%M", vm, *options[vm]]
        peaks = (int(output_of([*command, "-jar", jar]).split()[-1]) for _ in range(5))
        return statistics.median(peaks) / 1024

    yield Measurement("time", "ms", milliseconds)
    yield Measurement("peak RSS", "MiB", mebibytes)


def short_apps(setup: Setup) -> Iterator[Measurement]:
    def figure(name: str, metric: str, vm: Path) -> float:
        return medians(name)["warm" if vm == setup.ibrik else "tuned"][metric]

    @functools.cache
    def medians(name: str) -> dict[str, dict[str, float]]:
        with tempfile.NamedTemporaryFile() as report:
            options = [f"--java={setup.ibrik}", f"--jdk={setup.jdk}", f"--json={report.name}"]
            output_of([sys.executable, APPS, "time", "--runs=3", *options, name])
            return dict(json.load(report)["apps"][name]["medians"])

    for name in chosen(setup, apps_of_kind("short")):
        yield Measurement(name, "s", functools.partial(figure, name, "wall_s"))


def virtual_threads(setup: Setup) -> Iterator[Measurement]:
    jar = build_jar(setup.jdk, "parking.jar", "Parking", [BENCH / "threads" / "Parking.java"])

    @functools.cache
    def usage(vm: Path) -> tuple[float, float, float]:
        command: Command = ["/usr/bin/time", "-o", "/dev/stdout", "-f", "%e %U %S %M", vm]
        total, elapsed, user, system, peak = output_of(
            [*command, "-jar", jar], KERNEL_TIMEOUT
        ).split()
        if int(total) != sum(range(VIRTUAL_THREADS)):
            raise Failure(f"printed {total}")
        return float(elapsed), float(user) + float(system), int(peak) / 1024

    yield Measurement("time", "s", lambda vm: usage(vm)[0])
    yield Measurement("processor time", "s", lambda vm: usage(vm)[1])
    yield Measurement("peak RSS", "MiB", lambda vm: usage(vm)[2])


def churn(setup: Setup, name: str, arguments: Command, figure: Figure) -> Measurement:
    """`figure` is taken of the pauses that come once the live data is built."""
    jar = build_jar(setup.jdk, "churn.jar", "Churn", [BENCH / "memory" / "Churn.java"])
    checksums: set[str] = set()

    def take(vm: Path) -> float:
        flags = ["-XX:+UseParallelGC"] if vm == setup.hotspot else []
        log = output_of([vm, *flags, "-Xlog:gc", "-cp", jar, *arguments], CHURN_TIMEOUT)
        log = log.partition("built\n")[2]
        checksums.update(re.findall(r"^checksum (\S+)$", log, re.MULTILINE))
        if len(checksums) != 1:
            raise Failure(f"checksums {sorted(checksums)}")
        return figure([float(pause) for pause in PAUSE.findall(log)])

    return Measurement(name, "ms", take)


def pauses(setup: Setup) -> Iterator[Measurement]:
    yield churn(setup, "longest pause", ["Churn", "1024", "0"], max)


def young_pauses(setup: Setup) -> Iterator[Measurement]:
    """Eden is fixed, so each pause has as much to copy. Headers are as small on both VMs."""
    for live in chosen(setup, ["100", "1024", "10240"]):
        heap = int(live) + 512
        flags = ["-Xmn16m", f"-Xms{heap}m", f"-Xmx{heap}m", "-XX:+UseCompactObjectHeaders"]
        for threads in ("10", "1000"):
            arguments = [*flags, "Churn", live, threads, "300"]
            yield churn(setup, f"{live} MB, {threads} threads", arguments, statistics.median)


def spawn_time(command: list[str]) -> float:
    """Milliseconds from start to exit, without the overhead of the subprocess module."""
    environment = dict(os.environ)
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, status = os.waitpid(
        os.posix_spawn(command[0], command, environment, file_actions=silence), 0
    )
    elapsed = time.perf_counter() - start
    if status != 0:
        raise Failure(f"exit code {os.waitstatus_to_exitcode(status)}")
    return elapsed * 1000


ROWS = {
    "kernels-int": Row("-Xint on both, kernels", lambda s: kernels(s, ["-Xint"], ["3", "0.6"])),
    "apps-int": Row("-Xint on both, apps", interpreted_apps, has_mean=False),
    "kernels": Row("Defaults, kernels in steady state", kernels),
    "apps-long": Row("Defaults, long apps", long_apps),
    "apps-short": Row("Warm and tuned, short apps", short_apps),
    "hello": Row("Warm and tuned, Hello World", lambda s: small_program(s, "Hello"), False),
    "summary": Row("Warm and tuned, ten lines", lambda s: small_program(s, "Summary"), False),
    "reflection": Row("JDK 25, reflection", reflection, has_mean=False, release="25"),
    "foreign": Row("JDK 25, calls to and from C", foreign, has_mean=False, release="25"),
    "width": Row("JDK 25, the width list", width, release="25"),
    "pauses": Row("JDK 25, pauses with 1 GB live", pauses, has_mean=False, release="25"),
    "young": Row("JDK 25, young pauses", young_pauses, has_mean=False, release="25"),
    "threads": Row("JDK 25, virtual threads", virtual_threads, has_mean=False, release="25"),
}


def run_row(row: Row, setup: Setup) -> tuple[str, bool]:
    """Print a row's measurements; return its summary, and whether all of them were taken."""
    print(f"\n{row.title:36}{'HotSpot':>10}{'Ibrik':>10}{'ratio':>12}", flush=True)
    os.environ["JAVA_HOME"] = str(setup.jdk)
    measurements = list(row.measurements(setup))
    ratios: dict[str, float] = {}
    for measurement in measurements:
        name, unit = measurement.name, measurement.unit
        try:
            hotspot = measurement.take(setup.hotspot)
            ibrik = measurement.take(setup.ibrik)
            ratios[name] = ibrik / hotspot
            print(
                f"  {name:34}{hotspot:10.2f}{ibrik:10.2f} {unit:4}{ratios[name]:7.2f}", flush=True
            )
        except Failure as failure:
            print(f"  {name:34}FAILED {failure}", flush=True)
    if row.has_mean and ratios:
        summary = f"{statistics.geometric_mean(ratios.values()):.2f} geometric mean"
    else:
        summary = ", ".join(f"{ratio:.2f} {name}" for name, ratio in ratios.items())
    return f"{summary} ({len(ratios)} of {len(measurements)})", len(ratios) == len(measurements)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("row", nargs="?", choices=ROWS, help="default: every row")
    parser.add_argument("names", nargs="*", help="only these kernels or apps of the row")
    parser.add_argument("--java", required=True, metavar="PATH", help="the VM to measure")
    parser.add_argument(
        "--jdk", action="append", default=[], metavar="N=HOME", help="for the rows of release N"
    )
    options = parser.parse_intermixed_args()
    if not (java := shutil.which(options.java)):
        parser.error(f"{options.java} is not an executable")
    ibrik = Path(java).absolute()
    if not os.environ.get("JAVA_HOME"):
        parser.error("JAVA_HOME must name the JDK to compare with")
    jdks = {"": os.environ["JAVA_HOME"], **dict(pair.split("=", 1) for pair in options.jdk)}

    def measure(row: Row) -> tuple[str, bool]:
        if not (jdk := jdks.get(row.release)):
            return f"needs JDK {row.release}, which ./dev jdks install gets", False
        return run_row(row, Setup(ibrik, Path(jdk).resolve(), options.names))

    rows = [ROWS[options.row]] if options.row else list(ROWS.values())
    with tempfile.TemporaryDirectory(prefix="ibrik-bench-") as cache:
        os.environ["IBRIK_CACHE_DIR"] = cache
        try:
            results = [measure(row) for row in rows]
        except Failure as failure:
            sys.exit(f"bench: {failure}")
    print("\nIbrik / HotSpot")
    for row, (summary, _) in zip(rows, results):
        print(f"  {row.title:36}{summary}")
    return 0 if all(complete for _, complete in results) else 1


if __name__ == "__main__":
    sys.exit(main())
