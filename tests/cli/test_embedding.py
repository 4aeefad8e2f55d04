"""C programs that start the VM through JNI_CreateJavaVM."""

import subprocess
from pathlib import Path

from support import IBRIK, JDK, ROOT, VmTest

HERE = Path(__file__).parent


class Embedding(VmTest):
    def setUp(self) -> None:
        super().setUp()
        self.home = Path(self.java("home", env={"HOME": self.folder}).stdout.rstrip("\n"))

    def build(self, source: Path, *options: str) -> Path:
        program = self.folder / source.stem
        includes = [f"-I{self.home}/include", f"-I{self.home}/include/linux"]
        warnings = ["-Wall", "-Wextra", "-Werror"]
        subprocess.run(["cc", *warnings, *includes, source, "-o", program, *options], check=True)
        return program

    def build_example(self, library: Path) -> Path:
        linking = [f"-L{library}", f"-Wl,-rpath,{library}", "-ljvm"]
        return self.build(ROOT / "examples/embed.c", *linking)

    def test_example_linked_against_a_home_needs_no_variable(self) -> None:
        program = self.build_example(self.home / "lib/server")
        outcome = self.java("-Xmx64m", vm=program, env={"JAVA_HOME": None})
        self.assertEqual(outcome.returncode, 0, outcome.stdout + outcome.stderr)
        self.assertIn("java.vm.name = Ibrik", outcome.stdout)
        self.assertIn("Unrecognized option: -nonsense", self.java("-nonsense", vm=program).stderr)

    def test_example_linked_against_the_installation_is_told_its_jdk(self) -> None:
        program = self.build_example(IBRIK.resolve().parents[1] / "lib/ibrik")
        self.assertIn("java.vm.name = Ibrik", self.java(vm=program).stdout)
        self.assertIn("set IBRIK_JDK", self.java(vm=program, env={"JAVA_HOME": None}).stdout)

    def test_life_of_a_vm_is_as_on_hotspot(self) -> None:
        host = self.build(HERE / "host.c", "-pthread")
        self.add_classes("Guest")
        for ending, last in (("addHook", "hook\ndestroy: 0\ncreated: 0\n"), ("exit", "hook: 7\n")):
            with self.subTest(ending):
                ibrik, stock = (
                    self.java(home / "lib/server/libjvm.so", ending, vm=host)
                    for home in (self.home, JDK)
                )
                self.assertEqual(ibrik.stdout, stock.stdout, ibrik.stderr)
                self.assertEqual(ibrik.returncode, stock.returncode)
                self.assertIn(last + "late env: -2\n", ibrik.stdout)

    def test_a_host_keeps_the_signals_that_are_not_the_vms(self) -> None:
        host = self.build(HERE / "signal_host.c")
        self.add_classes("Guest")
        for when, preloaded in (("before", None), ("after", self.home / "lib/libjsig.so")):
            with self.subTest(when):
                library = self.home / "lib/server/libjvm.so"
                outcome = self.java(library, when, vm=host, env={"LD_PRELOAD": preloaded})
                self.assert_prints(outcome, "Java threw: 1, handled: 0\nread: 0, handled: 7")
