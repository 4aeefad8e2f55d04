"""What the command-line tests share. IBRIK names the VM under test, and JAVA_HOME its JDK."""

from __future__ import annotations

import atexit
import functools
import os
import re
import resource
import shutil
import subprocess
import tempfile
import unittest
import zipfile
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
IBRIK = Path(os.environ.get("IBRIK", ROOT / "build" / "bin" / "ibrik")).absolute()
JDK = Path(os.environ["JAVA_HOME"]).resolve()
HOTSPOT = JDK / "bin" / "java"
RELEASE = int(re.findall(r'^JAVA_VERSION="(\d+)', (JDK / "release").read_text(), re.MULTILINE)[0])
PATIENCE = 300  # Seconds after which a run is taken to hang.

Outcome = subprocess.CompletedProcess[str]
Variables = Mapping[str, str | Path | None]  # None unsets one.

# One test makes the VM fault on purpose.
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@functools.cache
def shared_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="ibrik-cli-"))
    atexit.register(shutil.rmtree, folder)
    return folder


def environment(changes: Variables) -> dict[str, str]:
    """What a VM is given: nothing of the developer's own settings."""
    variables: Variables = {
        "PATH": os.defpath,
        "LC_ALL": "C.UTF-8",
        "JAVA_HOME": JDK,
        "IBRIK_CACHE_DIR": shared_folder() / "cache",
        **changes,
    }
    return {name: str(value) for name, value in variables.items() if value is not None}


def javac(*arguments: str | Path) -> None:
    """Runs HotSpot's, tuned for a short run."""
    tuning = ["-J-XX:+UseSerialGC", "-J-XX:TieredStopAtLevel=1"]
    subprocess.run([JDK / "bin" / "javac", *tuning, "-proc:none", *arguments], check=True)


@functools.cache
def compiled(name: str) -> Path:
    """The folder of classes made from NAME.java, which is beside this file."""
    folder = shared_folder() / f"{name}-classes"
    javac("-d", folder, Path(__file__).with_name(f"{name}.java"))
    return folder


def probe_class() -> bytes:
    return (compiled("Probe") / "Probe.class").read_bytes()


class VmTest(unittest.TestCase):
    """Each test runs in a fresh folder that holds Probe.class."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="ibrik-cli-")))
        self.add_classes("Probe")

    def add_classes(self, name: str) -> None:
        for file in compiled(name).iterdir():
            shutil.copy(file, self.folder)

    def write(self, name: str, content: bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def write_jar(self, name: str, manifest: str = "Main-Class: Probe\n") -> Path:
        path = self.write(name, b"")
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as jar:
            jar.writestr("META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\n{manifest}")
            jar.writestr("Probe.class", probe_class())
        return path

    def java(self, *arguments: str | Path, vm: Path = IBRIK, env: Variables = {}) -> Outcome:
        return subprocess.run(
            [vm, *arguments],
            cwd=self.folder,
            env=environment(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE,
        )

    def assert_prints(self, outcome: Outcome, line: str | Path) -> None:
        self.assertEqual((outcome.returncode, outcome.stdout), (0, f"{line}\n"), outcome.stderr)

    def assert_agree(self, ours: Outcome, stock: Outcome) -> None:
        """Of standard error only two lines count: an error and its cause."""
        self.assertEqual(
            (ours.returncode, ours.stdout, ours.stderr.splitlines()[:2]),
            (stock.returncode, stock.stdout, stock.stderr.splitlines()[:2]),
        )

    def assert_refused(self, arguments: list[str], *causes: str) -> Outcome:
        """The VM fails with HotSpot's exit code, and its message names each of the causes."""
        outcome = self.java(*arguments)
        message = outcome.stdout + outcome.stderr
        self.assertNotEqual(outcome.returncode, 0, message)
        self.assertEqual(outcome.returncode, self.java(*arguments, vm=HOTSPOT).returncode, message)
        for cause in causes:
            self.assertIn(cause, message)
        return outcome
