"""A run from the boot snapshot sees its own surroundings, and the snapshot none of a run's."""

import os
import pty
import signal
import subprocess

from snapshot_support import SnapshotTest, surroundings_class
from support import HOTSPOT, ROOT, Variables

OPENS = [f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in ("io", "util.concurrent")]


class SameAsCold(SnapshotTest):
    def setUp(self) -> None:
        super().setUp()
        self.make_snapshot()

    def assert_same(self, *options: str, env: Variables = {}, share: str = "on") -> None:
        cold, warm = (
            self.java(f"-Xshare:{mode}", *options, "Surroundings", "all", env=env)
            for mode in ("off", share)
        )
        self.assertEqual((cold.returncode, cold.stdout.count("initialized")), (0, 1), cold.stderr)
        self.assertEqual((warm.returncode, warm.stderr), (0, cold.stderr))
        self.assertEqual(warm.stdout.splitlines(), cold.stdout.splitlines())

    def test_settings_that_are_patched_share_one_snapshot(self) -> None:
        self.write("other/Surroundings.class", surroundings_class())
        patched: tuple[list[str], ...] = (
            [],
            ["-Xint", "-Xmx48m", "-Xss2m", "-XX:ActiveProcessorCount=7"],
            ["-XX:MaxDirectMemorySize=1m"],
            ["-ea", "-da:com.example..."],
            ["-cp", "absent:other"],
            ["-Xbootclasspath/a:absent"],
            ["-Dname=value", "-Dapplication.mode=fast", "-Duser.timezone=Asia/Tokyo"],
            ["-Duser.home=/a", "-Duser.name=b", "-Djava.library.path=/c:/d"],
            [f"-Duser.dir={self.folder}/other", f"-Djava.io.tmpdir={self.folder}"],
            ["-Dhttps.proxyHost=example.invalid", "-Djava.awt.headless=true"],
            ["--add-opens=java.base/java.lang=ALL-UNNAMED", "--add-reads=java.sql=ALL-UNNAMED"],
            ["--add-exports=java.base/sun.nio.ch=ALL-UNNAMED"],
            ["--add-opens=absent/p=ALL-UNNAMED"],
        )
        for options in patched:
            with self.subTest(options):
                self.assert_same(*options)
        self.assert_same(env={"TZ": "America/Lima", "LD_LIBRARY_PATH": "/e", "CLASSPATH": "other"})
        self.assertEqual(len(self.snapshots()), 1)

    def test_another_working_directory(self) -> None:
        self.folder = self.write("d\u00e9j\u00e0/Surroundings.class", surroundings_class()).parent
        self.assert_same()
        self.assertEqual(len(self.snapshots()), 1)

    def test_settings_that_are_keyed_have_a_snapshot_each(self) -> None:
        keyed = (
            ["-Dfile.encoding=ISO-8859-1"],
            ["-Dstdout.encoding=ISO-8859-1", "-Dsun.stdout.encoding=ISO-8859-1"],
            ["-Duser.language=de", "-Duser.country=CH"],
            ["--add-modules=ALL-SYSTEM", "--limit-modules=java.sql"],
            ["--enable-native-access=ALL-UNNAMED"],
            ["-Djava.security.manager=disallow"],
            ["-Djava.lang.Integer.IntegerCache.high=1000"],
            ["-esa"],
            ["-ea:java.util..."],
            ["-Xverify:all"],
            ["-Xrs"],
        )
        for options in keyed:
            with self.subTest(options):
                self.assert_same(*options)
        self.assert_same(env={"LC_ALL": "C"})
        self.assertEqual(len(self.snapshots()), len(keyed) + 2)

    def test_settings_that_the_boot_depends_on_make_it_cold(self) -> None:
        for option, reason in (
            ("-Djdk.util.jar.version=9", "jdk.util.jar.version"),
            ("-Dline.separator=\r\n", "line.separator"),
            ("--module-path=absent", "jdk.module.path"),
            ("--patch-module=java.sql=absent", "jdk.module.patch"),
        ):
            with self.subTest(option):
                self.assert_cold(self.log(option), reason)
                self.assert_same(option, share="auto")
        self.assertEqual(len(self.snapshots()), 1)

    def test_boot_that_warns_does_so_each_time(self) -> None:
        for _ in range(2):
            self.assert_same("--add-modules=jdk.incubator.vector", share="auto")
        outcome = self.java("-Xlog:cache", "--add-modules=jdk.incubator.vector", "-version")
        self.assertIn("an attempt within the last hour failed", outcome.stdout)

    def test_boot_that_fails_does_so_as_on_hotspot(self) -> None:
        for option in ("--add-modules=absent", "--add-opens=malformed"):
            with self.subTest(option):
                ours, theirs = self.java(option, "Probe"), self.java(option, "Probe", vm=HOTSPOT)
                self.assertEqual((ours.returncode, ours.stdout), (1, theirs.stdout))


class OwnProcess(SnapshotTest):
    def setUp(self) -> None:
        super().setUp()
        self.make_snapshot()

    def test_chance_differs_between_runs(self) -> None:
        runs = [self.java("-Xshare:on", "Surroundings", "chance").stdout for _ in range(8)]
        _, *values = zip(*(run.splitlines() for run in runs), strict=True)
        self.assertEqual([len(set(value)) > 1 for value in values], [True] * 4, runs)

    def test_processor_count_and_append_mode(self) -> None:
        output = self.folder / "output"
        for mode, count, expected in (("wb", 3, "false"), ("ab", 5, "true")):
            with self.subTest(mode), output.open(mode) as file:
                options = ["-Xshare:on", f"-XX:ActiveProcessorCount={count}", *OPENS]
                self.spawn(*options, "Surroundings", "internals", stdout=file).wait(60)
                self.assertEqual(output.read_text().split()[-2:], [str(count), expected])

    def on_terminal(self, *arguments: str) -> bytes:
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.assertEqual(self.spawn(*arguments, stdout=theirs).wait(60), 0)
        os.write(theirs, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(ours, 4096)
        return shown

    def test_terminal_keeps_its_encoding(self) -> None:
        self.assert_makes(self.log("-Dfile.encoding=ISO-8859-1"))
        shown = self.on_terminal("-Xshare:on", "-Dfile.encoding=ISO-8859-1", "Surroundings", "text")
        self.assertIn("\u00e9".encode(), shown)

    def test_properties_that_programs_set_in_main_still_act(self) -> None:
        outcome = self.java("-Xshare:on", "Surroundings", "late")
        self.assert_prints(outcome, "initialized\nAsia/Tokyo\ntrue")

    def test_locale_providers_are_this_runs(self) -> None:
        service = "META-INF/services/java.text.spi.DecimalFormatSymbolsProvider"
        self.write(service, b"Surroundings$Symbols\n")
        for arguments, point in (
            (["Surroundings", "numbers"], "."),
            (["Surroundings", "numbers", "SPI,CLDR"], "_"),
            (["-Djava.locale.providers=SPI,CLDR", "Surroundings", "numbers"], "_"),
        ):
            with self.subTest(arguments):
                outcome = self.java("-Xshare:on", *arguments)
                self.assert_prints(outcome, f"initialized\n{point}\n2,5\ntrue")

    def test_main_class_that_sets_what_the_training_has_read(self) -> None:
        source = """class Early { public static void main(String[] a) {
            System.setProperty("jdk.util.jar.version", "9");
            System.out.println(java.util.jar.JarFile.runtimeVersion().feature()); } }"""
        self.write("Early.java", source.encode())
        self.java("-m", "jdk.compiler/com.sun.tools.javac.Main", "Early.java")
        self.assert_prints(self.java("Early"), "9")
        self.assertIn("may set the property", self.java("-Xlog:cache", "Early").stdout)

    def test_appended_boot_class_path(self) -> None:
        self.write_jar("boot.jar")
        (self.folder / "Probe.class").unlink()
        options = ["-Xshare:on", "-Xbootclasspath/a:boot.jar"]
        self.assert_prints(self.java(*options, "Probe", "arguments"), "arguments")

    def test_threads_race_to_the_dormant_libraries(self) -> None:
        outcome = self.java("-Xshare:on", "Surroundings", "libraries")
        self.assert_prints(outcome, "initialized" + "\ntrue 2768625435" * 8)

    def signalled(self, number: int, disposition: signal.Handlers) -> tuple[int, bytes]:
        process = self.spawn(
            "-Xshare:on",
            "Surroundings",
            "wait",
            stdin=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(number, disposition),
        )
        assert process.stdout
        self.assertIn(b"ready\n", iter(process.stdout.readline, b""))
        process.send_signal(number)
        if disposition == signal.SIG_DFL:
            process.wait(60)
        printed, _ = process.communicate(timeout=60)
        return process.returncode, printed

    def test_signals_are_as_this_process_got_them(self) -> None:
        self.snapshots()[0].unlink()
        self.assertEqual(self.signalled(signal.SIGHUP, signal.SIG_IGN), (0, b"hook\n"))
        self.assertEqual(self.signalled(signal.SIGHUP, signal.SIG_DFL), (129, b"hook\n"))


class Contents(SnapshotTest):
    def test_holds_nothing_of_the_run_that_made_it(self) -> None:
        secret = "s3cr3t"
        self.folder = self.write(f"{secret}-directory/.keep", b"").parent
        jar = self.write_jar(f"{secret}.jar")
        options = [f"-D{name}=/{secret}" for name in (secret, "user.home", "java.library.path")]
        variables = dict.fromkeys((secret, "CLASSPATH", "LD_LIBRARY_PATH", "HOME"), f"/{secret}")
        outcome = self.java("-Xshare:on", *options, "-jar", jar, "arguments", secret, env=variables)
        self.assert_prints(outcome, f"arguments|{secret}")
        self.assertTrue(self.snapshots())
        for file in self.cache.iterdir():
            contents = file.read_bytes()
            for text in (secret.encode(), secret.encode("utf-16-le"), bytes(self.cache.parent)):
                self.assertFalse(text in contents, f"{file.name} holds {text!r}")

    def hello(self, *options: str) -> dict[str, list[str]]:
        """What Hello World prints besides its greeting, from a directory and from a jar."""
        source = ROOT / "examples" / "Hello.java"
        self.java("-m", "jdk.compiler/com.sun.tools.javac.Main", "-d", ".", source)
        self.java("-m", "jdk.jartool/sun.tools.jar.Main", "cfe", "h.jar", "Hello", "Hello.class")
        self.assert_makes(self.log())
        self.assertEqual(len(self.snapshots()), 3, "each of the tools has one too")
        printed = {}
        for way in (["Hello"], ["-jar", "h.jar"]):
            printed[way[0]] = lines = self.java("-Xshare:on", *options, *way).stdout.splitlines()
            lines.remove("Hello, World!")
        return printed

    def test_hello_world_parses_no_boot_class(self) -> None:
        for way, lines in self.hello("-verbose:class").items():
            with self.subTest(way):
                loaded = [line.split()[1] for line in lines if not line.endswith(": snapshot")]
                self.assertEqual(loaded, ["Hello"])

    def test_hello_world_compiles_nothing(self) -> None:
        self.assertEqual(self.hello("-XX:+PrintCompilation"), {"Hello": [], "-jar": []})

    def test_is_the_same_for_every_way_of_running(self) -> None:
        self.assert_makes(self.log("-Xint", "-XX:+StressGC"))
        self.assert_reuses(self.log())
