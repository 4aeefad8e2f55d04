"""Each optimization happens on Java's own bytecode, as the graphs of Optimized.java show.

That results stay right when an assumption fails is for tests/conformance/jit to show.
"""

import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from support import IBRIK, RELEASE, VmTest, environment

FINAL_GRAPH = re.compile(r"---- (\d+) after dropping refinements")
COMPILED = re.compile(r" *(\d+) Optimized\.shape(\w+): ")
INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\t(\w+) *(.*)", re.MULTILINE)
ANY_CALL = r" (CALL|CALL_HELPER) "


@dataclass(frozen=True)
class Shape:
    """Patterns that a method's graph must match, and must not."""

    has: str
    lacks: str = ANY_CALL

    def fits(self, graph: str) -> bool:
        return bool(re.search(self.has, graph, re.DOTALL)) and not re.search(self.lacks, graph)


SHAPES = {
    "Polymorphic": Shape(r"EXACT .*Square.*\.length"),
    "Handle": Shape(" SHL "),
    "VarHandle": Shape(" FETCH_ADD "),
    "Lambda": Shape(" ADD ", f"{ANY_CALL}| NEW "),
    "Optional": Shape("RETURN", f"{ANY_CALL}| NEW "),
    "Caught": Shape("RETURN -1|PHI", f"{ANY_CALL}| THROW | CATCH"),
    "Switch": Shape(r"\.side", " SWITCH |CAST_CHECK"),
    "SharedCall": Shape(r"EXACT v\d+ Optimized\$Key"),
    "SharedBranch": Shape(" XOR ", f"{ANY_CALL}| MUL "),
    "ColdCall": Shape(" CALL ", " BOUNDS_CHECK "),
}
if RELEASE >= 21:  # Before that, reflection goes through classes that no constant names.
    SHAPES["Reflection"] = Shape(" SHL ")
if " avx2 " in Path("/proc/cpuinfo").read_text():
    SHAPES |= {
        "Vector": Shape("VECTOR_STORE"),
        "Count": Shape("LANE_TEST.*REDUCE"),
        "Unswitched": Shape("VECTORS_END.*VECTORS_END"),
        "LongCounter": Shape("VECTOR_LOAD"),
        "Buffer": Shape(r"VECTOR_LOAD [^\n]*opaque"),
    }


def thorough_graphs(log: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """The shape, number and final graph of each thorough compilation, as they come."""
    graph = ""
    for line in log:
        graph = "" if FINAL_GRAPH.match(line) else graph + line
        if compiled := COMPILED.match(line):
            yield compiled[2], compiled[1], graph.partition("objdump")[0]


class OptimizationTest(VmTest):
    def compile_until_all_fit(self) -> dict[str, tuple[str, str]]:
        """The program runs for as long as that takes, so the compiler's pace does not matter."""
        self.add_classes("Optimized")
        options = ["-XX:CompileOnly=Optimized.shape", "-XX:DumpGraph=Optimized.shape"]
        latest: dict[str, tuple[str, str]] = {}
        with subprocess.Popen(
            [IBRIK, "-Xshare:off", "-XX:+PrintCompilation", *options, "Optimized"],
            cwd=self.folder,
            env=environment({}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ) as vm:
            assert vm.stdout
            for name, number, graph in thorough_graphs(vm.stdout):
                latest[name] = (number, graph)
                if all(n in latest and shape.fits(latest[n][1]) for n, shape in SHAPES.items()):
                    vm.communicate("stop")
                    break
        return latest

    def assert_loop_is_whole_and_in_registers(self, number: str) -> None:
        listing = subprocess.check_output(
            ["objdump", "-D", "-bbinary", "-mi386:x86-64", "-Mintel", "--no-show-raw-insn"]
            + [str(self.folder / f"ibrik-{number}.bin")],
            encoding="utf-8",
        )
        code = [(int(at, 16), name, rest) for at, name, rest in INSTRUCTION.findall(listing)]
        jumps = ((int(rest, 16), at) for at, name, rest in code if name.startswith("j"))
        start, end = next((target, at) for target, at in jumps if target < at)
        loop = " ".join(f"{name} {rest}" for at, name, rest in code if start <= at <= end)
        self.assertIn("xor", loop)
        self.assertNotRegex(loop, "call|rbp|rsp")

    def test_each_shape_is_optimized(self) -> None:
        if not self.java("-XX:+CompileEarly", "-XX:+PrintCompilation", "-version").stdout:
            self.skipTest("this build has no compiler")
        latest = self.compile_until_all_fit()
        for name, shape in SHAPES.items():
            with self.subTest(name):
                self.assertTrue(shape.fits(latest[name][1]), latest[name][1])
        self.assert_loop_is_whole_and_in_registers(latest["ColdCall"][0])
