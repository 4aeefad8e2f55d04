"""`ibrik trace`: what it records, read back from the page and from the Chrome events."""

from __future__ import annotations

import json
import re
import subprocess
from pathlib import Path
from typing import Any

from support import JDK, VmTest, probe_class, shared_folder

SOURCE = Path(__file__).with_name("Traced.java")
CLASSES = shared_folder() / "traced"


class Trace(VmTest):
    @classmethod
    def setUpClass(cls) -> None:
        subprocess.run([JDK / "bin" / "javac", "-g", "-d", CLASSES, SOURCE], check=True)

    def trace(self, name: str, *options: str) -> str:
        self.write("plugins/Probe.class", probe_class())
        self.write("Traced.java", SOURCE.read_bytes())
        done = self.java("trace", "-o", name, *options, "-cp", CLASSES, "Traced")
        self.assertEqual((done.returncode, done.stdout, done.stderr), (3, "42 1000000\n", ""))
        return (self.folder / name).read_text()

    def page(self, *options: str) -> Any:
        page = self.trace("a trâce.HTML", *options)
        self.assertEqual(page.count("</script>"), 2)
        self.assertNotRegex(page, r"https?://|<b>leaked")
        return json.loads(re.findall(r'type="application/json">(.*?)</script>', page)[0])

    def test_life_of_a_class_and_why_it_was_initialized(self) -> None:
        data = self.page()
        names = [cls["name"] for cls in data["classes"]]
        square, base = names.index("Traced$Square"), names.index("Traced$Base")
        kinds = {data["kinds"][event[0]] for event in data["events"] if event[2] == square}
        self.assertEqual(kinds, {"load", "prepare", "verify", "resolve", "initialize"})
        self.assertRegex(
            data["classes"][square]["why"][0],
            r"^Traced.total \(Traced.java:\d+\), at bytecode 0: new #\d+ Traced\$Square$",
        )
        self.assertEqual(data["classes"][base]["why"][0], "as a supertype of Traced$Square")
        questions = zip(data["questions"][::2], data["questions"][1::2])
        asked = [data["loaders"][who]["name"] for name, who in questions if name == "Traced$Square"]
        self.assertEqual(list(dict.fromkeys(asked)), ["'app'", "'platform'", "'bootstrap'"])

    def test_loaders_and_what_holds_them(self) -> None:
        loaders = self.page()["loaders"]
        leaked, dropped = (
            next(each for each in loaders if name in each["name"]) for name in ("leaked", "dropped")
        )
        self.assertEqual((leaked["fate"], dropped["fate"]), ("alive", "unloaded"))
        self.assertEqual(loaders[leaked["parent"]]["name"], "'platform'")
        self.assertRegex(
            "\n".join(leaked["path"]),
            r"class Traced\nstatic field LEAK: a java.util.ArrayList\nfield elementData: .*\n"
            r"an element: the class Probe\nfield classLoader: a java.net.URLClassLoader$",
        )

    def test_stepper(self) -> None:
        stepping = self.page("--step", "Traced.total")["stepping"]
        steps = stepping["steps"]
        self.assertFalse(stepping["stopped"])
        self.assertEqual(stepping["sources"]["Traced.java"], SOURCE.read_text())
        self.assertEqual(steps[0][1:4], [0, ['label = "</script>"', "", "", "", ""], []])
        self.assertRegex(steps[0][4][0], r"^resolves #\d+: Traced\$Square is in unnamed module")
        notes = [note for step in steps for note in step[4]]
        self.assertIn("selects long Traced$Square.area()", notes)
        self.assertIn("void Traced$Square.<clinit>()", [m["name"] for m in stepping["methods"]])
        self.assertIn(["0L", "9L", "40L"], [step[3] for step in steps])
        self.assertEqual((steps[-1][0], steps[-1][2][2], steps[-1][3]), (0, "sum = 42L", ["42L"]))

    def test_stepper_stops_and_says_so(self) -> None:
        stepping = self.page("--step", "Traced.spin")["stepping"]
        self.assertEqual((stepping["stopped"], len(stepping["steps"])), (True, 100000))

    def test_chrome_events(self) -> None:
        events = json.loads(self.trace("trace.json"))["traceEvents"]
        self.assertLessEqual(
            {"initialize Traced$Square", "unload Probe", "collect full"},
            {event["name"] for event in events if event["ph"] == "X"},
        )

    def test_bad_arguments(self) -> None:
        for arguments, cause in (
            (["Probe"], "-o FILE.html"),
            (["-o", "a.txt", "Probe"], "-o FILE.html"),
            (["-o", "a.html"], "a program"),
            (["-o", "a.json", "--step", "A.b", "Probe"], "--step needs"),
            (["-o", "a.html", "--step", "total", "Probe"], "Class.method"),
            (["-o", "absent/a.html", "Probe"], "absent/a.html"),
        ):
            with self.subTest(arguments):
                done = self.java("trace", *arguments)
                self.assertEqual(done.returncode, 1)
                self.assertIn(cause, done.stdout + done.stderr)
