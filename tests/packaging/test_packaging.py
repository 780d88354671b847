"""envprobe as its users get it: headers, CMake package, wheel and git URL."""

import os
import re
import shutil
import sys
from pathlib import Path

import envprobe
import pytest
from support import tools
from support.stories import ARCHS, job
from support.tools import WARNINGS

INCLUDE = tools.REPOSITORY / "include"
EXAMPLE = tools.REPOSITORY / "examples/preflight.cpp"
GLIBC = "#include <envprobe.hpp>\nint main() { return !std::get<0>(envprobe::probe<envprobe::Glibc>()).version; }\n"
HEADERS = sorted(INCLUDE.rglob("*.hpp"))
NVCC_FLAGS = ["-std=c++17", "-x", "cu", "-Werror", "all-warnings", "-Xcompiler", "-Wall,-Wextra,-Werror"]


def includes_of(header, seen):
    for local, other in re.findall(r'#include (?:"(.+)"|<(.+)>)', header.read_text()):
        if (local or other) not in seen:
            seen.add(local or other)
            if local:
                includes_of(INCLUDE / local, seen)
    return seen


def test_what_follows_the_snapshot_cannot_reach_the_machine():
    folders = ("model", "base", "engine", "checks", "rules", "build", "output")
    pure = [header for header in HEADERS if header.parent.name in folders and header.name != "verify.hpp"]
    assert pure
    for header in pure:
        reached = [name for name in includes_of(header, set()) if re.match("envprobe/detail/platform/|unistd", name)]
        assert reached == [], header


def test_the_umbrella_needs_nothing_heavy():
    assert [
        name
        for name in includes_of(INCLUDE / "envprobe.hpp", set())
        if re.match("fmt/|nlohmann/|regex|filesystem|[a-z]*stream$", name)
    ] == []


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        pytest.param("g++", ["-std=c++17", *WARNINGS], marks=pytest.mark.full),
        pytest.param("g++", ["-std=c++20", "-O2", *WARNINGS], marks=pytest.mark.full),
        pytest.param("clang++", ["-std=c++17", *WARNINGS], marks=pytest.mark.full),
        ("nvcc", NVCC_FLAGS),
        pytest.param("nvcc12.0/bin/nvcc", NVCC_FLAGS, marks=pytest.mark.full),
        pytest.param(
            "gcc7/bin/*-conda-linux-gnu-g++", ["-std=c++17", "-Wall", "-Werror", "-ldl"], marks=pytest.mark.full
        ),
    ],
)
def test_two_units_link_without_warnings(machine, tmp_path, compiler, flags):
    second = tmp_path / "second.cpp"
    second.write_text(
        "#include <envprobe/extend.hpp>\n"
        "bool same(const envprobe::Report& a, const envprobe::Report& b) { return a == b; }\n"
    )
    program = tools.downloaded(compiler) if "/" in compiler else tools.command(compiler)
    result = tools.run(program, f"-I{INCLUDE}", *flags, EXAMPLE, second, "-o", tmp_path / "preflight")
    assert result.stderr == ""
    assert tools.run(tmp_path / "preflight", "A100", env={}).stdout.endswith("-DCMAKE_CUDA_ARCHITECTURES=80\n")
    stopped = machine.live().execute(tmp_path / "preflight")
    assert (stopped.returncode, "error [no-gpu-hardware]" in stopped.stderr) == (1, True)


def cmake_build(source, tmp_path):
    cmake = tools.command("cmake")
    if "find_package" in (source / "CMakeLists.txt").read_text():
        tools.run(cmake, "-S", tools.REPOSITORY, "-B", tmp_path / "headers", "-DENVPROBE_CLI=OFF")
        tools.run(cmake, "--install", tmp_path / "headers", "--prefix", tmp_path / "prefix")
    tools.run(cmake, "-S", source, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}")
    tools.run(cmake, "--build", tmp_path / "build")
    return tmp_path / "build"


@pytest.mark.full
def test_fetch_content_with_nothing_installed(tmp_path):
    (tmp_path / "glibc.cpp").write_text(GLIBC)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(user CXX)\ninclude(FetchContent)\n"
        f'FetchContent_Declare(envprobe SOURCE_DIR "{tools.REPOSITORY}")\nFetchContent_MakeAvailable(envprobe)\n'
        "envprobe_set_architectures(GPU A100 H100)\n"
        "add_executable(glibc glibc.cpp)\ntarget_link_libraries(glibc PRIVATE envprobe::envprobe)\n"
    )
    cmake, bare = tools.command("cmake"), {"PATH": "/usr/bin:/bin"}
    log = tools.run(cmake, "-S", tmp_path, "-B", tmp_path / "build", env=bare).stdout
    assert ("no command is installed" in log, "CMAKE_CUDA_ARCHITECTURES=80-real;90\n" in log) == (True, True)

    tools.run(cmake, "--build", tmp_path / "build", env=bare)
    tools.run(tmp_path / "build/glibc")
    # Only the probes named are compiled.
    assert b"cuInit" not in (tmp_path / "build/glibc").read_bytes()


@pytest.mark.parametrize("library", ["built already", pytest.param("of the installed package", marks=pytest.mark.full)])
def test_a_program_outside_the_tree_changes_a_verdict(library, machine, tmp_path):
    source = shutil.copytree(tools.REPOSITORY / "examples/scratch-site", tmp_path / "site")
    if library == "built already":
        program = tmp_path / "site_check"
        flags = ["-std=c++17", f"-I{sys.prefix}/include", *tools.compiled_library()]
        tools.run(tools.command("g++"), source / "site_check.cpp", *flags, "-ldl", "-o", program)
    else:
        program = cmake_build(source, tmp_path) / "site_check"

    machine.nvidia().file("/proc/self/mounts", "/dev/sda1 / ext4 rw 0 0\n")
    refused = tools.run(program, machine.path, check=False)
    assert (machine.doctor().status, refused.returncode) == ("ok", 1)
    assert "[scratch-not-mounted]" in refused.stdout
    assert "fix: sudo mount /scratch" in refused.stdout

    machine.file("/proc/self/mounts", "/dev/sda1 / ext4 rw 0 0\n10.0.0.1@tcp:/s /scratch lustre rw 0 0\n")
    assert "/scratch is on lustre" in tools.run(program, machine.path).stdout


def test_the_compiled_mode_leaves_the_bodies_out():
    listed = tools.run(
        tools.command("g++"),
        "-std=c++17",
        "-DENVPROBE_COMPILED",
        "-MM",
        f"-I{INCLUDE}",
        *INCLUDE.glob("envprobe/*.hpp"),
        EXAMPLE,
    ).stdout
    assert set(re.findall(r"envprobe/detail/(\w+)", listed)) == {"base"}


def test_the_front_ends_use_the_public_calls():
    """They borrow only string helpers, the platform's plumbing and, for pickles and the fleet's messages, JSON."""
    for path in [*tools.REPOSITORY.glob("cli/*pp"), *tools.REPOSITORY.glob("bindings/*pp")]:
        internal = re.findall(r'#include "envprobe/detail/(.+)"', path.read_text())
        assert [name for name in internal if not re.match("base/|platform/|sources/json.hpp", name)] == [], path


@pytest.mark.full
def test_the_examples_build_as_a_project_of_their_own(tmp_path):
    preflight = cmake_build(EXAMPLE.parent, tmp_path) / "preflight"
    assert "glibc" in tools.run(preflight, "A100", env={}).stdout


def oldest_python():
    """3.9 is the oldest that envprobe supports, and the likeliest to break."""
    installed = sorted(Path(os.environ.get("PYENV_ROOT", "/nonexistent")).glob("versions/3.9.*/bin/python"))
    return installed[-1] if installed else sys.executable


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.full)])
def test_install_into_a_new_venv(machine, tmp_path, source):
    venv = tmp_path / "new venv"
    tools.run(sys.executable if source == "wheel" else oldest_python(), "-m", "venv", venv)
    wheel = next(tools.file(tools.WHEELS).glob("*linux*.whl"))
    tools.run(
        venv / "bin/pip",
        "install",
        "--no-cache-dir",
        wheel if source == "wheel" else f"git+file://{tools.REPOSITORY}",
        cwd=tmp_path,
        timeout=1800,
    )
    assert (venv / "bin/envprobe").read_bytes()[:4] == b"\x7fELF"
    assert "Verdict" in tools.run(venv / "bin/envprobe", "--passive", cwd=tmp_path).stdout
    assert tools.run(venv / "bin/envprobe", "--version").stdout == f"envprobe {wheel.name.split('-')[1]}\n"
    check = "import envprobe, pickle; r = envprobe.doctor(); assert pickle.loads(pickle.dumps(r)) == r; "
    check += "print(r.snapshot.python.interpreter.value.prefix)"
    assert machine.live().execute(venv / "bin/python", "-c", check).stdout == f"{venv}\n"
    assert (Path(envprobe.__file__).parent / "py.typed").exists()


def test_generated_files_are_current():
    tools.run(sys.executable, tools.REPOSITORY / "tools/generate", "--check")


def test_the_readme_shows_real_output(tmp_path):

    output = job(tmp_path, "K80", 4).gpu_withheld().torch("1.4.0", "10.1", archs=ARCHS).run("doctor").stdout
    assert output in (tools.REPOSITORY / "README.md").read_text()
