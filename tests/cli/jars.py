"""Small libraries in two versions, for the tests of `check` and of explained errors."""

from __future__ import annotations

import functools
import subprocess
import zipfile
from collections.abc import Mapping
from pathlib import Path

from support import JDK, VmTest, shared_folder

Classes = dict[str, bytes]

# The application is compiled against the first version, and the second breaks it in every way.
FIRST = {
    "lib/Api": """public class Api {
        public static int count; public static int shared;
        public static void greet(String name) {} public static void open() {}
        public static void named() {} }""",
    "lib/Gone": "public class Gone {}",
    "lib/Base": "public class Base {}",
    "lib/Task": "public interface Task {}",
    "lib/Shape": "public class Shape {}",
    "lib/Same": "public class Same {}",
    "extra/log/Logger": "public class Logger { public static void log() {} }",
}
SECOND = {
    "lib/Api": """public class Api {
        public static long count; public int shared;
        public static void greet(CharSequence name) {} static void open() {} }""",
    "lib/Base": "public final class Base {}",
    "lib/Task": "public interface Task { void run(); static void start(Task t) { t.run(); } }",
    "lib/Shape": "public abstract class Shape {}",
    "lib/Same": "public class Same {}",
}
STATEMENTS = {
    "Method": 'lib.Api.greet("you");',
    "Field": "lib.Api.count++;",
    "Handle": "Runnable named = lib.Api::named;",
    "Access": "lib.Api.open();",
    "Static": "lib.Api.shared++;",
    "Missing": "new lib.Gone();",
    "Abstract": "new lib.Shape();",
    "Logging": "extra.log.Logger.log();",
    "Fine": "new lib.Same();",
    "Derived": "new Child();",
    "Wrapped": 'Method.class.getMethod("main", String[].class).invoke(null, (Object) null);',
    "InThread": "Thread t = new Thread(() -> new lib.Gone()); t.start(); t.join();",
    "Handled": "Thread.setDefaultUncaughtExceptionHandler((t, e) -> {}); new lib.Gone();",
    "Own": 'throw new NoClassDefFoundError("lib/Gone");',
    "Once": "new Fragile();",
    "Twice": "try { new Fragile(); } catch (Error first) {} new Fragile();",
    "Cast": """var urls = new java.net.URL[] {new java.io.File("other é.jar").toURI().toURL()};
        var loader = new java.net.URLClassLoader("plugin", urls, null);
        var same = (lib.Same) loader.loadClass("lib.Same").getConstructor().newInstance();""",
    "Plain": 'Object text = ""; var number = (Integer) text;',
}
APPLICATION = {
    "app/Child": "public class Child extends lib.Base {}",
    "app/Job": "public class Job implements lib.Task {}",
    "app/Fragile": 'public class Fragile { static int n = Integer.parseInt("\\u001b[2J"); }',
} | {
    f"app/{name}": f"public class {name} {{ public static void main(String[] a) "
    f"throws Exception {{ {body} }} }}"
    for name, body in STATEMENTS.items()
}


def compile_sources(label: str, sources: Mapping[str, str], *options: str | Path) -> Classes:
    root = shared_folder() / label
    files = []
    for name, body in sources.items():
        files.append(file := root / "src" / f"{name}.java")
        file.parent.mkdir(parents=True, exist_ok=True)
        package = name.rpartition("/")[0].replace("/", ".")
        file.write_text(f"package {package}; {body}" if package else body, encoding="utf-8")
    javac: list[str | Path] = [JDK / "bin" / "javac", "-encoding", "UTF-8", "-d", root / "out"]
    subprocess.run([*javac, *options, *files], check=True)
    out = root / "out"
    return {str(file.relative_to(out)): file.read_bytes() for file in out.rglob("*.class")}


@functools.cache
def versions() -> tuple[Classes, Classes, Classes]:
    """The application, and the two versions of its library."""
    both = compile_sources("first", FIRST | APPLICATION)
    application = {name: data for name, data in both.items() if name.startswith("app/")}
    first = {name: data for name, data in both.items() if name not in application}
    return application, first, compile_sources("second", SECOND)


def with_major(class_file: bytes, major: int) -> bytes:
    return class_file[:6] + major.to_bytes(2, "big") + class_file[8:]


def unverifiable(class_file: bytes) -> bytes:
    """Makes the default constructor start with iload_0."""
    return class_file.replace(b"\x2a\xb7\x00\x01\xb1", b"\x1a\xb7\x00\x01\xb1")


class JarTest(VmTest):
    """Each test starts with app.jar, first.jar and second.jar."""

    def setUp(self) -> None:
        super().setUp()
        self.application, self.first, self.second = versions()
        self.jar("app.jar", self.application)
        self.jar("first.jar", self.first)
        self.jar("second.jar", self.second)

    def jar(self, name: str, entries: Mapping[str, bytes], manifest: str = "") -> Path:
        path = self.write(name, b"")
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as jar:
            jar.writestr("META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\r\n{manifest}")
            for entry, data in entries.items():
                jar.writestr(entry, data)
        return path
