"""ibrik inspect"""

from __future__ import annotations

import functools
import json
import os
import random
import re
import signal
import subprocess
from collections.abc import Iterator
from typing import Any

from jars import Classes, JarTest, compile_sources, unverifiable, with_major
from support import IBRIK, JDK, shared_folder

SAME = "lib/Same.class"
SOURCES = {
    "module-info": "module zoo { requires transitive java.sql; exports zoo to java.xml; }",
    "zoo/Animal": """public abstract class Animal implements Comparable<Animal> {
        byte legs; public int compareTo(Animal other) { return 0; } abstract String call(); }""",
    "zoo/Dog": """import java.lang.annotation.*;
        @Dog.Tag(names = {"a", "b"}, policy = RetentionPolicy.CLASS)
        public class Dog extends Animal {
            @Target({ElementType.TYPE, ElementType.TYPE_USE})
            @interface Tag { String[] names() default {}; RetentionPolicy policy(); }
            long weight; static final String SMILE = "é\\uD83D\\uDE00\\u001b\\0";
            String call() { return "woof" + weight; }
            static Animal pick(long n,
                               java.util.List<@Tag(policy = RetentionPolicy.SOURCE) Dog> l) {
                try { return n > 0 ? new Dog() : null; } catch (Error e) { return null; } } }""",
}


@functools.cache
def zoo() -> Classes:
    return compile_sources("zoo", SOURCES, "-g", "-parameters", "-Xlint:none")


def attribute(owner: Any, name: str) -> Any:
    return next((found for found in owner["attributes"] if found["attribute"] == name), None)


def our_instructions(document: Any) -> Iterator[str]:
    for method in document["methods"]:
        for at in (attribute(method, "Code") or {"instructions": []})["instructions"]:
            operands = at["text"].removeprefix("wide ").partition(" ")[2]
            if "constant" in at:
                operands = f"#{at['constant']}"
            yield f"{at['offset']}: {at['opcode']} {operands}".rstrip()


def javaps_instructions(listing: str) -> Iterator[str]:
    pattern = r"^ +(\d+): ([a-z]\w*) *(#\d+|\{[^}]*\}|.*)"
    for offset, opcode, operands in re.findall(pattern, listing, re.MULTILINE):
        if operands.startswith("{"):
            operands = "{" + ", ".join(re.findall(r"\S+: \d+", operands)) + "}"
        yield f"{offset}: {opcode} {operands}".rstrip()


class InspectTest(JarTest):
    def setUp(self) -> None:
        super().setUp()
        for name, data in zoo().items():
            self.write(f"my zoo é/{name}", data)

    def documents(self, *arguments: str, status: int = 0) -> list[Any]:
        outcome = self.java("inspect", "--json", *arguments)
        self.assertEqual(outcome.returncode, status, outcome.stderr[-1000:])
        return [json.loads(line) for line in outcome.stdout.splitlines()]

    def dog(self, *options: str) -> Any:
        return self.documents(*options, "my zoo é/zoo/Dog.class")[0]

    def test_instructions_agree_with_javap_on_java_base(self) -> None:
        """Takes every tenth class, or with IBRIK_TEST_EVERY_CLASS=1 all of them."""
        listing = self.java("list", JDK / "lib" / "modules", vm=JDK / "bin" / "jimage").stdout
        files = listing.partition("Module: java.base\n")[2].partition("Module: ")[0]
        names = re.findall(r"(\S+/\S+)\.class$", files, re.MULTILINE)
        self.assertGreater(len(names), 6000)
        if not os.environ.get("IBRIK_TEST_EVERY_CLASS"):
            names = names[::10]
        for start in range(0, len(names), 2000):
            batch = names[start:][:2000]
            theirs = self.java("-c", "-p", *batch, vm=JDK / "bin" / "javap").stdout
            ours = (line for found in self.documents(*batch) for line in our_instructions(found))
            for our, their in zip(ours, javaps_instructions(theirs), strict=True):
                self.assertEqual(our, their)

    def test_the_listing(self) -> None:
        text = self.java("inspect", "-cp", "my zoo é", "zoo.Dog").stdout
        for expected in [
            "class zoo.Dog\n  source: my zoo é/zoo/Dog.class\n  version: ",
            "flags: 0x0021 public super\n",
            "\nstatic zoo.Animal pick(long, java.util.List)\n",
            r'"é😀\u001b\u0000"',
            ": invokedynamic #",
            "RuntimeInvisibleTypeAnnotations",
            "BootstrapMethods",
        ]:
            self.assertIn(expected, text)
        self.assertNotIn("\x1b", text)

    def test_every_attribute_is_decoded(self) -> None:
        dog = self.dog()
        self.assertNotIn('"data"', json.dumps(dog))
        [tag] = attribute(dog, "RuntimeInvisibleAnnotations")["annotations"]
        names, policy = tag["elements"]
        self.assertEqual([element["value"] for element in names["values"]], ["a", "b"])
        self.assertEqual(policy["constant"], "CLASS")
        [module] = self.documents("my zoo é/module-info.class")
        requires = attribute(module, "Module")["requires"][1]
        self.assertEqual((requires["module"], requires["flags"]), ("java.sql", ["transitive"]))

    def test_the_ways_to_name_a_class(self) -> None:
        entries = {SAME: b"", f"META-INF/versions/9/{SAME}": self.first[SAME]}
        self.jar("a b.jar", entries, "Multi-Release: true\r\n")
        for arguments, source in [
            ([f"first.jar!{SAME}"], f"first.jar!/{SAME}"),
            (["first.jar!lib.Same"], f"first.jar!/{SAME}"),
            ([f"jar:file:a%20b.jar!/{SAME}"], f"a b.jar!/META-INF/versions/9/{SAME}"),
            (["-cp", "second.jar:first.jar", "lib/Same"], f"second.jar!/{SAME}"),
            (["-jar", "first.jar", "lib.Same"], f"first.jar!/{SAME}"),
            (["Probe"], "./Probe.class"),
            (["java.util.Map.Entry"], "jrt:/java.base/java/util/Map$Entry.class"),
            (["java.sql.Date"], "jrt:/java.sql/java/sql/Date.class"),
        ]:
            with self.subTest(arguments):
                self.assertEqual(self.documents(*arguments)[0]["source"], source)

    def test_a_version_yet_to_come_is_shown(self) -> None:
        self.write("New.class", with_major(self.first[SAME], 99))
        self.assertIn("version: 99.0 (Java 55)", self.java("inspect", "New.class").stdout)

    def test_types(self) -> None:
        [pick] = (found for found in self.dog("--types")["methods"] if found["name"] == "pick")
        frames = {at["opcode"]: at for at in attribute(pick, "Code")["instructions"]}
        self.assertEqual(frames["lcmp"]["locals"], ["long", "-", "java/util/List"])
        self.assertEqual(frames["invokespecial"]["stack"], ["uninitialized(6)"] * 2)
        self.assertEqual(frames["astore_3"]["stack"], ["java/lang/Error"])

    def test_types_are_inferred_in_old_classes(self) -> None:
        self.write("Old.class", with_major(self.first[SAME], 49))
        text = self.java("inspect", "--types", "Old.class").stdout
        self.assertRegex(text, r"locals \[lib/Same\]  stack \[\]\n +4: return")

    def test_types_show_why_a_method_fails(self) -> None:
        self.write("Bad.class", unverifiable(self.first[SAME]))
        [bad] = self.documents("--types", "Bad.class", status=1)
        self.assertIn(" @0: ", bad["methods"][0]["error"])

    def test_layout(self) -> None:
        layout = self.dog("--layout")["layout"]
        fields = [(row["offset"], row["field"]) for row in layout["fields"]]
        self.assertEqual(
            fields, [(0, "(header)"), (8, "byte legs"), (9, "(padding)"), (16, "long weight")]
        )
        [call] = (row for row in layout["vtable"] if row["method"] == "java.lang.String call()")
        self.assertEqual((call["selects"], call["overrides"]), ("zoo.Dog", ["zoo.Animal"]))
        [comparable] = layout["itables"]
        self.assertEqual(comparable["methods"][0]["selects"], "zoo.Animal")

    def test_layout_needs_the_superclass(self) -> None:
        outcome = self.java("inspect", "--layout", "app.jar!app.Child")
        self.assertEqual(outcome.returncode, 1)
        self.assertIn("the class lib.Base is missing", outcome.stderr)

    def test_the_bad_byte_is_pointed_at(self) -> None:
        same = self.first[SAME]
        text, code = same.index(b"Same.java"), same.index(b"\x2a\xb7\x00\x01\xb1")

        def changed(offset: int, value: int) -> bytes:
            return same[:offset] + bytes([value]) + same[offset:][1:]

        for data, offset, message in [
            (b"", 0, "Truncated"),
            (changed(1, 0), 0, "magic"),
            (changed(7, 9), 6, "version"),
            (changed(10, 99), 10, "Unknown constant tag 99"),
            (changed(12, 200), 11, "Invalid constant pool index 200"),
            (changed(14, 200), 13, "Invalid constant pool index 200"),
            (changed(text + 2, 0xFF), text + 2, "Illegal UTF8"),
            (changed(code, 0xEE), code, "Bad instruction"),
            (changed(code - 21, 7), code - 22, "illegal modifiers"),
            (changed(len(same) - 1, 200), len(same) - 2, "SourceFile"),
            (same[: code + 2], code + 2, "Truncated"),
            (same + b"!", len(same), "Extra bytes"),
        ]:
            with self.subTest(message, offset=offset):
                self.write("Bad.class", data)
                outcome = self.java("inspect", "--bytes", "Bad.class")
                self.assertEqual(outcome.returncode, 1)
                self.assertIn(f"at byte {offset} ", outcome.stderr)
                self.assertRegex(outcome.stdout, rf"\n +\^+ .*{message}")

    def test_every_byte_of_any_damaged_file_is_labelled_once(self) -> None:
        generator = random.Random(2)
        files = {}
        for number in range(600):
            data = bytearray(generator.choice(sorted(zoo().values())))
            data[generator.randrange(len(data))] = generator.randrange(256)
            files[f"{number}.class"] = data[: generator.randrange(8 * len(data))]
        for name, data in files.items():
            self.write(name, data)
        for found in self.documents("--bytes", *files, status=1):
            shown = "".join(row["hex"] for row in found["ranges"])
            self.assertEqual(shown, files[found["source"]].hex())
        outcome = self.java("inspect", "-cp", "my zoo é", "--bytes", "--types", "--layout", *files)
        self.assertEqual(outcome.returncode, 1)
        self.assertNotRegex(outcome.stdout + outcome.stderr, r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffd]")

    def test_output_that_goes_nowhere(self) -> None:
        env = {"JAVA_HOME": str(JDK), "IBRIK_CACHE_DIR": f"{shared_folder()}/cache"}
        reader, closed = os.pipe()
        os.close(reader)
        for file, status, message in [
            (closed, -signal.SIGPIPE, ""),
            (
                os.open("/dev/full", os.O_WRONLY),
                2,
                "ibrik: cannot write the output: No space left on device\n",
            ),
        ]:
            command = [str(IBRIK), "inspect", "java.lang.String"]
            outcome = subprocess.run(
                command, env=env, stdout=file, stderr=subprocess.PIPE, text=True, timeout=60
            )
            os.close(file)
            self.assertEqual((outcome.returncode, outcome.stderr), (status, message))

    def test_what_cannot_be_read_exits_with_2(self) -> None:
        cases: list[tuple[list[str], str]] = [
            ([], "needs a class file"),
            (["--jdk", "Probe"], "unknown option --jdk"),
            (["None.class"], "cannot read None.class: No such file"),
            (["no.Such"], "there is no class no.Such"),
            ([""], "there is no class"),
            (["first.jar"], "name a class in it"),
            (["first.jar!None.class"], "first.jar has no entry None.class"),
            (["Probe.class!a"], "it is not a jar"),
        ]
        for arguments, cause in cases:
            with self.subTest(arguments):
                outcome = self.java("inspect", *arguments)
                self.assertEqual((outcome.returncode, outcome.stdout), (2, ""))
                self.assertIn(cause, outcome.stderr)
