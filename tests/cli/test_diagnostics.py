"""The JDK's tools, on HotSpot and on Ibrik itself, against a running Ibrik."""

import json
import os
import signal
import stat
import subprocess
import time
from pathlib import Path

from hprof import Dump
from support import HOTSPOT, IBRIK, JDK, RELEASE, VmTest, compiled, shared_folder

TOOLS = {
    "jcmd": "jdk.jcmd/sun.tools.jcmd.JCmd",
    "jps": "jdk.jcmd/sun.tools.jps.Jps",
    "jstack": "jdk.jcmd/sun.tools.jstack.JStack",
}


class DiagnosticsTest(VmTest):
    def start(self, *flags: str) -> None:
        self.target = subprocess.Popen(
            [IBRIK, *flags, "-Dcolour=red", "-cp", compiled("Watched"), "Watched"],
            cwd=self.folder,
            env={"JAVA_HOME": str(JDK), "IBRIK_CACHE_DIR": str(shared_folder() / "cache")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.enterContext(self.target)
        self.pid = str(self.target.pid)
        self.assertEqual(self.read_line(), "ready\n")

    def read_line(self) -> str:
        assert self.target.stdout
        return self.target.stdout.readline()

    def tool(self, name: str, *arguments: str, vm: Path = IBRIK) -> str:
        done = self.java("-m", TOOLS[name], *arguments, vm=vm)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def assert_shows_deadlock(self, dump: str) -> None:
        self.assertRegex(dump, r'"right" #\d+ daemon .*\n +java.lang.Thread.State: BLOCKED')
        self.assertRegex(dump, r"\(Watched.java:\d+\)\n\t- waiting to lock <.*java.lang.Object")
        self.assertRegex(dump, r"\(Watched.java:\d+\)\n\t- locked <.*java.lang.Object")
        self.assertIn('which is held by "left"', dump)
        self.assertIn("Found 1 deadlock.", dump)
        self.assertRegex(dump, r'"right" .* nid=0x[0-9a-f]+ waiting for monitor entry ')

    def assert_whole(self, path: Path) -> None:
        dump = Dump(path)
        self.assertEqual(dump.counts["Watched$Item"], 1234)
        self.assertEqual(dump.referenced - dump.defined, set())
        self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o600)

    def test_sigquit_dumps_threads_and_the_program_goes_on(self) -> None:
        # As in a child of HotSpot.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGQUIT})
        self.addCleanup(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        self.start()
        self.target.send_signal(signal.SIGQUIT)
        dump = ""
        while "Found 1" not in dump and (line := self.read_line()):
            dump += line
        self.assert_shows_deadlock(dump)
        self.target.communicate()
        self.assertEqual(self.target.returncode, 0)

    def test_tools_on_either_vm(self) -> None:
        self.start()
        for vm in (HOTSPOT, IBRIK):
            self.assert_shows_deadlock(self.tool("jcmd", self.pid, "Thread.print", vm=vm))
            self.assertRegex(
                self.tool("jstack", "-l", self.pid, vm=vm), r"synchronizers:\n\t- <.*ReentrantLock"
            )
        self.assertIn("colour=red", self.tool("jcmd", self.pid, "VM.system_properties"))
        self.assertRegex(
            self.tool("jcmd", self.pid, "GC.class_histogram"), r" 1234 +\d+  Watched\$Item\n"
        )
        unknown = self.java("-m", TOOLS["jcmd"], self.pid, "JFR.start")
        self.assertIn("no diagnostic command JFR.start", unknown.stdout + unknown.stderr)

    def test_a_wait_for_an_initializer_is_shown(self) -> None:
        self.start()
        deadline = time.monotonic() + 60
        line = "- waiting on the Class initialization monitor for Watched$Stuck"
        while line not in self.tool("jcmd", self.pid, "Thread.print"):
            self.assertLess(time.monotonic(), deadline)

    def test_a_tool_starts_the_local_jmx_agent(self) -> None:
        self.start("-Djava.rmi.server.hostname=127.0.0.1")
        self.tool("jcmd", self.pid, "ManagementAgent.start_local")
        self.assertIn("RMI TCP Accept", self.tool("jcmd", self.pid, "Thread.print"))

    def test_threads_are_dumped_to_a_file(self) -> None:
        self.start()
        path = self.folder / "all threads"
        if RELEASE < 21:
            refusal = self.java("-m", TOOLS["jcmd"], self.pid, "Thread.dump_to_file", "file")
            self.assertIn("needs JDK 21", refusal.stdout + refusal.stderr)
            return
        self.tool("jcmd", self.pid, "Thread.dump_to_file", f'"{path}"')
        self.assertIn('"main"', path.read_text())
        self.tool("jcmd", self.pid, "Thread.dump_to_file", "-overwrite -format=json", f'"{path}"')
        dump = json.loads(path.read_text())["threadDump"]
        self.assertEqual(int(dump["processId"]), self.target.pid)

    def test_listed_while_it_runs_and_private(self) -> None:
        self.start()
        deadline = time.monotonic() + 30
        while not (files := list(Path("/tmp").glob(f"hsperfdata_*/{self.pid}"))):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
        for vm in (HOTSPOT, IBRIK):
            self.assertRegex(self.tool("jps", "-v", vm=vm), f"{self.pid} Watched .*-Dcolour=red")
        self.tool("jcmd", self.pid, "VM.version")
        files.append(Path(f"/tmp/.java_pid{self.pid}"))
        self.assertEqual([stat.S_IMODE(file.stat().st_mode) for file in files], [0o600] * 2)
        self.target.communicate()
        self.assertEqual([file for file in files if os.path.lexists(file)], [])

    def test_heap_dump_is_whole_and_replaces_nothing(self) -> None:
        self.start()
        path = self.folder / "the heap.hprof"
        self.assertIn("file created", self.tool("jcmd", self.pid, "GC.heap_dump", f'"{path}"'))
        self.assert_whole(path)
        self.assertIn("File exists", self.tool("jcmd", self.pid, "GC.heap_dump", f'"{path}"'))

    def test_heap_dump_when_memory_runs_out(self) -> None:
        flags = ("-Xmx24m", "-XX:+HeapDumpOnOutOfMemoryError", f"-XX:HeapDumpPath={self.folder}")
        done = self.java(*flags, "-cp", compiled("Watched"), "Watched", "fill")
        self.assertEqual(done.returncode, 1)
        self.assert_whole(*self.folder.glob("java_pid*.hprof"))

    def test_agent_attaches(self) -> None:
        self.start()
        jar = self.write_jar("agent.jar", "Agent-Class: Watched\n")
        done = self.java("-cp", compiled("Watched"), "Watched", self.pid, jar)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(self.read_line(), "agent attached true\n")

    def test_agent_is_refused_by_a_flag_that_jcmd_shows(self) -> None:
        self.start("-XX:-EnableDynamicAgentLoading")
        self.assertIn(" -XX:-EnableDynamicAgentLoading ", self.tool("jcmd", self.pid, "VM.flags"))
        listed = self.tool("jcmd", self.pid, "VM.flags", "-all")
        self.assertRegex(listed, "EnableDynamicAgentLoading += false")
        jar = self.write_jar("agent.jar", "Agent-Class: Watched\n")
        done = self.java("-cp", compiled("Watched"), "Watched", self.pid, jar)
        self.assertIn("Dynamic agent loading is not enabled", done.stderr)
