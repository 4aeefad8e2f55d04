"""tools/check_layers accepts includes that point down, and no others."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import ROOT


def complaint(file: str, include: str) -> str:
    with tempfile.TemporaryDirectory() as src:
        path = Path(src) / file
        path.parent.mkdir(parents=True)
        path.write_text(f"#include {include}\n")
        command = [sys.executable, str(ROOT / "tools" / "check_layers"), src]
        checked = subprocess.run(command, capture_output=True, text=True)
    return checked.stdout if checked.returncode != 0 else ""


class Layers(unittest.TestCase):
    def test_own_lower_and_system_headers_are_accepted(self) -> None:
        for include in ('"gc/heap.h"', '"base/arena.h"', "<sys/mman.h>"):
            self.assertEqual(complaint("gc/a.c", include), "")

    def test_higher_layers_are_refused_however_they_are_spelled(self) -> None:
        for include in ('"jit/ir.h"', "<jit/ir.h>", '"../jit/ir.h"', '"base/../jit/ir.h"'):
            self.assertIn("gc/a.c:1:", complaint("gc/a.c", include))

    def test_launcher_includes_only_base(self) -> None:
        self.assertIn("may not include", complaint("launcher/a.c", '"classfile/parser.h"'))

    def test_file_outside_every_layer_is_refused(self) -> None:
        self.assertIn("in no layer", complaint("misc/a.c", "<stdio.h>"))
