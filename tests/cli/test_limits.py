"""Whatever a class file allows either works, or is refused as docs/limits.md says."""

import functools
import unittest
from pathlib import Path

from support import RELEASE, VmTest, javac, shared_folder

ASM = "/usr/share/java/asm.jar"
TOO_DEEP = "LinkageError: .* has a chain of more than 1024 supertypes"


@functools.cache
def class_path() -> str:
    folder, sources = shared_folder() / "Large-classes", Path(__file__).parent
    javac("-cp", ASM, "-sourcepath", sources, "-d", folder, sources / "Large.java")
    return f"{folder}:{ASM}"


@unittest.skipUnless(RELEASE == 17, "takes seconds, and is the same on every release")
class LimitsTest(VmTest):
    def large(self, job: str, *options: str) -> str:
        outcome = self.java("-Xshare:off", *options, "-cp", class_path(), "Large", *job.split())
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        return outcome.stdout

    def assert_work(self, *jobs: str) -> None:
        for job in jobs:
            with self.subTest(job):
                self.assertEqual(self.large(job), f"{job.split()[1]}\n")

    def assert_compiles(self, job: str, verdict: str) -> None:
        options = ("-XX:+CompileEarly", "-XX:CompileOnly=Main.run", "-XX:+PrintCompilation")
        log = self.large(f"{job} hot", *options)
        self.assertIn(job.split()[1], log.splitlines())
        if "Main.run" not in log:
            self.skipTest("this build has no compiler")
        self.assertRegex(log, verdict)

    def test_deep_hierarchies(self) -> None:
        self.assert_work("superclasses 1024 in-order", "superinterfaces 1023 in-order")
        self.assert_work("superclasses 300", "diamonds 1000 in-order")
        for job in ("superclasses 1025 in-order", "superinterfaces 10000 in-order"):
            self.assertRegex(self.large(job), TOO_DEEP)

    def test_a_hierarchy_that_is_loaded_from_its_leaf(self) -> None:
        self.assertRegex(self.large("superclasses 10000", "-Xss16m"), TOO_DEEP)
        self.assertRegex(self.large("superclasses 10000", "-Xss256k"), "StackOverflowError")

    def test_wide_hierarchies(self) -> None:
        self.assert_work("interfaces 8000", "mixins 8000", "nestmates 4000")

    def test_full_classes(self) -> None:
        self.assert_work("methods 65535", "overloads 32000", "fields 65535", "references 65535")
        self.assert_work("constants 65535", "variables 60000", "calls 12000", "sites 6000")

    def test_dimensions(self) -> None:
        self.assert_work("dimensions 255")
        self.assertRegex(self.large("dimensions 256"), "ClassFormatError")

    def test_nested_annotations_overflow_only_the_java_stack(self) -> None:
        self.assert_work("annotations 100")
        self.assertRegex(self.large("annotations 100000"), "StackOverflowError")

    def test_nested_initializers_overflow_only_the_java_stack(self) -> None:
        self.assert_work("initializers 200")
        self.assertRegex(self.large("initializers 20000", "-Xss256k"), "StackOverflowError")

    def test_full_methods_under_both_verifiers(self) -> None:
        for job in ("handlers 10000", "overlaps 8000", "branches 9000", "backwards 5000"):
            self.assert_work(job, f"{job} old")
        self.assert_work("loops 9000", "cases 9000", "subroutines 10000", "monitors 16000")

    def test_large_frames(self) -> None:
        self.assert_work("operands 31000", "locals 300", "locals 300 old")
        self.assertRegex(self.large("operands 65000"), "InternalError: .* limit of 32000 slots")
        self.assertRegex(self.large("locals 6000"), "VerifyError: Class is too complex to verify")
        self.assertRegex(self.large("locals 6000 old"), "VerifyError: Method is too large to")

    def test_large_methods_are_compiled(self) -> None:
        for job in ("handlers 500", "overlaps 500", "loops 1990", "cases 3900", "expression 32000"):
            with self.subTest(job):
                self.assert_compiles(job, r"\d+ bytecodes")

    def test_larger_methods_stay_interpreted(self) -> None:
        self.assert_compiles("handlers 10000", "not compiled, as it is too large")
        self.assert_compiles("branches 9000", "not compiled, as it has too many blocks")

    def test_many_of_a_kind(self) -> None:
        self.assert_work("classes 200000", "loaders 20000", "threads 1000")
        self.assert_work("locks 100000", "strings 100000")
