"""ibrik check"""

from __future__ import annotations

import json
import os
import pty
import random
import subprocess
import zipfile
from typing import Any

from jars import JarTest, compile_sources, unverifiable, with_major
from support import HOTSPOT, IBRIK, RELEASE, shared_folder

SAME = "lib/Same.class"


class CheckTest(JarTest):
    def report(self, *arguments: str) -> Any:
        outcome = self.java("check", "--json", *arguments)
        self.assertIn(outcome.returncode, (0, 1), outcome.stderr)
        report = json.loads(outcome.stdout)
        self.assertEqual(report["sound"], outcome.returncode == 0)
        return report

    def subjects(self, *arguments: str) -> list[tuple[str, str]]:
        return [(found["cause"], found["subject"]) for found in self.report(*arguments)["findings"]]

    def test_a_sound_path_is_checked_without_running_it(self) -> None:
        outcome = self.java("check", "-cp", "app.jar:first.jar")
        count = len(self.application) + len(self.first)
        self.assertRegex(outcome.stdout, rf"\AChecked {count} classes .*: no problems\.\n\Z")
        self.assertEqual((outcome.returncode, outcome.stderr), (0, ""))

    def test_nothing_is_wrong_in_the_jdk(self) -> None:
        report = self.report("--jdk")
        self.assertEqual(report["findings"], [])
        self.assertGreater(report["classes"], 20000)

    def test_each_cause_is_what_hotspot_throws(self) -> None:
        findings = self.report("-cp", "app.jar:second.jar")["findings"]
        causes = {user["name"]: found["cause"] for found in findings for user in found["classes"]}
        for name, cause, error in [
            ("Method", "missing-method", "NoSuchMethodError"),
            ("Handle", "missing-method", "NoSuchMethodError"),
            ("Field", "missing-field", "NoSuchFieldError"),
            ("Access", "illegal-access", "IllegalAccessError"),
            ("Static", "incompatible", "IncompatibleClassChangeError"),
            ("Abstract", "incompatible", "InstantiationError"),
            ("Missing", "missing-class", "NoClassDefFoundError"),
            ("Logging", "absent", "NoClassDefFoundError"),
        ]:
            with self.subTest(name):
                self.assertEqual(causes[f"app.{name}"], cause)
                run = self.java("-cp", "app.jar:second.jar", f"app.{name}", vm=HOTSPOT)
                self.assertIn(f"java.lang.{error}", run.stderr.splitlines()[0])
        self.assertEqual(causes["app.Job"], "unimplemented")
        self.assertEqual(causes["app.Child"], "incompatible")
        self.assertNotIn("app.Derived", causes, "it only uses the class that is at fault")
        self.assertNotIn("app.Fine", causes)

    def test_the_report_names_the_jars(self) -> None:
        outcome = self.java("check", "-cp", "app.jar:second.jar:first.jar")
        self.assertEqual(outcome.returncode, 1)
        self.assertIn(
            "  void lib.Api.greet(java.lang.String)\n"
            "    used by app.Method.main (app.jar)\n"
            "    lib.Api is from second.jar.\n"
            "    first.jar has a copy of lib.Api with that method, "
            "but comes later on the class path.\n"
            "    The nearest that exists is void lib.Api.greet(java.lang.CharSequence).\n",
            outcome.stdout,
        )
        self.assertIn("  void lib.Api.open() is private to its package\n", outcome.stdout)
        self.assertIn("second.jar hides classes of first.jar\n    in lib.Api (", outcome.stdout)

    def test_identical_copies_are_only_a_note(self) -> None:
        self.jar("copy.jar", self.first)
        report = self.report("-cp", "first.jar:copy.jar:./first.jar")
        self.assertTrue(report["sound"])
        self.assertEqual([found["cause"] for found in report["findings"]], ["duplicate"])

    def test_a_package_of_the_jdk_hides_the_class_path(self) -> None:
        self.jar("xml.jar", {"javax/xml/XMLConstants.class": self.first[SAME]})
        expected = [("shadowed", "module java.xml hides classes of xml.jar")]
        self.assertEqual(self.subjects("-cp", "xml.jar"), expected)

    def test_optional_dependencies_leave_it_sound(self) -> None:
        user = {"app/Logging.class": self.application["app/Logging.class"]}
        self.jar("plain.jar", user)
        self.jar(
            "osgi.jar",
            user,
            'Import-Package: a;version="[1,2)",extra.l\r\n og;resolution:=optional\r\n',
        )
        self.assertFalse(self.report("-cp", "plain.jar")["sound"])
        for arguments in (["-cp", "osgi.jar"], ["-cp", "plain.jar", "--optional", "extra"]):
            report = self.report(*arguments)
            self.assertTrue(report["sound"])
            self.assertEqual(report["findings"][0]["missing"], ["extra.log.Logger"])

    def test_bad_class_files(self) -> None:
        same = self.first[SAME]
        for data, cause, subject in [
            (with_major(same, 45 + RELEASE), "version", f"bad.jar needs Java {RELEASE + 1}"),
            (same[:-1], "malformed", "Truncated class file"),
            (unverifiable(same), "verification", "lib/Same.<init>()V @0: "),
            (self.first["lib/Gone.class"], "misplaced", "bad.jar"),
        ]:
            with self.subTest(cause):
                self.jar("bad.jar", {SAME: data})
                [found] = self.subjects("-cp", "bad.jar")
                self.assertEqual(found[0], cause)
                self.assertIn(subject, found[1])

    def test_a_manifest_leads_to_more_jars(self) -> None:
        self.jar("a b/é/first.jar", self.first, "Class-Path: ../main.jar\r\n")
        manifest = "Main-Class: app.Fine\r\nClass-Path: %C3%A9/fir\r\n st.jar none.jar\r\n"
        self.jar("a b/main.jar", self.application, manifest)
        report = self.report("-jar", "a b/main.jar")
        self.assertTrue(report["sound"])
        self.assertEqual(report["class_path"], ["a b/main.jar", "a b/é/first.jar", "a b/none.jar"])
        self.assertEqual(self.java("-jar", "a b/main.jar", vm=HOTSPOT).returncode, 0)

    def test_the_main_class_must_exist(self) -> None:
        self.jar("main.jar", self.first, "Main-Class: app.None\r\n")
        expected = [("missing-class", "app.None, the Main-Class of main.jar")]
        self.assertEqual(self.subjects("-jar", "main.jar"), expected)

    def test_packages_that_a_module_keeps_to_itself(self) -> None:
        export = "java.base/jdk.internal.misc"
        source = {"Inside": "class Inside { boolean up = jdk.internal.misc.VM.isBooted(); }"}
        classes = compile_sources("inside", source, f"--add-exports={export}=ALL-UNNAMED")
        self.jar("in.jar", classes, f"Add-Exports: {export}\r\n")
        reason = "module java.base does not export jdk.internal.misc to unnamed module"
        self.assertEqual(self.subjects("-cp", "in.jar"), [("illegal-access", reason)])
        self.assertEqual(self.subjects("-jar", "in.jar"), [])
        self.assertEqual(
            self.subjects("-cp", "in.jar", "--add-exports", f"{export}=ALL-UNNAMED"), []
        )

    def test_wildcards_and_directories(self) -> None:
        self.jar("my libs/first.jar", self.first)
        self.write("my libs/notes.txt", b"")
        for name, data in self.application.items():
            self.write(f"clässes/{name}", data)
        self.write("clässes/module-info.class", b"never read")
        report = self.report("-cp", "clässes/:my libs/*")
        self.assertEqual(report["findings"], [])
        self.assertEqual(report["classes"], len(self.application) + len(self.first))

    def test_a_multi_release_jar_gives_its_newest_fitting_version(self) -> None:
        entries = {
            SAME: b"too old",
            f"META-INF/versions/9/{SAME}": b"too old",
            f"META-INF/versions/11/{SAME}": self.first[SAME],
            f"META-INF/versions/{RELEASE + 1}/{SAME}": b"too new",
            "META-INF/versions/9/module-info.class": b"never read",
        }
        self.jar("multi.jar", entries, "Multi-Release: true\r\n")
        self.jar("single.jar", entries)
        self.assertEqual(self.subjects("-cp", "multi.jar"), [])
        self.assertEqual(self.subjects("-cp", "single.jar")[0][0], "malformed")

    def test_jars_of_unusual_form(self) -> None:
        self.write("script.jar", b"#!/bin/sh\n" + (self.folder / "first.jar").read_bytes())
        with zipfile.ZipFile(self.folder / "wide.jar", "w") as jar:
            jar.comment = b"PK\5\6 is no record here, however long this comment is"
            for number in range(1 << 16):
                jar.writestr(str(number), b"")
            jar.writestr(SAME, self.first[SAME])
        self.assertEqual(self.report("-cp", "script.jar")["classes"], len(self.first))
        self.assertEqual(self.report("-cp", "wide.jar")["classes"], 1)

    def test_damaged_jars_are_reported(self) -> None:
        whole = (self.folder / "first.jar").read_bytes()
        generator = random.Random(1)
        for number in range(200):
            damaged = bytearray(whole)
            for _ in range(3):
                damaged[generator.randrange(len(whole))] = generator.randrange(256)
            self.write(f"damaged/{number}.jar", damaged)
        self.assertFalse(self.report("-cp", "damaged/*")["sound"])
        self.write("cut.jar", whole[:-30])
        found = self.subjects("-cp", "first.jar:cut.jar:none.jar")
        self.assertEqual([cause for cause, _ in found], ["unreadable"] * 2)

    def test_control_characters_are_escaped(self) -> None:
        self.jar("\x1b[31m.jar", {"\x1b]0;\x9b\n.class": b""})
        text = self.java("check", "-cp", "\x1b[31m.jar").stdout
        self.assertIn(r"in \u001b]0;\u009b\u000a (\u001b[31m.jar)", text)
        self.assertNotIn("\x1b", text)

    def test_a_terminal_gets_a_progress_bar(self) -> None:
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        env = {"JAVA_HOME": os.environ["JAVA_HOME"], "IBRIK_CACHE_DIR": f"{shared_folder()}/cache"}
        command = [str(IBRIK), "check", "-cp", "first.jar"]
        subprocess.run(
            command,
            cwd=self.folder,
            env=env,
            stdout=subprocess.DEVNULL,
            stderr=terminal,
            check=True,
            timeout=60,
        )
        self.assertRegex(os.read(reader, 1000).decode(), rf"\r\[ +\] 0/{len(self.first)} classes")

    def test_what_cannot_be_checked_exits_with_2(self) -> None:
        cases: list[tuple[list[str], str]] = [
            ([], "needs -cp"),
            (["-cp"], "a value must follow -cp"),
            (["--bytes"], "unknown option --bytes"),
            (["app.jar"], "was given app.jar"),
            (["-cp", "first.jar", "-jar", "app.jar"], "give -cp or -jar"),
            (["-jar", "none.jar"], "cannot read none.jar: No such file"),
            (["-jar", "Probe.class"], "it is not a jar"),
        ]
        for arguments, cause in cases:
            with self.subTest(arguments):
                outcome = self.java("check", *arguments)
                self.assertEqual((outcome.returncode, outcome.stdout), (2, ""))
                self.assertIn(cause, outcome.stderr)
