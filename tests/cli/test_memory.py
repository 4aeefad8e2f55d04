"""Limits on memory, giving it back, and the log of collections."""

from support import Outcome, VmTest, compiled

LIMIT_MB = 96
LIMITED = [f"-XX:MaxRAM={LIMIT_MB}m", "-XX:MaxRAMPercentage=100"]


class MemoryTest(VmTest):
    def hoard(self, flags: list[str], *arguments: str) -> Outcome:
        return self.java(*flags, "-cp", compiled("Hoard"), "Hoard", *arguments)

    def exhaust(self, flags: list[str], kinds: str) -> tuple[str, int]:
        outcome = self.hoard(flags, "exhaust", kinds)
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        message, peak = outcome.stdout.splitlines()
        return message, int(peak)

    def test_the_whole_process_fits_its_limit(self) -> None:
        for kinds in ("links", "arrays", "direct", "classes", "links,direct,classes"):
            with self.subTest(kinds):
                self.assertIn(self.exhaust(LIMITED, kinds)[1], range(LIMIT_MB // 2, LIMIT_MB))

    def test_the_collectors_working_memory_fits_too(self) -> None:
        outcome = self.hoard(LIMITED, "tangle", "40")
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        self.assertIn(int(outcome.stdout), range(LIMIT_MB // 2, LIMIT_MB))

    def test_the_reference_handlers_class_is_ready_before_memory_can_run_out(self) -> None:
        log = self.java("-Xshare:off", "-verbose:class", "Probe", "arguments").stdout
        self.assertRegex(log, r"(?s) jdk\.internal\.ref\.Cleaner source.* Probe source")

    def test_too_many_classes_are_an_error_that_can_be_survived(self) -> None:
        self.assertEqual(self.exhaust(["-XX:MaxMetaspaceSize=16m"], "classes")[0], "Metaspace")

    def test_dead_classes_are_unloaded_first(self) -> None:
        outcome = self.hoard(["-XX:MaxMetaspaceSize=12m"], "discard", "classes")
        self.assert_prints(outcome, "discarded")

    def test_memory_goes_back_after_a_peak(self) -> None:
        for activity in ("busy", "idle"):
            with self.subTest(activity):
                self.assert_prints(self.hoard(["-Xmx1g"], "peak", activity), "given back")

    def test_eden_goes_back_after_a_burst(self) -> None:
        self.assert_prints(self.hoard(["-Xmx1g", "-Xmn160m"], "burst"), "given back")

    def test_each_collection_is_logged(self) -> None:
        for flag in ("-Xlog:gc", "-verbose:gc"):
            log = self.hoard([flag, "-Xmx32m"], "exhaust", "links").stdout
            self.assertRegex(log, r"GC\(0\) Pause Young \(Allocation Failure\) \d+M->\d+M\(\d+M\)")
            self.assertRegex(log, r"GC\(\d+\) Pause Full .* [\d.]+ms\n")
