"""What the tests of the boot snapshot share."""

from __future__ import annotations

import subprocess
from pathlib import Path
from typing import Any

from support import IBRIK, Outcome, Variables, VmTest, compiled, environment

LOG = "[info][cache] "


def surroundings_class() -> bytes:
    return (compiled("Surroundings") / "Surroundings.class").read_bytes()


class SnapshotTest(VmTest):
    """Each test has a cache of its own, which does not exist at first."""

    def setUp(self) -> None:
        super().setUp()
        self.cache = self.folder / "cache"
        self.add_classes("Surroundings")

    def java(self, *arguments: str | Path, vm: Path = IBRIK, env: Variables = {}) -> Outcome:
        return super().java(*arguments, vm=vm, env={"IBRIK_CACHE_DIR": self.cache, **env})

    def spawn(self, *arguments: str | Path, **settings: Any) -> subprocess.Popen[bytes]:
        """For a test that needs more say over the process than `java` gives."""
        env = environment({"IBRIK_CACHE_DIR": self.cache})
        settings = {"cwd": self.folder, "stdout": subprocess.PIPE, **settings}
        process = subprocess.Popen([IBRIK, *arguments], env=env, **settings)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def log(self, *options: str, vm: Path = IBRIK, env: Variables = {}) -> str:
        """Runs a program, checks that it worked, and returns what the cache said."""
        outcome = self.java("-Xlog:cache", *options, "Probe", "arguments", vm=vm, env=env)
        lines = outcome.stdout.splitlines()
        printed = [line for line in lines if not line.startswith(LOG)]
        self.assertEqual((outcome.returncode, printed, outcome.stderr), (0, ["arguments"], ""))
        return "\n".join(line.removeprefix(LOG) for line in lines if line.startswith(LOG))

    def assert_makes(self, log: str) -> None:
        self.assertRegex(log, r"(?ms)^made (\S+) .*^using \1\Z")

    def assert_reuses(self, log: str) -> None:
        self.assertRegex(log, r"\Ausing \S+\Z")

    def assert_cold(self, log: str, reason: str) -> None:
        self.assertRegex(log, rf"(?m)^booting cold: .*{reason}")

    def snapshots(self) -> list[Path]:
        return [file for file in self.cache.glob("ibrik-boot-*") if not file.suffix]

    def make_snapshot(self) -> Path:
        self.assert_makes(self.log())
        [snapshot] = self.snapshots()
        return snapshot
