"""Run libFuzzer on one of Ibrik's parsers, or briefly on each of them."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import seeds

MEMORY_FILES = Path("/dev/shm")
QUICK_SEEDS = 400


@dataclass(frozen=True)
class Target:
    seeds: Callable[[Path], Iterator[bytes]]
    longest_input: int
    quick_runs: int


TARGETS = {
    "class": Target(seeds.classes, 4096, 10_000),
    "inspect": Target(seeds.classes, 4096, 1_000),
    "descriptor": Target(seeds.descriptors, 600, 20_000),
    "jimage": Target(seeds.module_images, 2048, 10_000),
    "jar": Target(seeds.jars, 2048, 10_000),
    "cache": Target(seeds.scripts, 600, 500),
    "options": Target(seeds.options, 600, 3_000),
}


def fuzz(build: Path, name: str, seconds: int | None) -> bool:
    """Without a time, the run is short and seeded, and does without the kept corpus."""
    target, kept = TARGETS[name], build / "fuzz" / name
    (kept / "corpus").mkdir(parents=True, exist_ok=True)
    in_memory = MEMORY_FILES if os.access(MEMORY_FILES, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="ibrik-fuzz-", dir=in_memory) as scratch:
        inputs = list(target.seeds(Path(os.environ["JAVA_HOME"])))
        (first := Path(scratch, "seeds")).mkdir()
        for number, data in enumerate(inputs if seconds else inputs[:QUICK_SEEDS]):
            (first / str(number)).write_bytes(data)

        command = [f"{kept}_fuzzer", f"-max_len={target.longest_input}", "-close_fd_mask=3"]
        command += [f"-artifact_prefix={kept}/", "-timeout=300", "-len_control=0"]
        if seconds:
            command += [f"-max_total_time={seconds}", f"{kept}/corpus", str(first)]
        else:
            command += ["-seed=1", f"-runs={target.quick_runs}", "-reload=0", str(first)]
        # The runtime of clang 14 can collide with mappings that a newer kernel has randomized.
        fixed = ["setarch", "-R"] if can_fix_addresses() else []
        log = None if seconds else subprocess.PIPE
        # The search for leaks needs ptrace, which some containers forbid.
        variables = os.environ | ({} if seconds else {"ASAN_OPTIONS": "detect_leaks=0"})
        outcome = subprocess.run(
            [*fixed, *command], cwd=scratch, env=variables, stderr=log, errors="replace"
        )
    if not seconds:
        print(outcome.stderr if outcome.returncode else summary(name, outcome.stderr), flush=True)
    return outcome.returncode == 0


def can_fix_addresses() -> bool:
    return subprocess.run("setarch -R true", shell=True, capture_output=True).returncode == 0


def summary(name: str, log: str) -> str:
    [(runs, edges)] = re.findall(r"^#(\d+)\s+DONE\s+cov: (\d+)", log, re.MULTILINE)
    return f"ok {name:11} {runs:>6} inputs {edges:>5} edges"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("target", nargs="?", choices=TARGETS, help="default: each, briefly")
    parser.add_argument("seconds", nargs="?", type=int, default=60, help="default: 60")
    parser.add_argument("--build", type=Path, required=True, help="the build directory")
    options = parser.parse_args()
    if options.target:
        return int(not fuzz(options.build, options.target, options.seconds))
    return int(not all([fuzz(options.build, name, None) for name in TARGETS]))


if __name__ == "__main__":
    sys.exit(main())
