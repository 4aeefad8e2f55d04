"""Tomcat under a steady load, while its application is replaced again and again.

Every reply must be right, and the resident memory must level off. SOAK_MINUTES is the duration.
"""

import gzip
import http.client
import os
import random
import re
import threading
import time
import zipfile
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

from services import HERE, LOOPBACK, PATIENCE, TomcatTest

SECONDS = 60 * float(os.environ.get("SOAK_MINUTES", "30"))
CLIENTS = 4
REQUEST_PERIOD = 0.015  # of each client, in seconds; with the clients, about a third of a core
REDEPLOYMENT_PERIOD = 5
SESSION_LENGTH = 40
GROWTH_ALLOWED = 1.05  # of the peak, from the run's second third to its last


def resident_megabytes(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


class Soak(TomcatTest):
    patience = int(SECONDS) + PATIENCE

    def deploy(self, version: int) -> None:
        """Old versions serve their open sessions, and are then undeployed."""
        war = self.write("next.war", b"")
        with zipfile.ZipFile(war, "w") as archive:
            page = (HERE / "soak.jsp").read_text().replace("@VERSION@", str(version))
            archive.writestr("index.jsp", page)
        (self.folder / "webapps").mkdir(exist_ok=True)
        war.rename(self.folder / f"webapps/ROOT##{version:06}.war")

    def converse(self, chance: random.Random) -> int:
        """Checks one session's replies, and returns the version that gave them."""
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept-Encoding": "gzip"}
        total, versions = 0, set()
        with closing(http.client.HTTPConnection(LOOPBACK, self.port, timeout=PATIENCE)) as client:
            for left in reversed(range(SESSION_LENGTH)):
                numbers = chance.choices(range(50_000), k=chance.randrange(1, 300))
                words = [f"{number:x}" for number in numbers]
                form = {"words": " ".join(words)} | ({} if left else {"last": ""})
                client.request("POST", "/index.jsp", urlencode(form), headers)
                reply = client.getresponse()
                body = reply.read()
                is_packed = reply.headers["Content-Encoding"] == "gzip"
                text = (gzip.decompress(body) if is_packed else body).decode()
                self.assertEqual(reply.status, 200, text)
                if cookie := reply.headers["Set-Cookie"]:
                    headers["Cookie"] = cookie.partition(";")[0]

                total += len(words)
                counts = sorted(Counter(word[::-1] for word in words).items())
                listing = ", ".join(f"{word}={count}" for word, count in counts)
                version, _, answer = text.strip().partition(" ")
                self.assertEqual(answer, f"{total} {{{listing}}}")
                versions.add(int(version))
                time.sleep(REQUEST_PERIOD)
        self.assertEqual(len(versions), 1)
        return versions.pop()

    def keep_conversing(self, seed: int, finished: threading.Event) -> list[int]:
        chance, versions = random.Random(seed), []
        while not finished.is_set():
            versions.append(self.converse(chance))
        return versions

    def test_replies_stay_right_and_memory_flat(self) -> None:
        self.deploy(0)
        tomcat = self.start_tomcat()
        pid = int(Path(f"/proc/{tomcat.pid}/task/{tomcat.pid}/children").read_text())
        finished, resident = threading.Event(), []
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(self.keep_conversing, seed, finished) for seed in range(CLIENTS)]
            try:
                for version in range(1, int(SECONDS / REDEPLOYMENT_PERIOD) + 1):
                    self.deploy(version)
                    if wait(clients, REDEPLOYMENT_PERIOD, FIRST_EXCEPTION).done:
                        break
                    resident.append(resident_megabytes(pid))
            finally:
                finished.set()
        self.assertIsNone(tomcat.poll(), self.log("tomcat"))
        sessions = [version for client in clients for version in client.result()]
        self.stop_tomcat(tomcat)

        third = len(resident) // 3
        peaks = [max(resident[part * third:][:third]) for part in range(3)]
        print(f"{len(sessions) * SESSION_LENGTH} replies from {len(set(sessions))} versions")
        print("peak RSS by thirds of the run:", ", ".join(f"{peak:.0f} MiB" for peak in peaks))
        self.assertGreater(len(set(sessions)), len(resident) / 2)
        self.assertLess(peaks[2], peaks[1] * GROWTH_ALLOWED, [round(size) for size in resident])
