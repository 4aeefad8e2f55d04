"""The programs of docs/tour.md do what they do on HotSpot, also under the stepper."""

import subprocess

from support import HOTSPOT, JDK, ROOT, VmTest

EXAMPLES = ("InitializationOrder", "PassiveReferences", "Delegation", "Overloading", "DynamicCalls")


class Examples(VmTest):
    def test_each_agrees_with_hotspot(self) -> None:
        sources = [ROOT / "examples" / f"{name}.java" for name in EXAMPLES]
        subprocess.run([JDK / "bin" / "javac", "-g", "-d", self.folder, *sources], check=True)
        for name in EXAMPLES:
            with self.subTest(name):
                stock = self.java(name, vm=HOTSPOT)
                ours = self.java("trace", "-o", "a.html", "--step", f"{name}.main", name)
                self.assertEqual((ours.returncode, ours.stdout), (stock.returncode, stock.stdout))
                self.assertIn("selects", (self.folder / "a.html").read_text())
