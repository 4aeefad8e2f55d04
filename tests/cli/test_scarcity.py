"""When the system refuses memory or a thread, a run goes on without, or ends with an error.

Of a long series of requests only a sample fails, unless EVERY_FAULT is set.
"""

import os
import subprocess
from pathlib import Path

from support import Variables, VmTest, shared_folder

ERROR = r"(?i)out of memory|no memory|OutOfMemoryError|(cannot|could not) (reserve|start|map)"
EVERY_FAULT = "EVERY_FAULT" in os.environ


class Scarcity(VmTest):
    shim = shared_folder() / "scarcity.so"

    @classmethod
    def setUpClass(cls) -> None:
        source = Path(__file__).with_name("scarcity.c")
        compiler = ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC"]
        subprocess.run([*compiler, "-o", cls.shim, source], check=True)

    def fail_in_turn(self, kind: str, *options: str, lasts: bool, growth: float) -> None:
        """Each call that fails is later than the one before by `growth` of its number."""
        self.add_classes("Needy")
        report = self.folder / "fault"
        expected = self.java(*options, "Needy").stdout
        self.assertRegex(expected, r"\A\d+\n\Z")
        call = 1
        while True:
            faults: Variables = {
                "LD_PRELOAD": self.shim,
                "FAULT_KIND": kind,
                "FAULT_AT": str(call),
                "FAULT_LASTS": "yes" if lasts else None,
                "FAULT_REPORT": report,
            }
            outcome = self.java(*options, "Needy", env=faults)
            with self.subTest(options=options, call=call, lasts=lasts):
                said = outcome.stdout + outcome.stderr
                self.assertIn(outcome.returncode, (0, 1), said)
                self.assertRegex(said, ERROR if outcome.returncode else f"(?m)^{expected}")
            if not report.exists():
                break
            report.unlink()
            call += 1 if EVERY_FAULT else 1 + int(call * growth)
        self.assertGreater(call, 2)

    def fail_in_each_way(self, kind: str, growth: float) -> None:
        for options in (["-Xshare:auto"], ["-Xshare:off"]):
            for lasts in (False, True) if EVERY_FAULT else (False,):
                self.fail_in_turn(kind, *options, lasts=lasts, growth=growth)

    def test_allocations(self) -> None:
        self.fail_in_each_way("malloc", growth=0.6)

    def test_mappings(self) -> None:
        self.fail_in_each_way("mmap", growth=0.3)

    def test_threads(self) -> None:
        self.fail_in_each_way("thread", growth=0)
