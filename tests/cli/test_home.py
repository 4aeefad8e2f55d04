"""`ibrik home`, and the java.home of every run."""

import shutil
from pathlib import Path

from support import JDK, VmTest

CHILD = b"""
public class Child {
    public static void main(String[] args) throws Exception {
        System.out.println(System.getProperty("java.vm.name"));
        if (args.length == 0) {
            String script = "\\"$0/bin/java\\" Child.java again";
            new ProcessBuilder("sh", "-c", script, System.getProperty("java.home"))
                    .inheritIO().start().waitFor();
        }
    }
}
"""


class HomeTest(VmTest):
    def home(self, **env):
        done = self.java("home", env={"HOME": self.folder / "a hôme", **env})
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return Path(done.stdout.rstrip("\n"))

    def test_tools_run_on_ibrik_even_after_the_cache_is_gone(self):
        cache = self.folder / "cache"
        home = self.home(IBRIK_CACHE_DIR=cache)
        self.assertTrue(home.is_relative_to(self.folder / "a hôme/.local/share/ibrik"))
        self.write("Child.java", CHILD)
        env = {"JAVA_HOME": home, "IBRIK_CACHE_DIR": cache}
        self.assertEqual(self.java("Child.java", vm=home / "bin/javac", env=env).returncode, 0)
        shutil.rmtree(cache)
        self.assertEqual(self.java("cf", "a.jar", "Child.class", vm=home / "bin/jar").returncode, 0)
        done = self.java("-cp", "a.jar", "Child", vm=home / "bin/java", env=env)
        self.assertEqual(done.stdout.count("Ibrik"), 2, done.stdout + done.stderr)
        self.write("name.jsh", b'System.out.println(System.getProperty("java.vm.name"))\n/exit\n')
        preferences = f"-J-Djava.util.prefs.userRoot={self.folder}"
        done = self.java(preferences, "--execution", "local", "name.jsh", vm=home / "bin/jshell")
        self.assertIn("Ibrik", done.stdout)

    def test_child_of_a_plain_run_is_ibrik_and_the_users_home_stays_empty(self):
        self.write("Child.java", CHILD)
        (self.folder / "user").mkdir()
        done = self.java("Child.java", env={"HOME": self.folder / "user"})
        self.assertEqual(done.stdout.count("Ibrik"), 2, done.stdout + done.stderr)
        self.assertEqual(list((self.folder / "user").iterdir()), [])

    def test_home_of_a_home_is_itself(self):
        home = self.home()
        self.assertEqual(self.home(JAVA_HOME=home), home)
        self.assertEqual((home / "release").resolve(), (JDK / "release").resolve())

    def test_root_that_others_can_write_is_passed_over(self):
        root = self.folder / "data" / "ibrik"
        root.mkdir(parents=True)
        root.chmod(0o777)
        self.assertFalse(self.home(XDG_DATA_HOME=root.parent).is_relative_to(root))
        self.assertEqual(list(root.iterdir()), [])

    def test_help_lists_commands_and_options(self):
        done = self.java("--help")
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stdout, r"(?s)  home .*  -Xmx<size> ")

    def test_unknown_flag_gets_a_suggestion(self):
        for wrong, right in (("UseG1Gc", "UseG1GC"), ("StresGC", "StressGC")):
            done = self.java(f"-XX:+{wrong}", "Probe")
            self.assertEqual(done.returncode, 1)
            self.assertIn(f"Unrecognized VM option '{wrong}'\nDid you mean '{right}'?", done.stderr)
