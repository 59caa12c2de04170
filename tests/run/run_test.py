"""Tests ./run on a one-file project, with a stand-in for micromamba served on loopback."""

import functools
import hashlib
import http.server
import os
import platform
import shutil
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Everything that ./run and the project below may call. micromamba is not among them.
TOOLS = """basename bash cat chmod cksum cmake cp ctest curl dirname flock head mkdir mv ninja nproc realpath rm sh
sha256sum touch uname wget"""

MICROMAMBA = """#!/bin/sh
echo "noise on standard output"
cat >/dev/null
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/conda-meta"
echo "$2" >>"$HOME/installs"
[ ! -e "$HOME/fail" ]
"""

PROGRAM = """#!/bin/sh
echo "$PWD"
printf '<%s>' "$@"
cat
exit "${STATUS:-0}"
"""

PROJECT = """cmake_minimum_required(VERSION 3.28)
project(sample NONE)
file(GLOB programs CONFIGURE_DEPENDS *.in)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_custom_command(OUTPUT built COMMAND sh -n ${programs} COMMAND cp ${programs} bin/stagekey
                   COMMAND touch built DEPENDS ${programs} VERBATIM)
add_custom_target(stagekey ALL DEPENDS built)
add_custom_target(only_for_tests ALL COMMAND touch tests_built)
enable_testing()
add_test(NAME passes COMMAND sh -c true)
add_test(NAME fails COMMAND sh -c false)
"""

PRESETS = """{"version": 6, "configurePresets": [
  {"name": "release", "generator": "Ninja", "binaryDir": "${sourceDir}/build/release"}]}"""


def write_program(file: Path, content: str) -> None:
    file.write_text(content)
    file.chmod(0o755)


class Run(unittest.TestCase):
    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.clone = self.make_clone("my clone")
        self.tools = self.home / "tools"
        self.tools.mkdir()
        for tool in TOOLS.split():
            if found := shutil.which(tool):
                (self.tools / tool).symlink_to(found)
        self.download = self.home / "site/2.9.0-0" / f"micromamba-linux-{platform.machine().replace('x86_64', '64')}"
        self.download.parent.mkdir(parents=True)
        self.download.write_text(MICROMAMBA)
        self.download.with_suffix(".sha256").write_text(hashlib.sha256(MICROMAMBA.encode()).hexdigest() + "\n")
        self.variables = {"HOME": str(self.home), "PATH": str(self.tools), "STAGEKEY_MICROMAMBA_RELEASES": self.serve()}

    def make_clone(self, name: str) -> Path:
        clone = self.home / name
        shutil.copytree(ROOT / "scripts", clone / "scripts")
        for file in ("run", "environment.yml"):
            shutil.copy(ROOT / file, clone)
        (clone / "CMakeLists.txt").write_text(PROJECT)
        (clone / "CMakePresets.json").write_text(PRESETS)
        write_program(clone / "program.in", PROGRAM)
        return clone

    def serve(self) -> str:
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=self.home / "site")
        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def start(self, *arguments: str, script: Path | None = None) -> subprocess.Popen[str]:
        pipe, command = subprocess.PIPE, [str(script or self.clone / "run"), *arguments]
        return subprocess.Popen(
            command, cwd=self.home, env=self.variables, stdin=pipe, stdout=pipe, stderr=pipe, text=True
        )

    def call(self, *arguments: str, script: Path | None = None, status: int = 0) -> tuple[str, str]:
        process = self.start(*arguments, script=script)
        output, errors = process.communicate("typed")
        self.assertEqual(process.returncode, status, output + errors)
        return output, errors

    def installs(self) -> int:
        log = self.home / "installs"
        return len(log.read_text().splitlines()) if log.exists() else 0

    def test_first_run_leaves_input_output_and_folder_to_the_program(self) -> None:
        output, errors = self.call("matte", "a clip.mp4", "")
        self.assertEqual(output, f"{self.home}\n<matte><a clip.mp4><>typed")
        for step in ("downloading micromamba", "installing", "building"):
            self.assertIn(step, errors)
        self.assertFalse((self.clone / "build/release/tests_built").exists())

    def test_second_run_is_silent_and_passes_on_the_status(self) -> None:
        self.call()
        self.variables["STATUS"] = "2"
        link = self.home / "stagekey"
        link.symlink_to(os.path.relpath(self.clone / "run", self.home))
        self.assertEqual(self.call("info", script=link, status=2), (f"{self.home}\n<info>typed", ""))

    def test_second_clone_needs_no_network(self) -> None:
        self.call()
        self.download.unlink()
        self.call(script=self.make_clone("other") / "run")
        self.assertEqual(self.installs(), 1)

    def test_moved_clone_is_configured_again(self) -> None:
        self.call()
        self.assertIn("configuring", self.call(script=self.clone.rename(self.home / "moved") / "run")[1])

    def test_changed_environment_file_is_installed(self) -> None:
        self.call()
        (self.clone / "environment.yml").write_text("dependencies: []\n")
        self.assertIn("configuring", self.call()[1])
        self.assertEqual(self.installs(), 2)

    def test_failed_build_does_not_run_the_old_program(self) -> None:
        self.call()
        write_program(self.clone / "program.in", "if then")
        output, errors = self.call(status=1)
        self.assertEqual(output, "")
        self.assertIn("the build failed", errors)

    def test_download_with_the_wrong_hash_is_never_run(self) -> None:
        self.download.write_text(MICROMAMBA + "# changed\n")
        self.assertIn("does not match its SHA-256", self.call(status=1)[1])
        self.assertEqual(self.installs(), 0)
        self.assertEqual(list(self.home.glob(".cache/stagekey/micromamba*")), [])

    def test_failed_download_says_what_to_do(self) -> None:
        self.download.unlink()
        self.assertIn("install micromamba yourself", self.call(status=1)[1])

    def test_micromamba_on_the_path_is_used(self) -> None:
        write_program(self.tools / "micromamba", MICROMAMBA)
        self.assertNotIn("downloading", self.call()[1])
        self.assertEqual(self.installs(), 1)

    def test_unfinished_environment_is_made_again(self) -> None:
        (self.home / "fail").touch()
        self.assertIn("could not be installed", self.call(status=1)[1])
        (self.home / "fail").unlink()
        self.call()
        self.assertEqual(self.installs(), 2)

    def test_two_at_once_install_once(self) -> None:
        for process in [self.start(), self.start()]:
            errors = process.communicate("")[1]
            self.assertEqual(process.returncode, 0, errors)
        self.assertEqual(self.installs(), 1)

    def test_named_environment_is_used_as_it_is(self) -> None:
        self.variables["STAGEKEY_ENV"] = "mine"
        self.assertIn("not a conda environment", self.call(status=1)[1])
        (self.home / "mine/conda-meta").mkdir(parents=True)
        self.call()
        self.assertEqual(self.installs(), 0)

    def test_pattern_picks_tests_and_must_match_one(self) -> None:
        self.assertIn("100% tests passed", self.call("test", "pass")[0])
        self.assertTrue((self.clone / "build/release/tests_built").exists())
        self.call("test", status=8)
        self.assertIn("No tests were found", self.call("test", "nothing", status=8)[1])


if __name__ == "__main__":
    unittest.main()
