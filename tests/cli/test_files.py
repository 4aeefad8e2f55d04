"""Class paths, jars and argument files as they come. Each runs as on HotSpot, cached or not."""

import io
import os
import struct
import subprocess
import zipfile
from collections.abc import Mapping
from pathlib import Path

from support import HOTSPOT, JDK, Variables, VmTest, javac, probe_class

MAIN = "Manifest-Version: 1.0\nMain-Class: Probe\n"
MANIFEST = "META-INF/MANIFEST.MF"

# Runs Probe from a jar inside its own, as the launchers of fat jars do.
NESTING = b"""
public class Nesting extends ClassLoader {
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (var jar = new java.util.jar.JarInputStream(getResourceAsStream("lib/inner.jar"))) {
            jar.getNextEntry();
            byte[] bytes = jar.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length);
        } catch (java.io.IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    public static void main(String[] args) throws Exception {
        Class<?> probe = new Nesting().loadClass("Probe");
        probe.getMethod("main", String[].class).invoke(null, (Object) args);
    }
}
"""


def archive(entries: Mapping[str, str | bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as jar:
        for name, content in entries.items():
            jar.writestr(name, content)
    return stream.getvalue()


def probe_jar(manifest: str = MAIN) -> bytes:
    return archive({MANIFEST: manifest, "Probe.class": probe_class()})


def as_zip64(jar: bytes) -> bytes:
    """Move the directory's place and size to the records for large archives (APPNOTE 4.3.14)."""
    end = len(jar) - 22
    count, size, start = struct.unpack_from("<HII", jar, end + 10)
    record = struct.pack("<4sQHHIIQQQQ", b"PK\6\6", 44, 45, 45, 0, 0, count, count, size, start)
    locator = struct.pack("<4sIQI", b"PK\6\7", 0, end, 1)
    return jar[:end] + record + locator + b"PK\5\6" + bytes(4) + b"\xff" * 12 + bytes(2)


def altered_probe() -> bytes:
    """A Probe that puts another character between the arguments that it prints."""
    return probe_class().replace(b"\1\0\1|", b"\1\0\1+")


class FilesTest(VmTest):
    def assert_as_hotspot(
        self, *arguments: str | Path, prints: str | None, env: Variables = {}
    ) -> None:
        """Probe is given two arguments. `prints` is None where only HotSpot can tell."""
        command = [*arguments, "arguments", "x"]
        stock = self.java(*command, vm=HOTSPOT, env=env)
        for _ in ("first", "cached"):
            self.assert_agree(self.java(*command, env=env), stock)
        self.assertIn(prints or "", stock.stdout + stock.stderr)

    def assert_runs(self, *arguments: str | Path) -> None:
        self.assert_as_hotspot(*arguments, prints="arguments|x")

    def compile(self, name: str, source: bytes) -> bytes:
        javac(self.write(f"{name}.java", source))
        return (self.folder / f"{name}.class").read_bytes()


class Paths(FilesTest):
    def test_spaces_and_accents_in_any_locale(self) -> None:
        for name in ("café 漢 #1%20", os.fsdecode(b"latin \xe9")):
            jar = self.write(f"{name}/a b.jar", probe_jar())
            for locale in ("C.UTF-8", "C", "xx_XX.absent"):
                with self.subTest(name=ascii(name), locale=locale):
                    self.assert_as_hotspot("-jar", jar, prints=None, env={"LC_ALL": locale})

    def test_working_directory_with_accents(self) -> None:
        self.folder = self.write("é ü/Probe.class", probe_class()).parent
        self.assert_runs("Probe")
        self.assert_as_hotspot("Probe", prints=None, env={"LC_ALL": "C"})

    def test_empty_missing_and_odd_entries(self) -> None:
        self.write("empty.jar", b"")
        self.write("text.jar", b"no archive")
        for path in ("", ":", "absent:absent.jar:absent/*:", "empty.jar:text.jar:Probe.class:./"):
            with self.subTest(path):
                self.assert_runs("-cp", path, "Probe")
        self.assert_as_hotspot("-cp", "absent", "Probe", prints="Could not find or load main class")

    def test_wildcard_in_the_variable(self) -> None:
        self.write("my lib/PROBE.JAR", probe_jar())
        self.assert_as_hotspot("Probe", prints="arguments|x", env={"CLASSPATH": "my lib/*"})

    def test_argument_file(self) -> None:
        self.write("é lib/a.jar", probe_jar())
        self.write("my args", '-cp\r\n"é lib/\\\r\n   a.jar" # comment\r\n\r\nProbe'.encode())
        self.assert_runs("@my args")
        self.assert_as_hotspot("@absent", prints="could not open")


class Jars(FilesTest):
    def test_manifest_with_crlf_and_a_folded_class_path(self) -> None:
        self.write("my lib/probe.jar", probe_jar())
        manifest = MAIN + "Class-Path: absent.jar my%20l\n ib/probe.jar\n"
        self.write("app.jar", archive({MANIFEST: manifest.replace("\n", "\r\n")}))
        self.assert_runs("-jar", "app.jar")

    def test_multi_release(self) -> None:
        entries: dict[str, str | bytes] = {
            MANIFEST: MAIN + "Multi-Release: true\n",
            "Probe.class": probe_class(),
            "META-INF/versions/11/Probe.class": altered_probe(),
            "META-INF/versions/99/Probe.class": b"from the future",
        }
        self.write("app.jar", archive(entries))
        self.assert_as_hotspot("-jar", "app.jar", prints="arguments+x")
        self.assert_runs("-Djdk.util.jar.enableMultiRelease=false", "-jar", "app.jar")
        self.assert_runs("-Djdk.util.jar.version=9", "-jar", "app.jar")

    def test_layouts(self) -> None:
        layouts = {
            "zip64": as_zip64(probe_jar()),
            "behind a script": b'#!/bin/sh\nexec java -jar "$0" "$@"\n' + probe_jar(),
            "stored": archive({"Probe.class": probe_class(), MANIFEST: MAIN}, zipfile.ZIP_STORED),
            "with a comment": probe_jar()[:-2] + b"\5\0hello",
        }
        for name, content in layouts.items():
            with self.subTest(name):
                self.assert_runs("-jar", self.write(name, content))
                self.assert_runs(f"-Xbootclasspath/a:{name}", "-cp", "absent", "Probe")

    def test_nested(self) -> None:
        entries: dict[str, str | bytes] = {
            MANIFEST: "Main-Class: Nesting\n",
            "Nesting.class": self.compile("Nesting", NESTING),
            "lib/inner.jar": probe_jar(),
        }
        self.assert_runs("-jar", self.write("fat.jar", archive(entries, zipfile.ZIP_STORED)))

    def test_signed_and_then_tampered_with(self) -> None:
        jar = self.write("app.jar", probe_jar())
        store = ["-keystore", str(self.folder / "keys"), "-storepass", "throwaway"]
        key = ["-genkeypair", "-keyalg", "EC", "-alias", "test", "-dname", "CN=test"]
        subprocess.run([JDK / "bin/keytool", *key, *store], check=True, capture_output=True)
        signer = JDK / "bin/jarsigner"
        subprocess.run([signer, *store, jar, "test"], check=True, capture_output=True)
        self.assert_runs("-jar", jar)

        with zipfile.ZipFile(jar) as signed:
            entries = {name: signed.read(name) for name in signed.namelist()}
        self.write("app.jar", archive(entries | {"Probe.class": altered_probe()}))
        self.assert_as_hotspot("-jar", jar, prints="digest error for Probe.class")

    def test_replaced_by_one_of_the_same_size_and_age(self) -> None:
        for content, printed in ((probe_class(), "|"), (altered_probe(), "+")):
            entries: dict[str, str | bytes] = {MANIFEST: MAIN, "Probe.class": content}
            os.utime(self.write("app.jar", archive(entries, zipfile.ZIP_STORED)), (0, 0))
            self.assert_as_hotspot("-jar", "app.jar", prints=f"arguments{printed}x")
