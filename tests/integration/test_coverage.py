"""JaCoCo's agent records what it records on HotSpot, whatever the cache has seen before."""

import zipfile
from pathlib import Path

from services import HERE, LIBRARIES, ServiceTest
from support import JDK

CORE = LIBRARIES / "org.jacoco.core.jar"


class Jacoco(ServiceTest):
    def probes(self, home: Path, argument: str) -> str:
        agent = "-javaagent:jacocoagent.jar=append=false,includes=Covered"
        printed = self.output(home, "java", "-Xshare:on", agent, "-jar", "covered.jar", argument)
        return printed + self.output(JDK, "java", "-cp", f"{CORE}:.", "Coverage", "jacoco.exec")

    def test_probes(self) -> None:
        with zipfile.ZipFile(LIBRARIES / "org.jacoco.agent.jar") as holder:
            holder.extract("jacocoagent.jar", self.folder)
        self.compile("--release=11", HERE / "Covered.java")
        self.compile("-cp", CORE, HERE / "Coverage.java")
        self.output(JDK, "jar", "cfe", "covered.jar", "Covered", "Covered.class")

        expected = {argument: self.probes(JDK, argument) for argument in ("-1", "2999999")}
        self.assertEqual(len({text.splitlines()[1] for text in expected.values()}), 2)
        for argument in [*expected] * 2:
            self.output(self.home, "java", "-jar", "covered.jar", argument)
            self.assertEqual(self.probes(self.home, argument), expected[argument])
