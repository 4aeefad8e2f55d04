"""Saved classes are reused while they are right, and no program can tell that they are."""

from __future__ import annotations

import functools
import itertools
import os
import re
import shutil
import subprocess
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path

from snapshot_support import LOG, SnapshotTest
from support import HOTSPOT, JDK, Variables, shared_folder

PARTS = 40
RELATED = "extends Base"
CLASS_PATH = ("-cp", "tour.jar:first.jar:lib.jar", "Tour")
CUSTOM = ("-cp", "tour.jar", "Tour", "custom", "lib.jar")
Files = Mapping[str, bytes]


@functools.cache
def compiled(word: str, derived: str) -> Files:
    """Package p. Verifying User needs to know that Derived extends Base."""
    parts = [f"Part{i}" for i in range(PARTS)]
    say = "static { System.out.println(%s); } static void run() { }"
    bodies = {name: f"class {name} {{ {say % (name + '.class')} }}" for name in parts}
    bodies["Part20"] = "class Part20 { %s }" % (say % f'"{word}"')
    bodies["Base"], bodies["Derived"] = "class Base { }", f"class Derived {derived} {{ }}"
    if derived:
        bodies["User"] = "class User { static Base up(Derived d) { return d; } }"
        bodies["All"] = (
            "public class All { public static Class<?>[] run() { %s User.up(null);"
            " return new Class<?>[] { %s }; } }"
            % ("".join(f"{p}.run();" for p in parts), ",".join(f"{p}.class" for p in parts))
        )
    folder = shared_folder() / f"saved-{word}-{len(derived)}"
    folder.mkdir()
    for name, body in bodies.items():
        (folder / f"{name}.java").write_text(f"package p; {body}")
    sources = [*folder.glob("*.java"), Path(__file__).with_name("Tour.java")]
    subprocess.run([JDK / "bin" / "javac", "-d", folder, *sources], check=True)
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*.class")}


def library(word: str = "one") -> Files:
    return {name: data for name, data in compiled(word, RELATED).items() if name.startswith("p/")}


class SavedTest(SnapshotTest):
    def setUp(self) -> None:
        super().setUp()
        classes = compiled("one", RELATED)
        self.pack("tour.jar", {n: data for n, data in classes.items() if n.startswith("Tour")})
        self.pack("first.jar", {})
        self.pack("lib.jar", library())

    def pack(
        self, name: str, files: Files, manifest: str = "", method: int = zipfile.ZIP_DEFLATED
    ) -> Path:
        with zipfile.ZipFile(self.folder / name, "w", method) as jar:
            jar.writestr("META-INF/MANIFEST.MF", f"Implementation-Version: 7\n{manifest}")
            for entry, data in files.items():
                jar.writestr(entry, data)
        time.sleep(0.03)  # Until then, the file's times could hide another change.
        return self.folder / name

    def tour(self, arguments: tuple[str, ...] = CLASS_PATH, env: Variables = {}) -> tuple[str, str]:
        """Returns what the program printed, and what the cache said."""
        outcome = self.java("-Xlog:cache", *arguments, env=env)
        self.assertEqual((outcome.returncode, outcome.stderr), (0, ""), outcome.stdout)
        lines = outcome.stdout.splitlines(keepends=True)
        printed, log = ([s for s in lines if s.startswith(LOG) == kind] for kind in (False, True))
        return "".join(printed), "".join(log)

    def assert_right(self, arguments: tuple[str, ...] = CLASS_PATH, runs: int = 1) -> str:
        """Each run prints what HotSpot does. Returns what the cache said in the last."""
        expected = self.java(*arguments, vm=HOTSPOT).stdout
        for _ in range(runs):
            printed, log = self.tour(arguments)
            self.assertEqual(printed, expected)
        return log

    def assert_worked_out(self, log: str, parsed: int, verified: int) -> None:
        """The first few classes of a run are always parsed, and are not counted."""
        counts = re.findall(r"classes: (\d+) reused, (\d+) parsed, (\d+) verified", log)
        self.assertEqual(len(counts), 1, log)
        reused, *work = map(int, counts[0])
        self.assertEqual(work, [parsed, verified], log)
        self.assertGreater(reused, PARTS - 8)

    def warm_up(self, arguments: tuple[str, ...] = CLASS_PATH) -> None:
        self.assert_worked_out(self.assert_right(arguments, runs=2), 0, 0)

    def packs(self) -> list[Path]:
        return list(self.cache.glob("ibrik-app-*-classes"))


class Reuse(SavedTest):
    def test_second_run_parses_and_saves_nothing(self) -> None:
        self.assertRegex(self.assert_right(), r"saved \S+-classes")
        log = self.assert_right()
        self.assert_worked_out(log, 0, 0)
        self.assertNotRegex(log, r"saved \S+-classes")

    def test_custom_loader_is_asked_for_the_same_classes_in_the_same_order(self) -> None:
        cold, _ = self.tour(("-Xshare:off", *CUSTOM))
        self.assertIn("asked for p.Derived", cold)
        self.assertEqual(self.tour(CUSTOM)[0], cold)
        warm, log = self.tour(CUSTOM)
        self.assertEqual(warm, cold)
        self.assert_worked_out(log, 0, 0)

    def test_class_directory(self) -> None:
        arguments = ("-cp", "tour.jar:classes", "Tour")
        for name, data in library().items():
            self.write(f"classes/{name}", data)
        self.warm_up(arguments)
        self.write("classes/p/Part20.class", library("two")["p/Part20.class"])
        self.assert_worked_out(self.assert_right(arguments), 1, 1)

    def test_signed_jar_is_checked_by_each_run(self) -> None:
        store = ["-keystore", "keys", "-storepass", "password"]
        for tool, *arguments in (
            ["keytool", "-genkeypair", "-keyalg", "EC", "-alias", "a", "-dname", "CN=a", *store],
            ["jarsigner", *store, "lib.jar", "a"],
        ):
            command = [str(JDK / "bin" / tool), *arguments]
            subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        self.assert_right(runs=2)
        self.assertIn("true", self.tour()[0])
        with zipfile.ZipFile(self.folder / "lib.jar") as jar:
            entries = {name: jar.read(name) for name in jar.namelist()}
        with zipfile.ZipFile(self.folder / "lib.jar", "w", zipfile.ZIP_DEFLATED) as jar:
            for name, data in {**entries, **library("two")}.items():
                jar.writestr(name, data)
        self.assert_right()
        self.assertIn("SecurityException", self.tour()[0])

    def test_prepare_an_application(self) -> None:
        outcome = self.java("prepare", "Probe", "exit", "7")
        self.assertEqual((outcome.returncode, len(self.packs())), (7, 1))
        self.assertRegex(self.log("-Xprepare:application"), r"classes: \d+ reused, 0 parsed")


class Staleness(SavedTest):
    def test_one_class_changed_with_size_and_time_kept(self) -> None:
        jar = self.pack("lib.jar", library(), method=zipfile.ZIP_STORED)
        self.warm_up()
        before = jar.stat()
        self.pack("lib.jar", library("two"), method=zipfile.ZIP_STORED)
        os.utime(jar, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual((jar.stat().st_size, jar.stat().st_ino), (before.st_size, before.st_ino))
        self.assert_worked_out(self.assert_right(), 1, 1)
        self.assert_right(runs=2)

    def test_earlier_jar_gains_the_class(self) -> None:
        self.warm_up()
        self.pack("first.jar", {"p/Part20.class": library("two")["p/Part20.class"]})
        self.assert_right(runs=2)
        (self.folder / "first.jar").unlink()
        self.assert_right(runs=2)

    def test_earlier_directory_gains_the_class(self) -> None:
        (self.folder / "first.jar").unlink()
        (self.folder / "first.jar").mkdir()
        self.warm_up()
        self.write("first.jar/p/Part20.class", library("two")["p/Part20.class"])
        self.assert_right()

    def test_multi_release_jar(self) -> None:
        newer = {"META-INF/versions/11/p/Part20.class": library("two")["p/Part20.class"]}
        self.pack("lib.jar", {**library(), **newer}, "Multi-Release: true\n")
        self.warm_up()
        for option in ("-Djdk.util.jar.enableMultiRelease=false", "-Djdk.util.jar.version=9"):
            self.assert_right((option, *CLASS_PATH))

    def test_verdict_falls_with_a_fact_that_it_rested_on(self) -> None:
        for arguments in (CLASS_PATH, CUSTOM):
            self.pack("lib.jar", library())
            self.tour(arguments)
            unrelated = compiled("one", "")["p/Derived.class"]
            self.pack("lib.jar", {**library(), "p/Derived.class": unrelated})
            printed, _ = self.tour(arguments)
            self.assertIn("java.lang.VerifyError", printed)
            self.assertEqual(printed, self.tour(("-Xshare:off", *arguments))[0])

    def test_jar_replaced_while_it_is_open(self) -> None:
        self.pack("new.jar", library("two"))
        (self.folder / "lib.jar").rename(self.folder / "old.jar")
        (self.folder / "lib.jar").symlink_to("old.jar")
        self.pack("first.jar", {}, "Class-Path: lib.jar\n")
        arguments = ("-cp", "tour.jar:first.jar", "Tour")
        self.assertIn("one\n", self.tour((*arguments, "relink", "lib.jar", "new.jar"))[0])
        self.assertIn("two\n", self.tour(arguments)[0])

    def test_class_that_has_gone(self) -> None:
        self.warm_up()
        self.pack("lib.jar", {n: data for n, data in library().items() if n != "p/Base.class"})
        self.assert_right()
        self.assertIn("NoClassDefFoundError", self.tour()[0])


class Directory(SavedTest):
    def test_damaged(self) -> None:
        self.warm_up()
        [pack] = self.packs()
        whole = pack.read_bytes()
        for damaged in (b"", whole[: len(whole) // 2], whole.replace(b"one", b"two")):
            pack.write_bytes(damaged)
            self.assertRegex(self.assert_right(), rf"(?s)rejected {pack.name}.*saved {pack.name}")

    def test_copied_and_read_only(self) -> None:
        self.warm_up()
        self.cache = shutil.copytree(self.cache, self.folder / "copy")
        self.cache.chmod(0o500)
        self.assert_worked_out(self.assert_right(), 0, 0)

    def test_that_others_could_write(self) -> None:
        self.warm_up()
        self.packs()[0].chmod(0o666)
        self.assertIn("another user could write", self.assert_right())

    def test_sixteen_at_once(self) -> None:
        expected = self.java(*CLASS_PATH, vm=HOTSPOT).stdout.encode()
        self.make_snapshot()
        processes = [self.spawn(*CLASS_PATH) for _ in range(16)]
        self.assertEqual([p.communicate(timeout=120)[0] for p in processes], [expected] * 16)
        self.assertEqual(list(self.cache.glob("ibrik-draft-*")), [])
        self.assert_worked_out(self.assert_right(), 0, 0)

    def test_hold_nothing_of_the_run_but_its_classes(self) -> None:
        self.pack("lib.jar", {**library(), "s3cr3t.txt": b"s3cr3t" * 9})
        self.tour(("-Ds3cr3t=s3cr3t", *CLASS_PATH, "s3cr3t"), env={"s3cr3t": "s3cr3t"})
        self.assertEqual(len(self.packs()), 1)
        for file in self.cache.iterdir():
            self.assertNotIn(b"s3cr3t", file.read_bytes(), file.name)

    def test_no_process_outlives_the_run(self) -> None:
        process = self.spawn(*CLASS_PATH, start_new_session=True)
        process.communicate(timeout=60)
        self.assertEqual(len(self.packs()), 1)
        self.assertRaises(ProcessLookupError, os.killpg, process.pid, 0)

    def test_commands(self) -> None:
        self.warm_up()
        self.write("cache/not-ours", b"")
        shown = self.java("cache").stdout
        self.assertRegex(shown, rf"KB +\S+ +application +{self.packs()[0].name}\n")
        self.assertRegex(shown, rf"\n{self.cache} holds \d+ of at most 1024 MB\n")
        self.assertEqual(self.java("cache", "clear").returncode, 0)
        self.assertEqual([file.name for file in self.cache.iterdir()], ["not-ours"])
        self.assertIn("given purge", self.java("cache", "purge").stderr)


class Faults(SavedTest):
    def fail_each_call_in_turn(self, before_each_run: str, lasts: bool) -> None:
        """Each run lacks the files that match the pattern, and leaves a cache that works."""
        shim, report = self.folder / "faults.so", self.folder / "fault"
        source = Path(__file__).with_name("faults.c")
        subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", shim, source], check=True)
        expected, _ = self.tour()
        for call in itertools.count(1):
            for file in self.cache.glob(before_each_run):
                file.unlink()
            faults: Variables = {
                "LD_PRELOAD": shim,
                "FAULT_AT": str(call),
                "FAULT_LASTS": "yes" if lasts else None,
                "FAULT_REPORT": report,
            }
            self.assertEqual(self.tour(env=faults)[0], expected, f"failing call {call}")
            if not report.exists():
                break
            report.unlink()
            self.assertEqual(self.tour()[0], expected, f"after failing call {call}")
            self.assertEqual(list(self.cache.glob("ibrik-draft-*")), [])
        self.assertGreater(call, 10)

    def test_while_making_everything(self) -> None:
        self.fail_each_call_in_turn("ibrik-*", lasts=False)

    def test_while_checking_and_reading(self) -> None:
        for lasts in (False, True):
            self.fail_each_call_in_turn("*.seal", lasts)

    def test_from_some_point_of_saving(self) -> None:
        self.fail_each_call_in_turn("ibrik-app-*", lasts=True)
