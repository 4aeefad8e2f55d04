"""Flags that change behaviour do so as on HotSpot, and the manual lists the parser's table."""

import re
import signal
import sys
from pathlib import Path

from support import HOTSPOT, IBRIK, ROOT, Outcome, VmTest


class FlagTest(VmTest):
    def setUp(self) -> None:
        super().setUp()
        self.add_classes("Flagged")

    def both(self, *arguments: str) -> tuple[Outcome, Outcome]:
        ours, stock = self.java(*arguments), self.java(*arguments, vm=HOTSPOT)
        self.assertEqual(ours.returncode, stock.returncode, ours.stdout + ours.stderr)
        return ours, stock

    def assert_both_print(self, line: str, *arguments: str) -> None:
        for outcome in self.both(*arguments):
            self.assert_prints(outcome, line)


class Behaviour(FlagTest):
    def test_stack_traces(self) -> None:
        for flag, frames in (
            ("+StackTraceInThrowable", 1024),
            ("-StackTraceInThrowable", 0),
            ("MaxJavaStackTraceDepth=5", 5),
            ("MaxJavaStackTraceDepth=2000", 2000),
            ("MaxJavaStackTraceDepth=0", 3002),
        ):
            with self.subTest(flag):
                self.assert_both_print(str(frames), f"-XX:{flag}", "Flagged", "trace")

    def test_shared_boxes(self) -> None:
        self.assert_both_print("500000", "-XX:AutoBoxCacheMax=499", "-Xbatch", "Flagged", "boxes")

    def test_commands_run_once_when_memory_runs_out(self) -> None:
        flag = "-XX:OnOutOfMemoryError=echo one; echo 100%%; kill -0 %p"
        for outcome in self.both("-Xmx16m", flag, "Flagged", "exhaust"):
            printed = [line for line in outcome.stdout.splitlines() if not line.startswith("#")]
            self.assertEqual(printed, ["one", "100%", "survived", "survived"])
            self.assertRegex(outcome.stdout, r'Executing /bin/sh -c "kill -0 \d+"')

    def test_crash_when_memory_runs_out(self) -> None:
        ours, stock = self.both("-Xmx16m", "-XX:+CrashOnOutOfMemoryError", "Flagged", "exhaust")
        self.assertEqual(ours.returncode, -signal.SIGABRT)
        self.assertEqual(ours.stdout.splitlines()[0], stock.stdout.splitlines()[0])

    def test_limit_on_open_files(self) -> None:
        for flag, is_kept in (("-XX:+MaxFDLimit", False), ("-XX:-MaxFDLimit", True)):
            script = f'ulimit -Sn 200 && exec "$0" {flag} Flagged files'
            ours, stock = (self.java("-c", script, vm, vm=Path("sh")) for vm in (IBRIK, HOTSPOT))
            self.assertEqual((ours.stdout, " 200 " in ours.stdout), (stock.stdout, is_kept))

    def test_management_agent_is_started(self) -> None:
        """It reads its configuration before it opens any port."""
        flags = ["-Dcom.sun.management.jmxremote", "-Dcom.sun.management.config.file=absent"]
        for outcome in self.both(*flags, "Probe", "arguments"):
            self.assertIn("Config file not found: absent", outcome.stderr)


class Sources(FlagTest):
    def test_options_file_stands_where_it_is_named(self) -> None:
        self.write("options", b"-Dkey='from the file'\r\n\r\n-Xmx64m")
        probe = ["Probe", "property", "key"]
        self.assert_both_print("from the file", "-Dkey=before", "-XX:VMOptionsFile=options", *probe)
        self.assert_both_print("after", "-XX:VMOptionsFile=options", "-Dkey=after", *probe)

    def test_flags_file_is_the_weakest(self) -> None:
        self.write("flags", b"# shallow\r\n+UseSerialGC\r\nMaxJavaStackTraceDepth=7\r\n")
        self.assert_both_print("7", "-XX:Flags=flags", "Flagged", "trace")
        flags = ["-XX:MaxJavaStackTraceDepth=9", "-XX:Flags=flags"]
        self.assert_both_print("9", *flags, "Flagged", "trace")

    def test_bad_files(self) -> None:
        self.write("loop", b"-XX:VMOptionsFile=loop")
        self.assert_refused(["-XX:VMOptionsFile=loop", "-version"], "may not refer")
        self.assert_refused(["-XX:VMOptionsFile=absent", "-version"], "absent")


class Verdicts(FlagTest):
    def test_flags_of_other_releases_and_malformed_ones(self) -> None:
        said = re.compile(r"Ignoring option \w+|^[A-Z].* VM option '.*'", re.MULTILINE)
        for flag in (
            *("+UseBiasedLocking", "+ZGenerational", "+UseSharedSpaces", "SuspendRetryCount=1"),
            *("MaxPermSize=1m", "+UseConcMarkSweepGC", "+UseCompactObjectHeaders"),
            *("UseG1GC", "+UseG1GC=1", "+NewRatio", "NewRatio=x", "ReservedCodeCacheSize=64m"),
        ):
            with self.subTest(flag):
                ours, stock = self.both(f"-XX:{flag}", "-version")
                self.assertEqual(said.findall(ours.stderr), said.findall(stock.stderr))

    def test_options_of_old_scripts(self) -> None:
        for option in ("-Djava.ext.dirs=x", "-Djava.endorsed.dirs=x", "-Xbootclasspath/p:x"):
            self.assert_refused([option, "-version"], option)
        shown = self.java("-Djava.ext.dirs=", "-XshowSettings:properties", "-version")
        self.assertIn("java.ext.dirs = ", shown.stderr)
        accepted = ["-Djava.endorsed.dirs=", "-Xmaxf0.9", "-Xminf0.1", "-Xmaxjitcodesize64m"]
        self.assert_both_print("arguments", *accepted, "-noverify", "-Xdiag", "Probe", "arguments")

    def test_launcher_options_that_ask_the_vm(self) -> None:
        for option in ("--list-modules", "--describe-module=java.sql", "--validate-modules"):
            ours, stock = self.both(option)
            self.assertCountEqual(ours.stdout.splitlines(), stock.stdout.splitlines())
        ours, _ = self.both("-XshowSettings:all", "-Xmx64m", "--dry-run", "Probe", "exit", "1")
        self.assertIn("Max. Heap Size: 64.00M", ours.stderr)


class Printing(FlagTest):
    def test_final_flags(self) -> None:
        line = r"(?m)^ +size_t MaxHeapSize += 67108864 +\{product\} \{command line\}$"
        for outcome in self.both("-Xmx64m", "-XX:+PrintFlagsFinal", "-version"):
            self.assertRegex(outcome.stdout, line)
            self.assertRegex(outcome.stdout, r" bool UseCompressedOops += true ")

    def test_locking_mode_is_that_of_a_lock_stack(self) -> None:
        outcome = self.java("-XX:+PrintFlagsFinal", "-version")
        self.assertRegex(outcome.stdout, r" LockingMode += 2 ")

    def test_given_flags(self) -> None:
        flags = ["-XX:+PrintCommandLineFlags", "-XX:+PrintVMOptions", "-XX:NewRatio=3"]
        for outcome in self.both("-Xmx64m", *flags, "-version"):
            self.assertRegex(outcome.stdout, "-XX:MaxHeapSize=67108864 .*-XX:NewRatio=3 ")
            self.assertIn("VM option 'NewRatio=3'\n", outcome.stdout)

    def test_logs_go_to_their_files(self) -> None:
        flags = ["-Xlog:disable", "-Xloggc:gc-%p.log", '-Xlog:class+load:file="a:b.log":uptime']
        for vm in (IBRIK, HOTSPOT):
            self.assertNotIn("[info]", self.java(*flags, "Flagged", "collect", vm=vm).stdout)
            (collections,) = self.folder.glob("gc-[0-9]*.log")
            self.assertGreaterEqual(collections.read_text().count("Pause Full"), 12)
            self.assertIn("Flagged source: ", (self.folder / "a:b.log").read_text())
            collections.unlink()
        self.assertTrue((self.folder / "a:b.log.0").exists(), "an old log is kept")
        self.assert_refused(["-Xlog:gc:absent/gc.log", "-version"], "absent/gc.log")

    def test_logs_rotate(self) -> None:
        for vm, name in ((IBRIK, "ours"), (HOTSPOT, "stock")):
            self.java(f"-Xlog:gc:{name}::filecount=2,filesize=200", "Flagged", "collect", vm=vm)
            self.assertEqual({log.suffix for log in self.folder.glob(f"{name}*")}, {"", ".0", ".1"})


class Manual(VmTest):
    def test_it_lists_the_table(self) -> None:
        written = self.java(ROOT / "tools/manual", IBRIK, ".", vm=Path(sys.executable))
        self.assertEqual(written.returncode, 0, written.stderr)
        for name in ("options.md", "ibrik.1"):
            fresh, kept = (folder / name for folder in (self.folder, ROOT / "docs"))
            self.assertEqual(fresh.read_text(), kept.read_text(), "run ./dev manual")
            self.assertIn("MaxRAMPercentage", fresh.read_text())

    def test_completion(self) -> None:
        script = """. "$0"; COMP_LINE="ibrik $2" COMP_POINT=99 COMP_CWORD=1
                    _ibrik "$1" "${2##*:}"; echo "${COMPREPLY[@]}" """
        for typed, offered in (("ho", "home"), ("-Xmx", "-Xmx"), ("-XX:-MaxFD", "-MaxFDLimit")):
            arguments = ["-c", script, str(ROOT / "packaging/completion.bash"), str(IBRIK), typed]
            self.assert_prints(self.java(*arguments, vm=Path("bash")), offered)
