"""The launcher finds a JDK, takes java's arguments, and starts no VM but Ibrik."""

import os
import shutil

from support import HOTSPOT, IBRIK, JDK, ROOT, Outcome, Variables, VmTest, javac

LIBJVM = IBRIK.resolve().parents[1] / "lib" / "ibrik" / "libjvm.so"


class FindingTheJdk(VmTest):
    def java_home(self, env: Variables) -> Outcome:
        return self.java("Probe", "jdk", env=env)

    def assert_one_line(self, outcome: Outcome, *causes: str) -> None:
        self.assertEqual((outcome.returncode, outcome.stdout), (1, ""))
        self.assertEqual(len(outcome.stderr.splitlines()), 1, outcome.stderr)
        for cause in causes:
            self.assertIn(cause, outcome.stderr)

    def test_ibrik_jdk_comes_before_java_home(self) -> None:
        self.assert_prints(self.java_home({"IBRIK_JDK": JDK, "JAVA_HOME": self.folder}), JDK)

    def test_empty_variable_counts_as_unset(self) -> None:
        self.assert_prints(self.java_home({"IBRIK_JDK": ""}), JDK)

    def test_java_on_path_is_followed_through_links_and_past_wrappers(self) -> None:
        self.write("wrappers/java", b"#!/bin/sh\n").chmod(0o755)
        (self.folder / "java").symlink_to(HOTSPOT)
        path = f"{self.folder}/absent::{self.folder}/wrappers:{self.folder}"
        self.assert_prints(self.java_home({"JAVA_HOME": None, "PATH": path}), JDK)

    def test_no_jdk(self) -> None:
        for path in (self.folder, None):
            with self.subTest(path=path):
                self.assert_one_line(self.java_home({"JAVA_HOME": None, "PATH": path}), "no JDK")

    def test_variable_that_names_no_jdk(self) -> None:
        for variable in ("IBRIK_JDK", "JAVA_HOME"):
            for value in (str(self.folder), "/x" * 3000):
                with self.subTest(variable, length=len(value)):
                    self.assert_one_line(self.java_home({variable: value}), variable, value)

    def test_unsupported_release(self) -> None:
        for version in ("1.8.0_392", "11.0.21", "170", "99-ea"):
            with self.subTest(version):
                self.write("release", f'JAVA_VERSION="{version}"\n'.encode())
                outcome = self.java_home({"JAVA_HOME": self.folder})
                self.assert_one_line(outcome, version, "not supported", "17")

    def test_jdk_without_its_launcher_library(self) -> None:
        shutil.copy(JDK / "release", self.folder)
        self.assert_one_line(self.java_home({"JAVA_HOME": self.folder}), "libjli.so")


class ChoosingTheVm(VmTest):
    def assert_only_ibrik(self, outcome: Outcome) -> None:
        mapped = [line for line in outcome.stdout.splitlines() if line.endswith("/libjvm.so")]
        files = {line.split(maxsplit=5)[5] for line in mapped}
        self.assertEqual(files, {str(LIBJVM.resolve())}, outcome.stderr)

    def test_name(self) -> None:
        self.assertIn("Ibrik", self.java("Probe", "property", "java.vm.name").stdout)

    def test_version(self) -> None:
        outcome = self.java("-version")
        self.assertEqual((outcome.returncode, outcome.stdout), (0, ""))
        stock = self.java("-version", vm=HOTSPOT)
        self.assertEqual(outcome.stderr.splitlines()[0], stock.stderr.splitlines()[0])
        self.assertIn("Ibrik", outcome.stderr)

    def test_no_option_loads_hotspot(self) -> None:
        choices = ["-server", "-client", f"-XXaltjvm={JDK}/lib/server"]
        cases = [[choice] for choice in choices] + [["-cp", ".", *choices], ["-ea"]]
        for options in cases:
            with self.subTest(options):
                self.assert_only_ibrik(self.java(*options, "Probe", "maps"))

    def test_no_variable_loads_hotspot(self) -> None:
        for variable, value in (
            ("LD_LIBRARY_PATH", f"{JDK}/lib/server"),
            ("JDK_ALTERNATE_VM", f"{JDK}/lib/server"),
            ("JDK_JAVA_OPTIONS", "-server"),
        ):
            with self.subTest(variable):
                self.assert_only_ibrik(self.java("Probe", "maps", env={variable: value}))

    def test_argument_of_a_module_does_not_load_hotspot(self) -> None:
        descriptor = self.write("module-info.java", b"module probe {}")
        source = (ROOT / "tests" / "cli" / "Probe.java").read_bytes()
        main = self.write("Probe.java", b"package p;" + source)
        javac("-d", self.folder / "probe", descriptor, main)
        self.assert_only_ibrik(self.java("-p", "probe", "-m", "probe/p.Probe", "maps", "-server"))

    def test_started_through_a_link(self) -> None:
        link = self.folder / "java"
        link.symlink_to(IBRIK)
        self.assert_only_ibrik(self.java("Probe", "maps", vm=link))


class Arguments(VmTest):
    def test_arguments_reach_the_program_unchanged(self) -> None:
        arguments = ["arguments", "", "two words", "é漢", "-server", "@file", "*"]
        self.assert_prints(self.java("Probe", *arguments), "|".join(arguments))

    def test_exit_code(self) -> None:
        self.assertEqual(self.java("Probe", "exit", "42").returncode, 42)

    def test_source_file(self) -> None:
        self.assert_prints(self.java(ROOT / "examples" / "Hello.java"), "Hello, World!")

    def test_class_path_wildcard(self) -> None:
        self.write_jar("lib/probe.jar")
        self.assert_prints(self.java("-cp", "lib/*", "Probe", "arguments"), "arguments")

    def test_argfile_with_crlf_quotes_and_comments(self) -> None:
        self.write("options", b'# a comment\r\n-Dkey="two words"\r\nProbe\r\nproperty\r\n')
        self.assert_prints(self.java("@options", "key"), "two words")

    def test_options_from_the_environment(self) -> None:
        for variable in ("JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"):
            with self.subTest(variable):
                outcome = self.java("Probe", "property", "key", env={variable: "-Da=b -Dkey=value"})
                self.assert_prints(outcome, "value")

    def test_paths_with_spaces_and_accents(self) -> None:
        jar = self.write_jar("café au lait/my app.jar")
        launcher = self.write("café au lait/bin/ibrik", IBRIK.read_bytes())
        launcher.chmod(0o755)
        (jar.parent / "lib").symlink_to(LIBJVM.parents[1])
        (jar.parent / "jdk").symlink_to(JDK)
        env = {"JAVA_HOME": jar.parent / "jdk", "IBRIK_CACHE_DIR": jar.parent / "cache"}
        self.assert_prints(self.java("-jar", jar, "arguments", vm=launcher, env=env), "arguments")


class Cache(VmTest):
    def assert_runs_quietly(self, *options: str, env: Variables) -> None:
        outcome = self.java(*options, "Probe", "arguments", env=env)
        self.assert_prints(outcome, "arguments")
        self.assertEqual(outcome.stderr, "")

    def test_share_off_leaves_the_cache_alone(self) -> None:
        cache = self.folder / "cache"
        self.assert_runs_quietly("-Xshare:off", env={"IBRIK_CACHE_DIR": cache})
        self.assertEqual(list(cache.rglob("*")), [])

    def test_unusable_directory(self) -> None:
        file = self.write("file", b"")
        for cache in (file, file / "below", self.folder / ("x" * 5000)):
            with self.subTest(length=len(str(cache))):
                self.assert_runs_quietly(env={"IBRIK_CACHE_DIR": cache})

    def test_default_directory(self) -> None:
        self.assert_runs_quietly(env={"IBRIK_CACHE_DIR": None, "XDG_CACHE_HOME": self.folder})
        self.assertTrue((self.folder / "ibrik").is_dir())

    def test_truncated_files_are_not_used(self) -> None:
        cache = self.folder / "cache"
        self.assert_runs_quietly(env={"IBRIK_CACHE_DIR": cache})
        files = [path for path in cache.rglob("*") if path.is_file()]
        self.assertTrue(files, "the first run saves a snapshot")
        for file in files:
            os.truncate(file, file.stat().st_size // 2)
        self.assert_runs_quietly(env={"IBRIK_CACHE_DIR": cache})
