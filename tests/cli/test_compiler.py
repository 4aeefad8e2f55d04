"""What the compiler does that a program's results do not show."""

import re

from support import HOTSPOT, VmTest

COMPILED = re.compile(r"^ *\d+ (\S+)(?: \(quick\))?: \d+ bytecodes", re.MULTILINE)


class CompilerTest(VmTest):
    def setUp(self) -> None:
        super().setUp()
        self.add_classes("Hot")

    def early(self, *arguments: str) -> str:
        outcome = self.java("-Xshare:off", "-XX:+CompileEarly", "-XX:+PrintCompilation", *arguments)
        self.assertEqual((outcome.returncode, outcome.stderr), (0, ""))
        if not COMPILED.search(outcome.stdout):
            self.skipTest("this build has no compiler")
        return outcome.stdout

    def test_a_small_code_cache_evicts_and_hot_code_returns(self) -> None:
        log = self.early("-XX:ReservedCodeCacheSize=256k", "Hot", "varied")
        self.assertIn(self.java("Hot", "varied", vm=HOTSPOT).stdout.strip(), log.splitlines())
        self.assertNotIn("no room", log)
        earlier, evicted, later = log.partition(" evicted\n")
        self.assertTrue(evicted)
        self.assertTrue(set(COMPILED.findall(earlier)) & set(COMPILED.findall(later)))

    def test_a_large_code_cache_evicts_nothing(self) -> None:
        self.assertNotIn("evicted", self.early("-XX:ReservedCodeCacheSize=1g", "Hot", "varied"))

    def test_an_exception_that_its_handler_ignores_is_not_made(self) -> None:
        self.assertIn("0", self.early("-XX:CompileOnly=Hot", "Hot", "ignoring").splitlines())
