"""Whatever is wrong with the cache's directory or files, a program runs the same."""

import os
import resource
import shutil
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from snapshot_support import SnapshotTest
from support import IBRIK, JDK, Variables

INSTALLATION = IBRIK.resolve().parents[1]
DAY = 24 * 60 * 60


class Modes(SnapshotTest):
    def test_first_run_makes_and_later_ones_reuse_unread(self) -> None:
        snapshot = self.make_snapshot()
        self.assert_reuses(self.log())
        self.assertEqual(self.cache.stat().st_mode & 0o777, 0o700)
        self.assertEqual(snapshot.stat().st_mode & 0o777, 0o600)

    def test_off_leaves_the_cache_alone(self) -> None:
        self.assert_cold(self.log("-Xshare:off"), "-Xshare:off")
        self.assertFalse(self.cache.exists())

    def test_unusable_directory_is_silent_unless_asked_for(self) -> None:
        self.cache = self.folder / "Probe.class" / "cache"
        self.assert_prints(self.java("Probe", "arguments"), "arguments")
        outcome = self.java("-Xshare:on", "Probe", "arguments")
        self.assertEqual(outcome.returncode, 1)
        self.assertIn(f"cannot open {self.cache}: Not a directory", outcome.stdout)

    def test_default_directories(self) -> None:
        home, caches = self.folder / "home", self.folder / "caches"
        for variable, expected in ((caches, caches), (Path("relative"), home / ".cache")):
            with self.subTest(variable):
                self.cache = expected / "ibrik"
                env: Variables = {"IBRIK_CACHE_DIR": "", "XDG_CACHE_HOME": variable, "HOME": home}
                self.assert_makes(self.log(env=env))
                self.assertEqual(len(self.snapshots()), 1)

    def test_no_home(self) -> None:
        self.assert_cold(self.log(env={"IBRIK_CACHE_DIR": None}), "HOME")

    def test_prepare(self) -> None:
        self.assertEqual(self.java("-Xcache:check").returncode, 1)
        outcome = self.java("prepare")
        self.assertEqual((outcome.returncode, outcome.stdout, outcome.stderr), (0, "", ""))
        self.assertEqual(self.java("-Xcache:check").returncode, 0)
        self.write("Source.java", b"class Source { public static void main(String[] a) {} }")
        for arguments in (
            ["Probe", "arguments"],
            ["Source.java"],
            ["-m", "jdk.compiler/com.sun.tools.javac.Main", "Source.java"],
        ):
            with self.subTest(arguments):
                log = self.java("-Xlog:cache", *arguments).stdout
                self.assertRegex(log, r"\A\S+ using ibrik-boot-")
        self.assertRegex(log, r"using ibrik-jdk-\S+-classes")

    def test_prepare_says_why_it_cannot(self) -> None:
        outcome = self.java("prepare", env={"IBRIK_CACHE_DIR": None})
        self.assertEqual(outcome.returncode, 1)
        self.assertIn("IBRIK_CACHE_DIR", outcome.stdout)

    def test_closed_standard_streams(self) -> None:
        arguments = ["-Xshare:on", "Probe", "exit", "7"]
        process = self.spawn(*arguments, preexec_fn=lambda: os.closerange(0, 3))
        self.assertEqual(process.wait(60), 7)
        self.assert_reuses(self.log())


class Damage(SnapshotTest):
    def assert_rebuilt_after(self, damage: Callable[[Path], object]) -> None:
        snapshot = self.make_snapshot()
        before = snapshot.stat()
        damage(snapshot)
        os.utime(snapshot, ns=(before.st_atime_ns, before.st_mtime_ns))
        log = self.log()
        self.assertIn(f"rejected {snapshot.name}", log)
        self.assert_makes(log)
        self.assert_reuses(self.log())
        shutil.rmtree(self.cache)

    def test_cut_short(self) -> None:
        for size in (0, 5, 4096, 1 << 20):
            with self.subTest(size):
                self.assert_rebuilt_after(lambda file: os.truncate(file, size))

    def test_one_bit_changed_with_size_and_time_kept(self) -> None:
        def flip(file: Path, share: float) -> None:
            with file.open("r+b") as opened:
                at = int((file.stat().st_size - 1) * share)
                os.pwrite(opened.fileno(), bytes([os.pread(opened.fileno(), 1, at)[0] ^ 1]), at)

        for share in (0, 0.3, 0.99, 1):
            with self.subTest(share):
                self.assert_rebuilt_after(lambda file: flip(file, share))

    def test_snapshot_of_another_key(self) -> None:
        def replace(file: Path) -> None:
            self.log("-esa")
            [other] = set(self.snapshots()) - {file}
            other.rename(file)

        self.assert_rebuilt_after(replace)

    def test_pipe_in_its_place(self) -> None:
        def replace(file: Path) -> None:
            file.unlink()
            os.mkfifo(file)

        self.assert_rebuilt_after(replace)

    def test_damaged_seal_only_costs_a_check(self) -> None:
        self.make_snapshot().with_suffix(".seal").write_bytes(b"damaged")
        self.assertRegex(self.log(), r"\Achecked .*\nusing ")
        self.assert_reuses(self.log())

    def test_killed_while_making(self) -> None:
        process = self.spawn("Probe", "arguments")
        while process.poll() is None and not any(self.cache.glob("ibrik-draft-*")):
            time.sleep(0.001)
        process.kill()
        process.wait(60)
        self.assertRegex(self.log(), r"(?m)^using ")


class Staleness(SnapshotTest):
    def test_changed_jdk(self) -> None:
        home = self.folder / "jdk"
        shutil.copytree(
            JDK / "lib", home / "lib", copy_function=os.symlink, ignore_dangling_symlinks=True
        )
        shutil.copy(JDK / "release", home)
        (home / "conf").symlink_to(JDK / "conf")
        for name in ("libjli.so", "libjava.so"):
            (home / "lib" / name).unlink()
            shutil.copy2(JDK / "lib" / name, home / "lib")
        self.make_snapshot()
        self.assert_makes(self.log(env={"JAVA_HOME": home}))
        self.assert_reuses(self.log(env={"JAVA_HOME": home}))
        shutil.copy2(JDK / "lib" / "libjava.so", home / "lib")
        self.assert_makes(self.log(env={"JAVA_HOME": home}))

    def test_another_build(self) -> None:
        shutil.copytree(INSTALLATION / "lib" / "ibrik", self.folder / "lib" / "ibrik")
        launcher = self.write("bin/ibrik", IBRIK.read_bytes())
        launcher.chmod(0o755)
        self.assert_makes(self.log(vm=launcher))
        self.assert_reuses(self.log(vm=launcher))

        library = self.folder / "lib" / "ibrik" / "libjvm.so"
        contents = bytearray(library.read_bytes())
        build_id_note = b"\3\0\0\0GNU\0"
        contents[contents.index(build_id_note) + len(build_id_note)] ^= 1
        library.write_bytes(contents)
        self.assert_makes(self.log(vm=launcher))


class Directory(SnapshotTest):
    def test_sixteen_at_once(self) -> None:
        processes = [self.spawn("-Xshare:on", "Probe", "arguments") for _ in range(16)]
        outputs = [process.communicate(timeout=120)[0] for process in processes]
        self.assertEqual(outputs, [b"arguments\n"] * 16)
        self.assertEqual(sorted(file.suffix for file in self.cache.iterdir()), ["", ".seal"])
        self.assertNotIn("made", self.log())

    def test_copied(self) -> None:
        self.make_snapshot()
        self.cache = shutil.copytree(self.cache, self.folder / "copy")
        self.assertRegex(self.log(), r"\Achecked .*\nusing ")
        self.assert_reuses(self.log())

    @unittest.skipIf(os.geteuid() == 0, "root can write anywhere")
    def test_read_only(self) -> None:
        self.make_snapshot().with_suffix(".seal").unlink()
        self.cache.chmod(0o500)
        self.assertRegex(self.log(), r"\Achecked .*\nusing ")
        self.assert_cold(self.log("-esa"), "Permission denied")

    def limited(self, size: int) -> str:
        """Runs with a limit on the size of files, which stands for a full disk."""
        process = self.spawn(
            "-Xlog:cache",
            "Probe",
            "arguments",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        )
        printed = process.communicate(timeout=60)[0].decode()
        self.assertEqual((process.returncode, "arguments" in printed.splitlines()), (0, True))
        return printed

    def test_no_room(self) -> None:
        for size in (0, 1 << 20):
            self.assertIn("there is no room", self.limited(size))
        self.assertEqual(list(self.cache.iterdir()), [])
        snapshot = self.make_snapshot()
        snapshot.with_suffix(".seal").unlink()
        self.assertIn("using", self.limited(0))
        self.assertEqual(list(self.cache.iterdir()), [snapshot])

    def test_that_others_could_write(self) -> None:
        snapshot = self.make_snapshot()
        for mode in (0o770, 0o707, 0o1777):
            with self.subTest(oct(mode)):
                self.cache.chmod(mode)
                self.assert_cold(self.log(), "another user could write")
        self.cache.chmod(0o755)
        snapshot.chmod(0o666)
        self.assertIn("another user could write", self.log())

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_of_another_user(self) -> None:
        self.make_snapshot()
        os.chown(self.cache, 54321, -1)
        self.assert_cold(self.log(), "another user could write")
        self.cache /= "below"
        self.assert_cold(self.log(), "No such file")

    def old_file(self, name: str, megabytes: int, days: int) -> None:
        file = self.cache / name
        file.touch()
        os.truncate(file, megabytes << 20)
        os.utime(file, (time.time() - days * DAY,) * 2)

    def test_size_is_bounded_and_the_oldest_go_first(self) -> None:
        self.cache.mkdir(0o700)
        for days in (1, 2, 3):
            self.old_file(f"ibrik-old-{days}", 400, days)
        self.old_file("ibrik-draft-abandoned", 1, 1)
        self.old_file("ibrik-draft-in-use", 1, 0)
        self.old_file("not-ours", 2000, 9)
        self.make_snapshot()
        left = {file.name for file in self.cache.iterdir() if "boot" not in file.name}
        self.assertEqual(left, {"ibrik-old-1", "ibrik-old-2", "ibrik-draft-in-use", "not-ours"})
