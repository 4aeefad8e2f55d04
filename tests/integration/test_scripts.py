"""With JAVA_HOME=$(ibrik home), the scripts of build tools and servers run unedited."""

import http.client
import shutil
import unittest
import zipfile
from pathlib import Path

from services import HERE, LOOPBACK, ServiceTest, TomcatTest
from support import JDK, RELEASE, ROOT, Variables

APPS = ROOT / "tests" / "apps"


def contents(jar: Path) -> dict[str, bytes]:
    """Without the descriptions of the build, which name the VM and the time."""
    with zipfile.ZipFile(jar) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "META-INF" not in name}


class BuildTools(ServiceTest):
    def test_maven(self) -> None:
        repository = self.folder / "repository"
        self.output(JDK, "cp", "-rs", "/usr/share/maven-repo", repository)
        maven = ["mvn", "--offline", "--batch-mode", f"-Dmaven.repo.local={repository}"]
        env = {"MAVEN_OPTS": f"-Xmx256m -XX:+UseParallelGC -Duser.home={self.folder}"}
        jars = []
        for home, out in ((JDK, self.folder / "stock"), (self.home, self.folder / "ibrik")):
            project = ["-f", str(APPS / "maven/pom.xml"), f"-Dout={out}"]
            self.output(home, *maven, *project, "compile", "jar:jar", env=env)
            jars.append(contents(next(out.rglob("*.jar"))))
        self.assertEqual(*jars)
        self.assertIn(f"runtime: {self.home}", self.output(self.home, *maven, "--version"))

    @unittest.skipIf(RELEASE > 21, "JDK 25 refuses an option in Debian's script")
    def test_ant_and_the_vm_that_it_forks(self) -> None:
        build = b"""<project><echo message="ant on ${java.vm.name}"/>
            <java classname="Probe" classpath="." fork="true" failonerror="true" maxmemory="64m">
                <arg line="property java.vm.name"/>
            </java></project>"""
        self.write("build.xml", build)
        self.assertRegex(self.output(self.home, "ant", "-nouserlib"), r"(?s)ant on Ibrik.*\] Ibrik")

    @unittest.skipIf(RELEASE > 17, "Debian's Gradle is older than this JDK")
    def test_gradle_and_its_daemon(self) -> None:
        outputs = []
        for name, home in (("stock", JDK), ("ibrik", self.home)):
            project = shutil.copytree(HERE / "gradle", self.folder / name)
            env: Variables = {
                "GRADLE_USER_HOME": project / "user",
                "OPENSHIFT_GRADLE_IP": LOOPBACK,  # Gradle's only way to be given an address to bind
            }
            # Since the build asks for VM options, it gets a daemon, which ends with it.
            gradle = ["gradle", "--offline", "--no-daemon", "--quiet", "-p", str(project)]
            outputs.append(self.output(home, *gradle, "jar", "greet", env=env))
        self.assertEqual(outputs[1].count("on Ibrik"), 2, outputs[1])
        self.assertEqual(outputs[0].replace("on OpenJDK", "on Ibrik"), outputs[1])
        self.assertEqual(*map(contents, self.folder.glob("*/build/libs/greeter.jar")))


class Tomcat(TomcatTest):
    def test_serves_a_page_and_stops(self) -> None:
        self.write("webapps/ROOT/index.jsp", b'${6 * 7} <%= System.getProperty("java.vm.name") %>')
        tomcat = self.start_tomcat("-server -Xmx256m")
        client = http.client.HTTPConnection(LOOPBACK, self.port, timeout=120)
        self.addCleanup(client.close)
        client.request("GET", "/")
        self.assertRegex(client.getresponse().read().decode(), "^42 Ibrik")
        self.stop_tomcat(tomcat)
