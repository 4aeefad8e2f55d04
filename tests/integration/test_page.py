"""The page of a trace, driven by keyboard in headless Chromium."""

import html
import json
import os
import re
import subprocess

from support import JDK, ROOT, VmTest, probe_class

CHROMIUM = """chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --dump-dom""".split()

DRIVER = """<script>
const seen = {};
const text = (id) => document.getElementById(id).textContent;
const press = (key, target = document.body) =>
  target.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const open = (name) => [...byId("tabs").children].find((tab) => tab.textContent === name).click();
seen.first = [text("count"), text("locals"), text("notes")];
press("ArrowRight");
seen.into = text("method");
press("ArrowLeft");
press("ArrowDown");
seen.over = [text("method"), text("stack")];
open("Timeline");
const whole = canvas.toDataURL();
press("+", canvas);
seen.zoomed = canvas.toDataURL() !== whole;
press("Home", canvas);
seen.restored = canvas.toDataURL() === whole;
open("Classes");
byId("search").value = "square";
byId("search").dispatchEvent(new Event("input"));
byId("matches").querySelector("button").click();
seen.details = text("details");
seen.loaders = text("Loaders");
seen.markup = [...document.querySelectorAll("b")].some((b) => b.textContent.startsWith("leaked"));
document.body.append(make("pre", "", JSON.stringify(seen)));
</script>"""


class Page(VmTest):
    def test_every_tab(self) -> None:
        source = ROOT / "tests" / "cli" / "Traced.java"
        subprocess.run([JDK / "bin" / "javac", "-g", "-d", self.folder, source], check=True)
        self.write("plugins/Probe.class", probe_class())
        self.java("trace", "-o", "a.html", "--step", "Traced.total", "Traced")
        page = self.write("a.html", (self.folder / "a.html").read_bytes() + DRIVER.encode())
        options = [f"--user-data-dir={self.folder / 'profile'}"]
        options += ["--no-sandbox"] if os.geteuid() == 0 else []
        shown = subprocess.run(
            [*CHROMIUM, *options, page.as_uri()], capture_output=True, text=True, timeout=120
        )
        seen = json.loads(html.unescape(re.findall(r'<pre class="">(.*?)</pre>', shown.stdout)[0]))

        self.assertRegex(" ".join(seen["first"]), r'^1 of \d+ label = "</script>" .*resolves #')
        self.assertIn("Traced$Base.<clinit>", seen["into"])
        self.assertRegex(" ".join(seen["over"]), r"^long Traced.total.* Traced\$Square@")
        self.assertEqual((seen["zoomed"], seen["restored"], seen["markup"]), (True, True, False))
        self.assertRegex(seen["details"], r"Traced.total .*new #.*'app''platform''bootstrap'")
        self.assertRegex(seen["loaders"], r"</script><b>leaked.*alive at exit.*static field LEAK")
