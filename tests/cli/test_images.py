"""A runtime that jlink has made serves as the JDK, however its classes are compressed."""

import os
import subprocess
import unittest
from pathlib import Path

from support import JDK, VmTest

NONE, STRING_SHARING, ZIP = "0", "1", "2"


def can_link() -> bool:
    """From release 24 a JDK may come without jmods, and then only some can link themselves."""
    if (JDK / "jmods").is_dir():
        return True
    return b"run-time image enabled" in subprocess.check_output([JDK / "bin" / "jlink", "--help"])


@unittest.skipUnless(can_link(), "this JDK's jlink has no modules to link")
class LinkedImages(VmTest):
    def link(self, compression: str) -> Path:
        image = self.folder / "image"
        options = ["-J-XX:TieredStopAtLevel=1", "--add-modules=jdk.zipfs", "--no-header-files"]
        subprocess.run(
            [JDK / "bin" / "jlink", *options, f"--compress={compression}", f"--output={image}"],
            check=True,
            capture_output=True,
        )
        return image

    def assert_runs_on(self, image: Path) -> None:
        """Boot classes are read by the VM, and those of jdk.zipfs by the class library."""
        jar = self.write_jar("probe.jar")
        for _ in ("cold", "from the cache"):
            env = {"JAVA_HOME": image}
            self.assert_prints(self.java("-jar", jar, "jdk", env=env), image)
            self.assert_prints(self.java("Probe", "unzip", jar, env=env), "META-INF Probe.class")

    def test_plain(self) -> None:
        self.assert_runs_on(self.link(NONE))

    def test_string_sharing(self) -> None:
        self.assert_runs_on(self.link(STRING_SHARING))

    def test_zip_and_then_damaged(self) -> None:
        image = self.link(ZIP)
        self.assert_runs_on(image)

        modules = image / "lib" / "modules"
        os.truncate(modules, modules.stat().st_size // 8)
        outcome = self.java("Probe", "arguments", env={"JAVA_HOME": image})
        self.assertEqual(outcome.returncode, 1, outcome.stderr)
        self.assertIn(str(modules), outcome.stdout + outcome.stderr)
