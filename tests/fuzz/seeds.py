"""The first inputs of each fuzzer, made from the JDK and from Ibrik's own tables."""

from __future__ import annotations

import io
import random
import re
import struct
import subprocess
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
LARGEST_CLASS = 2500
OLD_VERSIONS = (45, 48, 49, 50)


def jdk_classes(jdk: Path) -> list[bytes]:
    wanted = r"regex:/java.base/(java/(lang|time|util)|sun/security/util)/.*\.class"
    with tempfile.TemporaryDirectory() as folder:
        extract = ["extract", "--dir", folder, "--include", wanted, f"{jdk}/lib/modules"]
        subprocess.run([jdk / "bin" / "jimage", *extract], check=True)
        files = sorted(Path(folder).rglob("*.class"))
        return [file.read_bytes() for file in files if file.stat().st_size <= LARGEST_CLASS]


def class_with_subroutines() -> bytes:
    """One subroutine calls another, under a handler. No JDK has such code any more."""
    code = bytes.fromhex("a80009 b1 4d a80004 b1 4b a80005 a900 4c a901")
    names = [b"T", b"java/lang/Object", b"m", b"()V", b"Code"]
    pool = b"".join(struct.pack(">BH", 1, len(name)) + name for name in names)
    pool += struct.pack(">BHBH", 7, 1, 7, 2)
    body = struct.pack(">HHI", 2, 3, len(code)) + code + struct.pack(">6H", 1, 0, 3, 4, 0, 0)
    method = struct.pack(">HHHHHI", 0x9, 3, 4, 1, 5, len(body)) + body
    header = struct.pack(">IHHH", 0xCAFEBABE, 0, 49, 8)
    return header + pool + struct.pack(">6H", 0x21, 6, 7, 0, 0, 1) + method + bytes(2)


def classes(jdk: Path) -> Iterator[bytes]:
    yield class_with_subroutines()
    for number, file in enumerate(jdk_classes(jdk)):
        yield file
        yield file[:6] + struct.pack(">H", OLD_VERSIONS[number % len(OLD_VERSIONS)]) + file[8:]


def descriptors(_: Path) -> Iterator[bytes]:
    texts = ("(IJ[[Ljava/lang/String;)V", "()[D", "Lp/C;", "java/util/Map$Entry", "<init>", "é€😀")
    return (text.encode() for text in texts)


def jars(_: Path) -> Iterator[bytes]:
    manifest = "Manifest-Version: 1.0\r\nMulti-Release: true\r\nClass-Path: a.jar\r\n  b.jar\r\n"
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        plain = io.BytesIO()
        with zipfile.ZipFile(plain, "w", method) as jar:
            jar.writestr(zipfile.ZipInfo("META-INF/MANIFEST.MF"), manifest, method)
            for name in ("T.class", "META-INF/versions/11/T.class"):
                with jar.open(name, "w", force_zip64=True) as entry:
                    entry.write(class_with_subroutines())
        yield plain.getvalue()
        yield b"#!/bin/sh\n" + plain.getvalue()


def module_images(_: Path) -> Iterator[bytes]:
    """Images that hold only /m/p/C.class: plain, and packed in each way that jlink has."""
    texts = [b"", b"m", b"p", b"C", b"class", b"zip", b"compact-cp", b"(L;)L;"]
    strings = b"".join(text + b"\0" for text in texts)
    at = {text: strings.index(b"\0" + text + b"\0") + 1 for text in texts[1:]}

    def packed(method: bytes, data: bytes, size: int) -> bytes:
        return struct.pack("=IQQIIB", 0xCAFEFAFA, len(data), size, at[method], 0, 1) + data

    def shared(*names: bytes) -> bytes:
        return b"".join(struct.pack(">H", 0xC000 | at[name]) for name in names)

    plain = class_with_subroutines()
    pool = b"\x17" + shared(b"C") + b"\x19" + shared(b"(L;)L;") + b"\xa8" + shared(b"p", b"C") * 2
    compact = packed(b"compact-cp", plain[:8] + b"\0\x0a" + pool + plain[10:], len(plain))
    zipped = [packed(b"zip", zlib.compress(inner), len(inner)) for inner in (plain, compact)]
    for data in (plain, compact, *zipped):
        names = [at[name] for name in texts[1:5]]
        values = [*names, 0, 0 if data is plain else len(data), len(plain)]
        location = b"".join(struct.pack(">BH", i << 3 | 1, n) for i, n in enumerate(values, 1))
        location += b"\0"
        header = struct.pack("=7I", 0xCAFEDADA, 0x10000, 0, 1, 1, len(location), len(strings))
        yield header + struct.pack("=iI", -1, 0) + location + strings + data


def options(_: Path) -> Iterator[bytes]:
    rows = (SOURCES / "vm" / "option_rows.inc").read_text()
    for pattern in re.findall(r'^\{"([^"]+)"', rows, re.MULTILINE):
        for value in ("64m", "1", "a.b/c=d"):
            yield re.sub("<[^>]*>", value, pattern).encode()
    yield b"-Xlog:gc*=info,class+load:file=\"a.log\":uptime:filecount=2,filesize=1m"
    yield b"-XX:+UseG1GC\n-XX:MaxGCPauseMillis=20\n-XX:+IgnoreUnrecognizedVMOptions"
    yield b"-XX:VMOptionsFile=a\0-Xmx1g '-Da=b c'"
    yield b"-XX:Flags=a\0+UseSerialGC # comment\nMaxRAM=1g"


def scripts(_: Path) -> Iterator[bytes]:
    """Runs of a few actions each, and harm. Any bytes are a script."""
    dice = random.Random(0)
    for _seed in range(50):
        steps = []
        for kind in dice.choices(range(4), k=dice.randrange(2, 16)):
            count = dice.randrange(12)
            steps.append(bytes([kind]))
            steps.append(dice.randbytes(5) if kind == 3 else bytes([count]))
            steps.append(b"" if kind == 3 else dice.randbytes(3 * count))
        yield b"".join(steps)
