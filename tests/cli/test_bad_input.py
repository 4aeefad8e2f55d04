"""Bad input ends in java's exit code and a message that names the cause."""

import struct

from support import RELEASE, VmTest, probe_class


def class_with_main(code: bytes, initializer: bytes = b"\xb1", frames: bytes = b"") -> bytes:
    """A class named Bad whose main method, and then its initializer, have this bytecode."""
    names = [b"Bad", b"java/lang/Object", b"main", b"([Ljava/lang/String;)V", b"<clinit>", b"()V"]
    names += [b"Code", b"StackMapTable"]
    pool = b"".join(struct.pack(">BH", 1, len(name)) + name for name in names)
    pool += struct.pack(">BHBH", 7, 1, 7, 2)
    methods = b""
    for name, bytecode in ((3, code), (5, initializer)):
        body = struct.pack(">HHI", 2, 1, len(bytecode)) + bytecode + struct.pack(">HH", 0, 1)
        body += struct.pack(">HI", 8, len(frames)) + frames
        methods += struct.pack(">HHHHHI", 0x9, name, name + 1, 1, 7, len(body)) + body
    header = struct.pack(">IHHH", 0xCAFEBABE, 0, 61, 11)
    return header + pool + struct.pack(">6H", 0x21, 9, 10, 0, 0, 2) + methods + bytes(2)


class BadClasses(VmTest):
    def test_missing_class(self) -> None:
        self.assert_refused(["NoSuchClass"], "NoSuchClass", "ClassNotFoundException")

    def test_class_without_main(self) -> None:
        self.assert_refused(["java.lang.Object"], "Main method not found", "java.lang.Object")

    def test_class_under_another_name(self) -> None:
        self.write("Other.class", probe_class())
        self.assert_refused(["Other"], "NoClassDefFoundError", "Probe")

    def test_wrong_name_hides_later_faults(self) -> None:
        self.write("Other.class", probe_class()[:-1])
        self.assert_refused(["Other"], "NoClassDefFoundError", "wrong name: Probe")

    def test_truncated_class(self) -> None:
        for size in (0, 9, len(probe_class()) // 2, len(probe_class()) - 1):
            with self.subTest(size=size):
                self.write("Probe.class", probe_class()[:size])
                self.assert_refused(["Probe"], "ClassFormatError", "Probe")

    def test_wrong_magic_number(self) -> None:
        self.write("Probe.class", b"JUNK" + probe_class()[4:])
        self.assert_refused(["Probe"], "ClassFormatError", "magic")

    def test_class_from_a_later_release(self) -> None:
        self.write("Probe.class", probe_class()[:6] + struct.pack(">H", 99) + probe_class()[8:])
        self.assert_refused(["Probe"], "UnsupportedClassVersionError", "Probe", "99")

    def test_unverifiable_class(self) -> None:
        nops, iconst_0, arraylength, return_ = bytes(36), b"\x03", b"\xbe", b"\xb1"
        self.write("Bad.class", class_with_main(nops + iconst_0 + return_))
        self.assertEqual(self.java("Bad").returncode, 0)
        self.write("Bad.class", class_with_main(nops + iconst_0 + arraylength + return_))
        self.assert_refused(["Bad"], "VerifyError", "Bad", "main", "37")

    def test_verification_can_be_turned_off(self) -> None:
        return_, pop = b"\xb1", b"\x57"
        self.write("Bad.class", class_with_main(return_ + pop))
        self.assert_refused(["Bad"], "VerifyError")
        self.assertEqual(self.java("-XX:-BytecodeVerificationRemote", "Bad").returncode, 0)

    def test_initializers_are_verified_first(self) -> None:
        pop = b"\x57"
        self.write("Bad.class", class_with_main(pop, initializer=pop))
        self.assert_refused(["Bad"], "VerifyError", "<clinit>")

    def test_bytes_after_an_empty_stack_map(self) -> None:
        self.write("Bad.class", class_with_main(b"\xb1", frames=bytes(3)))
        self.assertEqual(self.java("Bad").returncode, 0 if RELEASE >= 25 else 1)

    def test_uncaught_exception(self) -> None:
        self.assert_refused(["Probe", "oops"], "IllegalArgumentException: oops", "Probe.java:")


class BadJars(VmTest):
    def test_missing_jar(self) -> None:
        self.assert_refused(["-jar", "absent.jar"], "absent.jar")

    def test_file_that_is_no_jar(self) -> None:
        self.write("text.jar", b"not a zip file\n" * 20)
        self.assert_refused(["-jar", "text.jar"], "text.jar", "corrupt")

    def test_truncated_jar(self) -> None:
        self.write("cut.jar", self.write_jar("whole.jar").read_bytes()[:-30])
        self.assert_refused(["-jar", "cut.jar"], "cut.jar", "corrupt")

    def test_jar_without_main_class(self) -> None:
        self.write_jar("library.jar", manifest="")
        self.assert_refused(["-jar", "library.jar"], "no main manifest attribute", "library.jar")

    def test_broken_jar_on_the_boot_class_path_is_passed_over(self) -> None:
        self.write("cut.jar", self.write_jar("whole.jar").read_bytes()[:-30])
        self.assert_prints(
            self.java("-Xbootclasspath/a:cut.jar", "Probe", "arguments"), "arguments"
        )


class BadOptions(VmTest):
    def test_no_arguments(self) -> None:
        self.assert_refused([], "Usage")

    def test_unknown_options(self) -> None:
        for option in ("-nonsense", "--nonsense", "-Xnonsense", "-XX:+nonsense"):
            with self.subTest(option):
                self.assert_refused([option, "Probe", "arguments"], "nonsense")

    def test_malformed_sizes(self) -> None:
        for option in ("-Xmx12q", "-Xms-1", "-Xssbig", "-Xmx99999999999999999999g"):
            with self.subTest(option):
                self.assert_refused([option, "Probe", "arguments"], option)

    def test_impossible_heaps(self) -> None:
        for options in (["-Xmx1k"], ["-Xms64m", "-Xmx32m"]):
            with self.subTest(options):
                self.assert_refused([*options, "Probe", "arguments"], "heap")

    def test_option_without_its_value(self) -> None:
        self.assert_refused(["-cp"], "-cp requires")

    def test_missing_argfile(self) -> None:
        self.assert_refused(["@absent"], "absent")

    def test_missing_module(self) -> None:
        self.assert_refused(["--add-modules", "no.such", "Probe", "arguments"], "no.such")


class Faults(VmTest):
    def test_fault_in_the_vm_reports_the_java_stack(self) -> None:
        outcome = self.assert_refused(["Probe", "fault"], "Segmentation fault")
        self.assertIn("writeToAddressZero", outcome.stdout + outcome.stderr)
