"""Reads an HPROF file strictly enough to show that it is whole."""

import struct
from collections import Counter
from pathlib import Path

SIZES = {2: 8, 4: 1, 5: 2, 6: 4, 7: 8, 8: 1, 9: 2, 10: 4, 11: 8}
ROOT_EXTRAS = {1: 8, 3: 8, 5: 0, 8: 8}


class Dump:
    def __init__(self, path: Path) -> None:
        self.data, self.at = path.read_bytes(), 31
        assert self.data.startswith(b"JAVA PROFILE 1.0.2\0\0\0\0\x08")
        self.texts: dict[int, str] = {}
        self.names: dict[int, str] = {}
        self.fields: dict[int, list[int]] = {}
        self.supers: dict[int, int] = {}
        self.defined = {0}
        self.referenced: set[int] = set()
        self.instances: list[tuple[int, int, int]] = []
        while self.at < len(self.data):
            tag, _, length = self.take("BII")
            end = self.at + length
            if tag == 1:
                (key,) = self.take("Q")
                self.texts[key] = self.data[self.at:end].decode(errors="replace")
            elif tag == 2:
                _, key, _, name = self.take("IQIQ")
                self.names[key] = self.texts[name]
            while tag == 0x1C and self.at < end:
                self.read_item()
            assert self.at <= end
            self.at = end
        assert tag == 0x2C
        self.counts = Counter(self.names[cls] for cls, _, _ in self.instances)
        for cls, start, end in self.instances:
            self.at = start
            while cls:
                for kind in self.fields[cls]:
                    self.read_value(kind)
                cls = self.supers[cls]
            assert self.at == end

    def take(self, layout: str) -> tuple[int, ...]:
        values = struct.unpack_from(">" + layout, self.data, self.at)
        self.at += struct.calcsize(">" + layout)
        return values

    def read_value(self, kind: int) -> None:
        if kind == 2:
            self.referenced.update(self.take("Q"))
        else:
            self.at += SIZES[kind]

    def read_item(self) -> None:
        tag, key = self.take("BQ")
        if tag in ROOT_EXTRAS:
            self.referenced.add(key)
            self.at += ROOT_EXTRAS[tag]
            return
        self.defined.add(key)
        if tag == 0x20:
            _, self.supers[key], loader, *_, statics = self.take("I6QIHH")
            self.referenced.add(loader)
            for _ in range(statics):
                self.read_value(self.take("QB")[1])
            self.fields[key] = [self.take("QB")[1] for _ in range(self.take("H")[0])]
        elif tag == 0x21:
            _, cls, length = self.take("IQI")
            self.instances.append((cls, self.at, self.at + length))
            self.at += length
        elif tag == 0x22:
            self.referenced.update(self.take(f"{self.take('IIQ')[1]}Q"))
        else:
            assert tag == 0x23
            _, length, kind = self.take("IIB")
            self.at += length * SIZES[kind]
