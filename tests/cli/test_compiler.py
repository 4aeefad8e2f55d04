"""What the compiler does that a program's results do not show."""

import re

from support import HOTSPOT, VmTest, javac

COMPILED = re.compile(r"^ *\d+ (\S+)(?: \(quick\))?: \d+ bytecodes", re.MULTILINE)


class CompilerTest(VmTest):
    def setUp(self) -> None:
        super().setUp()
        self.add_classes("Hot")

    def early(self, *arguments: str) -> str:
        outcome = self.java("-Xshare:off", "-XX:+CompileEarly", "-XX:+PrintCompilation", *arguments)
        self.assertEqual((outcome.returncode, outcome.stderr), (0, ""))
        if " bytecodes, " not in outcome.stdout:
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

    def run_wide_method(self, statement: str, count: int, argument: str) -> str:
        """It repeats the statement, with # replaced by each number below `count`."""
        body = "".join(statement.replace("#", str(number)) for number in range(count))
        source = f"""public class Wide {{
            static int wide(int x, int y) {{ {body} return y; }}
            public static void main(String[] args) {{
                int y = 0;
                for (int i = 0; i < 3000; i++) y = wide({argument}, y);
                System.out.println(y);
            }}
        }}"""
        javac(self.write("Wide.java", source.encode()))
        log = self.early("-XX:CompileOnly=Wide.", "Wide")
        self.assertIn("3000", log.splitlines())
        return log

    def test_a_method_that_fails_in_ever_new_places_is_not_compiled_without_end(self) -> None:
        dividing = "try { y += 0 / (x - #); } catch (ArithmeticException e) { y++; }"
        log = self.run_wide_method(dividing, 150, "i / 20")
        self.assertIn(COMPILED.findall(log).count("Wide.wide"), range(2, 42))

    def test_a_huge_method_stays_interpreted_and_says_why(self) -> None:
        log = self.run_wide_method("if (x == #) y++;", 2100, "i % 2100")
        self.assertEqual(log.count("not compiled, as it has too many blocks"), 1, log)

    def test_a_method_just_below_the_limit_is_compiled(self) -> None:
        log = self.run_wide_method("if (x == #) y++;", 1900, "i % 1900")
        self.assertIn("Wide.wide", COMPILED.findall(log))
