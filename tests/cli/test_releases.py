"""What depends on the JDK's release behaves as it does on that JDK's HotSpot."""

import struct
import unittest

from support import HOTSPOT, RELEASE, VmTest, probe_class

NEWEST_MAJOR, PREVIEW_MINOR = 44 + RELEASE, 0xFFFF

VECTORS = b"""
import jdk.incubator.vector.*;

class Vectors {
    public static void main(String[] args) {
        float[] values = new float[1003];
        for (int i = 0; i < values.length; i++) values[i] = i % 17;
        var species = FloatVector.SPECIES_PREFERRED;
        float sum = 0;
        for (int i = 0; i < values.length; i += species.length()) {
            var part = FloatVector.fromArray(species, values, i, species.indexInRange(i, 1003));
            sum += part.fma(part, part).reduceLanes(VectorOperators.ADD);
        }
        var ints = IntVector.broadcast(IntVector.SPECIES_256, 3).addIndex(5);
        var turned = ints.rearrange(VectorShuffle.iota(IntVector.SPECIES_256, 3, 1, true));
        var bytes = ints.reinterpretAsBytes().lanewise(VectorOperators.LSHL, 2);
        var roots = DoubleVector.broadcast(DoubleVector.SPECIES_128, 16).pow(0.5);
        System.out.println(sum + " " + turned + ints.lt(20) + bytes + roots);
    }
}
"""

FINALIZED = b"""
class Finalized {
    static final java.util.concurrent.Semaphore ran = new java.util.concurrent.Semaphore(0);

    protected void finalize() { ran.release(); }

    public static void main(String[] args) throws Exception {
        new Finalized();
        System.gc();
        System.runFinalization();
        System.out.println(ran.tryAcquire());
    }
}
"""


class Releases(VmTest):
    def assert_as_on_hotspot(self, *arguments: str, status: int = 0) -> None:
        stock = self.java(*arguments, vm=HOTSPOT)
        self.assertEqual(stock.returncode, status, stock.stderr)
        self.assert_agree(self.java(*arguments), stock)

    def test_specification_version(self) -> None:
        outcome = self.java("Probe", "property", "java.vm.specification.version")
        self.assert_prints(outcome, str(RELEASE))

    def test_class_versions_with_and_without_preview(self) -> None:
        for major, minor, preview, status in (
            (NEWEST_MAJOR, 0, False, 0),
            (NEWEST_MAJOR + 1, 0, False, 1),
            (NEWEST_MAJOR, 1, False, 1),
            (NEWEST_MAJOR, PREVIEW_MINOR, False, 1),
            (NEWEST_MAJOR, PREVIEW_MINOR, True, 0),
            (NEWEST_MAJOR - 1, PREVIEW_MINOR, True, 1),
        ):
            with self.subTest(major=major, minor=minor, preview=preview):
                options = ["--enable-preview"] if preview else []
                version = struct.pack(">HH", minor, major)
                self.write("Probe.class", probe_class()[:4] + version + probe_class()[8:])
                self.assert_as_on_hotspot(*options, "Probe", "arguments", status=status)

    def test_vector_api(self) -> None:
        self.write("Vectors.java", VECTORS)
        self.assert_as_on_hotspot("--add-modules=jdk.incubator.vector", "Vectors.java")

    def test_message_for_a_missing_field(self) -> None:
        self.write("Probe.class", probe_class().replace(b"\0\3out", b"\0\3oot"))
        self.assert_as_on_hotspot("Probe", "arguments", status=1)

    @unittest.skipIf(RELEASE < 21, "instance main methods came with release 21")
    def test_instance_main_as_a_preview(self) -> None:
        self.write("Greet.java", b'void main() { System.out.println("hello"); }')
        self.assert_as_on_hotspot("--enable-preview", f"--source={RELEASE}", "Greet.java")

    @unittest.skipIf(RELEASE < 21, "the option came with release 18")
    def test_finalization_can_be_disabled(self) -> None:
        self.write("Finalized.java", FINALIZED)
        self.assert_prints(self.java("--finalization=disabled", "Finalized.java"), "false")
        self.assert_refused(["--finalization=maybe", "Probe", "arguments"], "maybe")

    @unittest.skipIf(RELEASE < 25, "release 22 began to look for more source files")
    def test_program_in_several_source_files(self) -> None:
        self.write("Main.java", b"void main() { IO.println(parts.Part.N + Other.twice(21)); }")
        self.write("Other.java", b"class Other { static int twice(int n) { return 2 * n; } }")
        self.write("parts/Part.java", b'package parts; public interface Part { String N = "n"; }')
        self.assert_prints(self.java("Main.java"), "n42")

    @unittest.skipIf(RELEASE < 25, "the option came with release 23")
    def test_unsafe_memory_access_can_be_denied(self) -> None:
        options = ["--sun-misc-unsafe-memory-access=deny", "Probe", "fault"]
        self.assert_refused(options, "UnsupportedOperationException: putLong")
