"""Each header includes what it uses."""

import functools
import os
import re
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import tools

pytestmark = pytest.mark.full

INCLUDE = tools.REPOSITORY / "include"
HEADERS = sorted(INCLUDE.rglob("*.hpp"))
SITE = Path(sysconfig.get_path("purelib"))
LIBRARIES = [SITE / "cmeel.prefix/include", SITE / "nlohmann_json/include"]
FLAGS = ["-std=c++17", "-fsyntax-only", *tools.WARNINGS, f"-I{INCLUDE}", *(f"-isystem{path}" for path in LIBRARIES)]


@functools.cache
def needs_windows(header):
    unconditional = re.sub(r"^#if.*?^#endif", "", header.read_text(), flags=re.MULTILINE | re.DOTALL)
    included = re.findall(r'#include "(.+)"', unconditional)
    return header.name == "win32.hpp" or any(needs_windows(INCLUDE / each) for each in included)


def errors_as_modules(headers, folder):
    """As a module of clang's, a header sees only what it includes. One by one, they would compile for half an hour."""
    # clang cannot merge two readings of fmt.
    modules = [LIBRARIES[0] / "fmt/format.h", *headers]
    lines = [f'module header{number} {{ header "{path}" export * }}' for number, path in enumerate(modules)]
    (folder / "module.modulemap").write_text("\n".join(["module all {", *lines, "}"]))
    options = ["-fmodules", "-fno-implicit-module-maps", "-fmodule-name=all", "-ferror-limit=0"]
    for option in ("-fmodules-local-submodule-visibility", "-emit-module", "-o", folder / "all.pcm"):
        options += ["-Xclang", option]
    result = tools.run(tools.command("clang++-22"), *FLAGS, *options, "-xc++", folder / "module.modulemap", check=False)
    return result.stderr if result.returncode else ""


def test_a_header_that_leans_on_an_earlier_one_is_caught(tmp_path):
    (tmp_path / "first.hpp").write_text("inline int one() { return 1; }\n")
    (tmp_path / "second.hpp").write_text("inline int two() { return one() + 1; }\n")
    assert "'one'" in errors_as_modules([tmp_path / "first.hpp", tmp_path / "second.hpp"], tmp_path)


def test_on_linux(tmp_path):
    errors = errors_as_modules([each for each in HEADERS if not needs_windows(each)], tmp_path)
    assert not errors, errors


def test_on_windows():
    compiler = tools.command("x86_64-w64-mingw32-g++-posix")

    def errors_of(header):
        result = tools.run(compiler, *FLAGS, "-xc++", "-", input=f'#include "{header}"\n', check=False)
        return result.stderr if result.returncode else ""

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        errors = "".join(pool.map(errors_of, filter(needs_windows, HEADERS)))
    assert not errors, errors
