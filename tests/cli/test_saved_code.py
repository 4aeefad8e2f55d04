"""Compiled code is reused by later runs, and never when something that it rests on has changed."""

import functools
import os
import shutil
import struct
import unittest
from pathlib import Path

from snapshot_support import LOG, SnapshotTest
from support import IBRIK, RELEASE, Outcome, Variables, compiled


class SavedCodeTest(SnapshotTest):
    """Compiling early makes each run wait for the compiler, and so save the same."""

    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(compiled("Recurring"), self.folder, dirs_exist_ok=True)
        self.said = ""

    def run_case(self, case: str, *options: str, env: Variables = {}) -> str:
        outcome = self.java(
            "-XX:+CompileEarly", "-Xlog:cache", *options, "Recurring", *case.split(), env=env
        )
        self.assertEqual((outcome.returncode, outcome.stderr), (0, ""))
        lines = outcome.stdout.splitlines()
        self.said = "\n".join(line for line in lines if "code of Recurring" in line)
        return "\n".join(line for line in lines if not line.startswith(LOG))

    def assert_saves(self, case: str, method: str, result: str, *options: str) -> None:
        self.assertEqual(self.run_case(case, *options), result)
        self.assertNotIn("reused", self.said)
        self.assertEqual(self.run_case(case, *options), result)
        self.assertIn(f"{method}: reused", self.said)

    def assert_rejected(self, method: str, reason: str) -> None:
        self.assertIn(f"{method}: not reused, as {reason}", self.said)

    def sections(self) -> list[Path]:
        return [file for file in self.cache.glob("ibrik-app-*-code-*") if not file.suffix]


class Mounts(SavedCodeTest):
    def on_strict_mount(self, *command: str | Path) -> Outcome:
        script = 'mount --bind cache cache && mount -o remount,bind,ro,noexec cache && exec "$@"'
        shell = ["--map-root-user", "--mount", "sh", "-c", script, "sh"]
        return self.java(*shell, *command, vm=Path("unshare"))

    def test_read_only_and_noexec(self) -> None:
        self.assert_saves("inlined", ".inlined", "4660")
        if self.on_strict_mount("true").returncode != 0:
            self.skipTest("this user cannot have mounts of their own")
        outcome = self.on_strict_mount(
            IBRIK, "-XX:+CompileEarly", "-Xshare:on", "-Xlog:cache", "Recurring", "inlined"
        )
        self.assertEqual((outcome.returncode, outcome.stderr), (0, ""))
        self.assertIn("code of Recurring.inlined: reused", outcome.stdout)
        self.assertIn("4660", outcome.stdout.splitlines())


class Changes(SavedCodeTest):
    def test_inlined_class_of_the_same_size_and_time(self) -> None:
        self.assert_saves("inlined", ".inlined", "4660")
        leaf = self.folder / "Recurring$Leaf.class"
        status = leaf.stat()
        leaf.write_bytes(leaf.read_bytes().replace(b"\x11\x12\x34", b"\x11\x12\x35"))
        os.utime(leaf, ns=(status.st_atime_ns, status.st_mtime_ns))
        self.assertEqual(self.run_case("inlined"), "4661")
        self.assert_rejected(".inlined", "a class has changed")
        self.assertIn(".sum: ", self.said)

    def test_static_finals(self) -> None:
        for case, before, after, reason in (
            ("flag", "1", "2", "a constant has another value"),
            ("object", "3", "4", "a class has changed"),
            ("same", "1", "2", "two constants are now one"),
            ("handle", "1", "2", "a call has another target"),
        ):
            with self.subTest(case):
                for section in self.sections():
                    section.unlink()
                self.assert_saves(case, f".{case}", before)
                self.assertEqual(self.run_case(case, "-Dflag=true"), after)
                self.assert_rejected(f".{case}", reason)

    def test_subclass_that_comes_first(self) -> None:
        self.assert_saves("subclass never", ".sidesOf", "3 3")
        self.assertEqual(self.run_case("subclass early"), "4 4")
        self.assert_rejected(".sidesOf", "a method is overridden")

    def test_subclass_that_comes_afterwards(self) -> None:
        self.assert_saves("subclass never", ".sidesOf", "3 3")
        self.assertEqual(self.run_case("subclass late"), "3 4")
        self.assertIn(".sidesOf: reused", self.said)

    def test_class_is_initialized_when_the_program_says(self) -> None:
        self.assert_saves("lazy true", ".lazyValue", "initialized 7 7")
        self.assertEqual(self.run_case("lazy false"), "0 initialized 7")
        self.assert_rejected(".lazyValue", "a class is not loaded")

    def test_loader_arrangement(self) -> None:
        self.assertEqual(self.run_case("loaders shared"), "51 102 102")
        self.assertEqual(self.run_case("loaders apart"), "51 51 0")
        self.assertEqual(self.said.count("Left.getAsInt: reused"), 2)
        self.assertEqual(self.run_case("loaders shared"), "51 102 102")

    @unittest.skipIf(RELEASE > 17, "it needs a security manager")
    def test_security_manager_is_asked_when_the_program_says(self) -> None:
        shutil.copytree(compiled("Guarded"), self.folder, dirs_exist_ok=True)
        for arguments, asked in ((["use"], "true"), ([], "false")):
            outcome = self.java("-XX:+CompileEarly", "Guarded", *arguments)
            self.assertEqual(outcome.stdout, f"0 {asked}\n", outcome.stderr)

    def test_processor_with_other_features(self) -> None:
        self.assert_saves("inlined", ".inlined", "4660")
        plainer: Variables = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX,-BMI2,-SSE4_1"}
        self.assertEqual(self.run_case("inlined", env=plainer), "4660")
        self.assertNotIn("reused", self.said)


class Files(SavedCodeTest):
    def test_holds_no_property_value(self) -> None:
        number, box, text = 0x5EC2E7AB, 0x1DEA5EED, "open-sesame"
        text_hash = functools.reduce(lambda sum, c: (31 * sum + ord(c)) % 2**32, text, 0)
        options = (f"-Dnumber={number}", f"-Dbox={box}", f"-Dtext={text}")
        self.assert_saves("secret", ".secret", str(number), *options)
        [section] = self.sections()
        for secret in (*(struct.pack("<I", n) for n in (number, box, text_hash)), text.encode()):
            self.assertNotIn(secret, section.read_bytes())
        self.assertEqual(self.run_case("secret", "-Dnumber=5"), "5")
        self.assertIn(".secret: reused", self.said)

    def test_damaged_section_is_made_anew(self) -> None:
        self.run_case("inlined")
        [section] = self.sections()
        content = bytearray(section.read_bytes())
        content[len(content) // 2] ^= 1
        section.write_bytes(content)
        self.assert_saves("inlined", ".inlined", "4660")

    def test_sharing_off_reuses_nothing(self) -> None:
        self.run_case("inlined")
        self.assertEqual(self.run_case("inlined", "-Xshare:off"), "4660")
        self.assertEqual(self.said, "")


if __name__ == "__main__":
    unittest.main()
