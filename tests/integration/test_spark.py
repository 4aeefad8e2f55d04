"""Spark gives HotSpot's answers on a cluster of two executors. SPARK_HOME names its files."""

import os
import sys
import time
import unittest
from pathlib import Path

from services import HERE, LOOPBACK, ServiceTest
from support import JDK, RELEASE, Variables

SETTINGS = ("spark.ui.enabled=false", "spark.sql.shuffle.partitions=4")


class Spark(ServiceTest):
    def submit(self, name: str, home: Path) -> list[str]:
        # Workers write below SPARK_HOME.
        spark = self.folder / name
        spark.mkdir()
        for part in ("bin", "jars"):
            (spark / part).symlink_to(Path(os.environ["SPARK_HOME"], part))
        env: Variables = {
            "SPARK_HOME": spark,
            "SPARK_LOCAL_DIRS": spark,
            "SPARK_LOCAL_IP": LOOPBACK,
            "SPARK_LOCAL_HOSTNAME": LOOPBACK,
        }
        options = ["--master=local-cluster[2,1,1024]", *(f"--conf={pair}" for pair in SETTINGS)]
        job = ["--class=Sales", "sales.jar", f"{spark}/sales"]
        start = time.monotonic()
        lines = self.output(home, spark / "bin/spark-submit", *options, *job, env=env).splitlines()
        print(f"{name} {time.monotonic() - start:.1f} s", end=", ", file=sys.stderr)
        return lines

    @unittest.skipIf(RELEASE > 21, "Spark 4.1 runs on JDK 17 and 21")
    def test_job(self) -> None:
        self.compile("-nowarn", "-cp", f"{os.environ['SPARK_HOME']}/jars/*", HERE / "Sales.java")
        self.output(JDK, "jar", "cf", "sales.jar", "Sales.class")
        executor, *answers = self.submit("ibrik", self.home)
        self.assertIn("Ibrik", executor)
        self.assertEqual(answers, self.submit("stock", JDK)[1:])
        self.assertIn("town6", "".join(answers))
