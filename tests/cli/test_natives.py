"""Native methods from a library of the test's own, and faults outside the heap."""

from __future__ import annotations

import signal
import subprocess
import unittest
from pathlib import Path

from support import HOTSPOT, JDK, RELEASE, VmTest, javac

HERE = Path(__file__).parent
MODES = ("-Xint", "-Xmixed", "-XX:+CompileEarly")


class Natives(VmTest):
    def setUp(self) -> None:
        super().setUp()
        includes = [f"-I{JDK}/include", f"-I{JDK}/include/linux"]
        library = self.folder / "libnatives.so"
        subprocess.run(
            ["cc", "-shared", "-fPIC", *includes, "-o", library, HERE / "natives.c"], check=True
        )
        self.add_classes("Natives")

    def test_hot_calls_pass_every_argument_and_exception(self) -> None:
        expected = self.java("Natives", "hot", vm=HOTSPOT).stdout.strip()
        for mode in MODES:
            with self.subTest(mode):
                self.assert_prints(self.java(mode, "Natives", "hot"), expected)

    def test_corners_of_jni_are_as_on_hotspot(self) -> None:
        expected = self.java("Natives", "corners", vm=HOTSPOT).stdout.strip()
        self.assertIn("int[1][]", expected)
        self.assert_prints(self.java("Natives", "corners"), expected)

    def test_bindings_go_with_their_class(self) -> None:
        methods = "".join(f"static native int n{i}();" for i in range(1000))
        javac(self.write("Many.java", f"class Many {{ {methods} }}".encode()))
        self.assert_prints(self.java("Natives", "rebind"), "42")

    def test_an_atomic_update_of_a_truncated_file_throws_at_once(self) -> None:
        for mode in MODES:
            with self.subTest(mode):
                self.assert_prints(self.java(mode, "Natives", "atomics"), "1024000 1024000 1024000")

    @unittest.skipIf(RELEASE < 21, "it needs a virtual thread")
    def test_functions_that_later_releases_added(self) -> None:
        self.assert_prints(self.java("Natives", "newest"), "-1;-1;6;")

    @unittest.skipIf(RELEASE < 25, "JNI became restricted in release 24")
    def test_native_access_can_be_denied(self) -> None:
        options = ["--illegal-native-access=deny", "Natives", "hot"]
        self.assert_refused(options, "IllegalCallerException")

    def test_an_overflow_of_the_c_stack_is_reported(self) -> None:
        outcome = self.java("Natives", "overflow")
        self.assertEqual(outcome.returncode, -signal.SIGABRT, outcome.stderr)
        self.assertIn("libnatives.so", outcome.stderr)
        self.assertIn("at Natives.recurse(Native Method)", outcome.stderr)


@unittest.skipIf(RELEASE < 25, "the linker is a preview in release 21")
class Upcalls(VmTest):
    def setUp(self) -> None:
        super().setUp()
        self.add_classes("Upcalls")

    def test_endless_recursion_through_c_throws_at_a_downcall(self) -> None:
        for mode in MODES:
            with self.subTest(mode):
                self.assert_prints(self.java(mode, "Upcalls", "overflow"), "true")

    def test_misuse_is_named(self) -> None:
        for misuse, cause in (("critical", "linked as critical"), ("freed", "had been closed")):
            with self.subTest(misuse):
                outcome = self.java("Upcalls", misuse)
                self.assertEqual(outcome.returncode, -signal.SIGABRT)
                self.assertIn(cause, outcome.stderr)

    def test_no_memory_is_writable_and_executable(self) -> None:
        maps = self.java("Upcalls", "maps").stdout
        self.assertIn(" r-x", maps)
        self.assertNotIn(" rwx", maps)
