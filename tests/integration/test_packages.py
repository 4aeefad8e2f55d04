"""The packages of a fresh clone run when the clone is gone."""

import os
import shutil
import subprocess
from pathlib import Path

from support import ROOT, Variables, VmTest


class Packages(VmTest):
    def assert_installed(self, prefix: Path) -> None:
        outcome = self.java("-Xshare:on", ROOT / "examples/Hello.java", vm=prefix / "bin/ibrik")
        self.assert_prints(outcome, "Hello, World!")
        for file in ("share/man/man1/ibrik.1.gz", "share/bash-completion/completions/ibrik"):
            self.assertTrue((prefix / file).is_file(), file)

    def test_archive_and_deb(self) -> None:
        clone, root = self.folder / "clone", self.folder / "root"
        subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), clone], check=True)
        subprocess.run([clone / "dev", "package"], check=True, stdout=subprocess.DEVNULL)
        archive, deb = (next(clone.glob(f"build/dist/*.{kind}")) for kind in ("tar.gz", "deb"))
        shutil.unpack_archive(archive, self.folder / "ici et là")
        subprocess.run(["dpkg-deb", "--raw-extract", deb, root], check=True)
        shutil.rmtree(clone)
        self.assert_installed(next((self.folder / "ici et là").iterdir()))
        self.assert_installed(root / "usr")

        home, cache = self.folder / "user", self.folder / "image cache"
        home.mkdir()
        for named in (None, cache):
            env: Variables = {"DPKG_ROOT": root, "HOME": home, "IBRIK_CACHE_DIR": named}
            outcome = self.java("configure", vm=root / "DEBIAN/postinst", env=env)
            self.assertEqual((outcome.returncode, outcome.stderr), (0, ""))
        self.assertEqual(os.listdir(home), [])
        self.assertNotEqual(os.listdir(cache), [])
