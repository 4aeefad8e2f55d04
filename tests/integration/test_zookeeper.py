"""A three-node ZooKeeper ensemble keeps its data when its leader is killed."""

import re
import socket

from services import HERE, LIBRARIES, LOOPBACK, Process, ServiceTest, free_ports, kill

CLASS_PATH = f"{LIBRARIES}/zookeeper.jar:{LIBRARIES}/slf4j-simple.jar:."
NODES = (1, 2, 3)


class Ensemble(ServiceTest):
    def setUp(self) -> None:
        super().setUp()
        ports = iter(free_ports(3 * len(NODES)))
        self.port = {node: next(ports) for node in NODES}
        self.processes: dict[int, Process] = {}
        servers = [f"server.{node}={LOOPBACK}:{next(ports)}:{next(ports)}" for node in NODES]
        for node in NODES:
            data = self.write(f"data{node}/myid", str(node).encode()).parent
            settings = [
                *("tickTime=2000", "initLimit=30", "syncLimit=15", "admin.enableServer=false"),
                f"dataDir={data}",
                f"clientPortAddress={LOOPBACK}",
                f"clientPort={self.port[node]}",
                *servers,
            ]
            self.write(f"node{node}.cfg", "\n".join(settings).encode())

    def start_node(self, node: int) -> None:
        main = "org.apache.zookeeper.server.quorum.QuorumPeerMain"
        command = ["java", "-Xmx256m", "-cp", CLASS_PATH, main, f"node{node}.cfg"]
        self.processes[node] = self.start(f"node{node}", self.home, *command)

    def mode(self, node: int) -> str:
        try:
            with socket.create_connection((LOOPBACK, self.port[node]), timeout=10) as connection:
                connection.sendall(b"srvr")
                with connection.makefile() as answer:
                    return "".join(re.findall(r"Mode: (\w+)", answer.read()))
        except OSError:
            return ""

    def await_leader(self) -> int:
        def has_formed() -> bool:
            modes = sorted(map(self.mode, self.processes))
            return modes == ["follower"] * (len(modes) - 1) + ["leader"]

        node, process = next(iter(self.processes.items()))
        self.wait_until(has_formed, f"node{node}", process)
        return next(node for node in self.processes if self.mode(node) == "leader")

    def add(self, node: int, entries: int) -> str:
        server = f"{LOOPBACK}:{self.port[node]}"
        return self.output(self.home, "java", "-cp", CLASS_PATH, "Ledger", server, str(entries))

    def test_data_outlives_the_leader(self) -> None:
        self.compile("-nowarn", "-cp", CLASS_PATH, HERE / "Ledger.java")
        for node in NODES:
            self.start_node(node)
        first = self.await_leader()
        self.assertEqual(self.add(first, 200), "200 entries, sum 20100\n")

        kill(self.processes.pop(first))
        self.assertEqual(self.add(self.await_leader(), 100), "300 entries, sum 25150\n")

        self.start_node(first)
        self.await_leader()
        self.assertEqual(self.add(first, 0), "300 entries, sum 25150\n")
