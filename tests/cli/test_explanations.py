"""The lines that follow the stack trace of a linkage error."""

from __future__ import annotations

from jars import JarTest, unverifiable, with_major
from support import HOTSPOT, RELEASE

BROKEN = "app.jar:second.jar"


class ExplanationTest(JarTest):
    def explain(self, name: str, class_path: str = BROKEN) -> list[str]:
        """The lines come last, and the error and the exit code are HotSpot's."""
        ours = self.java("-cp", class_path, f"app.{name}")
        theirs = self.java("-cp", class_path, f"app.{name}", vm=HOTSPOT)
        self.assertEqual(ours.returncode, theirs.returncode, ours.stderr)
        self.assertEqual(
            ours.stderr.split(":")[0].split("\n")[0], theirs.stderr.split(":")[0].split("\n")[0]
        )
        lines = ours.stderr.replace(f"{self.folder.resolve()}/", "").split("\nibrik: ")[1:]
        self.assertNotIn("\n", "".join(lines)[:-1])
        return [line.rstrip("\n") for line in lines]

    def test_a_method_that_a_later_jar_has(self) -> None:
        for name in ("Method", "Wrapped"):
            self.assertEqual(
                self.explain(name, f"{BROKEN}:first.jar"),
                [
                    "lib.Api is from second.jar, by loader 'app'.",
                    "app.Method is from app.jar, by loader 'app'.",
                    "first.jar has a copy of lib.Api with that method, "
                    "but comes later on the class path.",
                    "The nearest that exists is void lib.Api.greet(java.lang.CharSequence).",
                ],
            )

    def test_a_field_of_another_type(self) -> None:
        self.assertEqual(
            self.explain("Field")[-1], "The nearest that exists is long lib.Api.count."
        )

    def test_other_errors_name_both_jars(self) -> None:
        for name in ("Handle", "Access", "Static"):
            with self.subTest(name):
                self.assertEqual(
                    self.explain(name)[:2],
                    [
                        "lib.Api is from second.jar, by loader 'app'.",
                        f"app.{name} is from app.jar, by loader 'app'.",
                    ],
                )
        self.assertEqual(
            self.explain("Derived"),
            ["app/Child.class is in app.jar.", "lib.Base is from second.jar, by loader 'app'."],
        )

    def test_a_missing_class(self) -> None:
        for name in ("Missing", "InThread"):
            self.assertEqual(
                self.explain(name, f"{BROKEN}:typo.jar")[1:],
                [
                    "lib/Gone.class is in none of the 3 places known to be searched.",
                    "second.jar has other classes of its package: is it the right version?",
                    "The loader cannot read typo.jar: No such file or directory.",
                ],
            )

    def test_a_bad_class_file(self) -> None:
        same = self.first["lib/Same.class"]
        self.jar("new.jar", {"lib/Same.class": with_major(same, 45 + RELEASE)})
        self.assertEqual(
            self.explain("Fine", "app.jar:new.jar:first.jar")[1:],
            ["lib/Same.class is in new.jar.", "Another lib/Same.class comes later, in first.jar."],
        )
        self.jar("bad.jar", {"lib/Same.class": unverifiable(same)})
        lines = self.explain("Fine", "app.jar:bad.jar")
        self.assertIn("lib.Same is from bad.jar, by loader 'app'.", lines)

    def test_a_failed_initializer(self) -> None:
        for name in ("Once", "Twice"):
            origin, failure, *_ = self.explain(name)
            self.assertEqual(origin, "app.Fragile is from app.jar, by loader 'app'.")
            self.assertIn("first failed with java.lang.NumberFormatException", failure)
            self.assertIn(r'"\u001b[2J"', failure)
            self.assertIn("at app.Fragile.<clinit>(Fragile.java:1)", failure)

    def test_a_cast_between_namesakes(self) -> None:
        self.jar("other é.jar", self.first)
        text = "\n".join(self.explain("Cast"))
        self.assertIn("lib.Same is from second.jar, by loader 'app'.", text)
        self.assertIn("lib.Same is from other é.jar, by loader 'plugin' @", text)

    def test_nothing_is_added_to_other_endings(self) -> None:
        for name in ("Plain", "Handled", "Own", "Fine"):
            with self.subTest(name):
                self.assertEqual(self.explain(name), [])
