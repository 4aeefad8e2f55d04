"""What the integration tests share: programs that are started by their own scripts.

Every socket is bound to 127.0.0.1, and every process runs under `timeout`, so that it ends even if
the tests are killed.
"""

from __future__ import annotations

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from support import Variables, VmTest, environment, javac, shared_folder

HERE = Path(__file__).resolve().parent
LIBRARIES = Path("/usr/share/java")
TOMCAT = Path("/usr/share/tomcat10")
LOOPBACK = "127.0.0.1"
PATIENCE = 600  # seconds

Process = subprocess.Popen[bytes]


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        ports = [server.getsockname()[1] for server in servers]
    return ports


def kill(process: Process) -> None:
    """End the process and all that it started."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class ServiceTest(VmTest):
    """`self.home` is the JAVA_HOME that `ibrik home` prints."""

    patience = PATIENCE

    def setUp(self) -> None:
        super().setUp()
        self.home = Path(self.java("home", env={"HOME": shared_folder()}).stdout.rstrip("\n"))

    def compile(self, *arguments: str | Path) -> None:
        javac("-d", self.folder, *arguments)

    def start(self, name: str, home: Path, *command: str | Path, env: Variables = {}) -> Process:
        """The output goes to NAME.out and NAME.err."""
        variables: Variables = {
            "PATH": f"{home}/bin:/usr/bin:/bin",
            "HOME": self.folder,
            "JAVA_HOME": home,
            **env,
        }
        with (
            (self.folder / f"{name}.out").open("wb") as out,
            (self.folder / f"{name}.err").open("wb") as err,
        ):
            process = subprocess.Popen(
                ["timeout", "--signal=KILL", str(self.patience), *command],
                cwd=self.folder,
                env=environment(variables),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        self.addCleanup(kill, process)
        return process

    def log(self, name: str) -> str:
        files = (self.folder / f"{name}.{stream}" for stream in ("out", "err"))
        return "".join(file.read_text(errors="replace")[-6000:] for file in files)

    def output(self, home: Path, *command: str | Path, env: Variables = {}) -> str:
        """The standard output of a command that must succeed."""
        self.assertEqual(self.start("run", home, *command, env=env).wait(), 0, self.log("run"))
        return (self.folder / "run.out").read_text()

    def wait_until(self, ready: Callable[[], bool], name: str, process: Process) -> None:
        while not ready():
            self.assertIsNone(process.poll(), self.log(name))
            time.sleep(0.2)


class TomcatTest(ServiceTest):
    """Tomcat's base is the test's folder. It serves `webapps` on `self.port`."""

    def start_tomcat(self, options: str = "") -> Process:
        control, self.port = free_ports(2)
        shutil.copytree(TOMCAT / "skel/conf", self.folder / "conf")
        server = f"""<Server address="{LOOPBACK}" port="{control}" shutdown="SHUTDOWN">
            <Listener className="org.apache.catalina.core.JreMemoryLeakPreventionListener"/>
            <Service name="Catalina">
                <Connector address="{LOOPBACK}" port="{self.port}" compression="on"/>
                <Engine name="Catalina" defaultHost="localhost" backgroundProcessorDelay="1">
                    <Host name="localhost" appBase="webapps" undeployOldVersions="true"/>
                </Engine>
            </Service></Server>"""
        self.write("conf/server.xml", server.encode())
        (self.folder / "temp").mkdir()
        env: Variables = {"CATALINA_BASE": self.folder, "CATALINA_OPTS": options}
        tomcat = self.start("tomcat", self.home, TOMCAT / "bin/catalina.sh", "run", env=env)
        self.wait_until(lambda: "Server startup in" in self.log("tomcat"), "tomcat", tomcat)
        return tomcat

    def stop_tomcat(self, tomcat: Process) -> None:
        self.output(self.home, TOMCAT / "bin/shutdown.sh", env={"CATALINA_BASE": self.folder})
        self.assertEqual(tomcat.wait(), 0, self.log("tomcat"))
        log = (self.folder / "tomcat.err").read_text(errors="replace")
        self.assertEqual([line for line in log.splitlines() if "SEVERE" in line], [])
