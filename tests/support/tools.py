"""Finds the real tools that tests run against. A missing one skips the test, and in CI fails it."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = REPOSITORY / "build"
# The build with the C++ tests, and the folder of the wheel. tools/test has others when it installs no tools.
CXX_BUILD = Path(os.environ.get("ENVPROBE_TEST_BUILD", BUILD / "dev"))
WHEELS = Path(os.environ.get("ENVPROBE_TEST_WHEELS", REPOSITORY / "dist"))
CAPTURES = REPOSITORY.parent / "shared" / "captures"
# What tools/download has fetched.
DOWNLOADS = Path(os.environ.get("ENVPROBE_TEST_DOWNLOADS", BUILD / "downloads"))
# The headers raise none of these.
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]


# With --download, the names of those that the running test has asked for. Otherwise None.
downloads_in_use = None


def lacking(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}; tools/test --tools installs it")
    pytest.skip(reason)


@functools.cache
def may_make_namespaces():
    """A container, a chroot or AppArmor may refuse them."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    return not shutil.which("unshare") or run("unshare", *as_root, "--mount", "true", check=False).returncode == 0


def command(name):
    if name in ("bwrap", "unshare") and not may_make_namespaces():
        lacking("this user may not make namespaces")
    return shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin") or lacking(f"{name} is not installed")


def file(path):
    return Path(path) if Path(path).exists() else lacking(f"{path} is not there")


def downloaded(pattern):
    name = pattern.split("/")[0]
    if downloads_in_use is not None and name not in downloads_in_use:
        downloads_in_use.add(name)
        variables = {**os.environ, "ENVPROBE_TEST_KEEP": " ".join(downloads_in_use)}
        run(REPOSITORY / "tools/download", name, env=variables, timeout=3600)
    return next(iter(sorted(DOWNLOADS.glob(pattern))), None) or lacking(f"{DOWNLOADS / pattern} is not there")


def compiled_library():
    """A compiler's arguments for linking the library that tools/test has built, which saves half a minute."""
    return ["-DENVPROBE_COMPILED", file(CXX_BUILD / "CMakeFiles/envprobe_compiled.dir/src/envprobe.cpp.o"), "-lpthread"]


def capture(name):
    """Other projects' captures are not ours to ship, so these tests skip even in CI."""
    if not (CAPTURES / name).exists():
        pytest.skip(f"the captures are not in {CAPTURES}")
    return CAPTURES / name


def run(*arguments, check=True, timeout=600, **options):
    result = subprocess.run(
        [os.fspath(each) for each in arguments], capture_output=True, text=True, timeout=timeout, **options
    )
    assert not check or result.returncode == 0, f"{arguments} failed:\n{result.stdout}\n{result.stderr}"
    return result
