"""envprobe through its users' installers: uvx, pipx, conda, vcpkg, Conan and apt; and the workflow's wheels."""

import json
import os
import re
import sys
from pathlib import Path

import envprobe
import pytest
import yaml
from support import images, tools

PACKAGING = tools.REPOSITORY / "packaging"
WORKFLOW = tools.REPOSITORY / ".github/workflows/ci.yml"
CMAKE_USER = PACKAGING / "conan/test_package"
VERSION = envprobe.__version__
BANNER = f"envprobe {VERSION}\n"
NEWEST_PYTHON_MINOR = 14
COMPILES = 1800  # Seconds, for an installer that compiles the library.
# For uvx and pipx, which run the same build as pip. Its test and conda's compile it as users do.
UNOPTIMISED = {"CMAKE_ARGS": "-DCMAKE_CXX_FLAGS_RELEASE=-O0"}


def source(kind):
    return f"git+file://{tools.REPOSITORY}" if kind == "git" else next(tools.file(tools.WHEELS).glob("*linux*.whl"))


def with_homes(folder, **others):
    """Variables that keep an installer's files out of the user's home."""
    names = ["UV_CACHE_DIR", "UV_TOOL_DIR", "UV_TOOL_BIN_DIR", "PIPX_HOME", "PIPX_BIN_DIR", "PIPX_MAN_DIR"]
    names += ["CONAN_HOME", "RATTLER_CACHE_DIR", "VCPKG_DOWNLOADS", "XDG_CACHE_HOME"]
    return {**os.environ, **{name: str(folder / name) for name in names}, "UV_NATIVE_TLS": "1", **others}


def test_the_recipes_name_this_version():
    """Conan's and the .deb's read it from the header."""
    conda = yaml.safe_load((PACKAGING / "conda/recipe.yaml").read_text())
    vcpkg = json.loads((PACKAGING / "vcpkg/envprobe/vcpkg.json").read_text())
    assert (conda["context"]["version"], vcpkg["version"]) == (VERSION, VERSION)


@pytest.mark.parametrize("kind", ["wheel", pytest.param("git", marks=pytest.mark.full)])
def test_uvx(tmp_path, kind):
    uvx = [tools.command("uvx"), "--python", sys.executable, "--from", source(kind), "envprobe"]
    options = {"env": with_homes(tmp_path, **UNOPTIMISED), "cwd": tmp_path, "timeout": COMPILES}
    assert tools.run(*uvx, "--version", **options).stdout == BANNER
    assert f"judged {sys.executable}" in tools.run(*uvx, "--passive", "--python", sys.executable, **options).stdout
    # The environment that uvx has made is first on PATH, and is not the user's.
    assert "UV_CACHE_DIR" not in tools.run(*uvx, "doctor", "--passive", check=False, **options).stdout


def test_uv_tool_install(tmp_path):
    install = [tools.command("uv"), "tool", "install", "--python", sys.executable, source("wheel")]
    tools.run(*install, env=with_homes(tmp_path))
    assert tools.run(tmp_path / "UV_TOOL_BIN_DIR/envprobe", "--version").stdout == BANNER


@pytest.mark.full
@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_pipx_install(tmp_path, kind):
    """The wheel has no entry point, so pipx has to find the executable among its scripts."""
    variables = with_homes(tmp_path, **UNOPTIMISED)
    tools.run(tools.downloaded("pipx/bin/pipx"), "install", source(kind), env=variables, timeout=COMPILES)
    assert tools.run(tmp_path / "PIPX_BIN_DIR/envprobe", "--version").stdout == BANNER
    assert (tmp_path / "PIPX_MAN_DIR/man1/envprobe.1").exists()


@pytest.mark.full
def test_pipx_run(tmp_path):
    run = [tools.downloaded("pipx/bin/pipx"), "run", "--spec", source("wheel"), "envprobe", "--version"]
    assert tools.run(*run, env=with_homes(tmp_path)).stdout == BANNER


@pytest.mark.full
def test_conda(tmp_path):
    variables = with_homes(tmp_path, CONDA_PKGS_DIRS=str(tmp_path / "packages"))
    channel, prefix = tmp_path / "channel", tmp_path / "environment"
    # It runs the recipe's own tests too. Without isolation, a compiler cache or flags of the caller's reach the build.
    build = [tools.downloaded("rattler-build/bin/rattler-build"), "build", "--env-isolation", "none"]
    tools.run(*build, "--recipe", PACKAGING / "conda", "--output-dir", channel, env=variables, timeout=COMPILES)

    create = [tools.command("micromamba"), "create", "--yes", "--prefix", prefix]
    tools.run(*create, "--channel", channel, "--channel", "conda-forge", "envprobe-gpu", env=variables)
    assert tools.run(prefix / "bin/python", "-c", "import envprobe; print(envprobe.doctor())").stdout
    (worker,) = prefix.glob("lib/python3.??/site-packages/envprobe/_bin/envprobe")
    for program in (prefix / "bin/envprobe", worker):
        assert tools.run(program, "--version").stdout == BANNER
        assert not re.search("RPATH|RUNPATH", tools.run(tools.command("readelf"), "-d", program).stdout)


def output_of_cmake_user(folder, *settings):
    cmake = tools.command("cmake")
    tools.run(cmake, "-S", CMAKE_USER, "-B", folder, *settings)
    tools.run(cmake, "--build", folder)
    return tools.run(folder / "user").stdout


@pytest.mark.full
def test_vcpkg(tmp_path):
    """In manifest mode, which leaves vcpkg's own folder as it is."""
    vcpkg = tools.downloaded("vcpkg/bin/vcpkg")
    root = vcpkg.parents[1] / "share/vcpkg"
    # vcpkg takes cmake and ninja from beside itself, instead of downloading them.
    variables = with_homes(
        tmp_path,
        PATH=f"{vcpkg.parent}:{os.environ['PATH']}",
        VCPKG_ROOT=str(root),
        VCPKG_FORCE_SYSTEM_BINARIES="1",
        VCPKG_DISABLE_METRICS="1",
    )
    Path(variables["VCPKG_DOWNLOADS"]).mkdir()
    (tmp_path / "vcpkg.json").write_text('{"dependencies": ["envprobe"]}')
    options = [f"--overlay-ports={PACKAGING / 'vcpkg'}", "--triplet=x64-linux", "--enforce-port-checks"]
    options += [f"--x-{name}-root={tmp_path / name}" for name in ("buildtrees", "packages")]
    assert "envprobe::compiled" in tools.run(vcpkg, "install", *options, env=variables, cwd=tmp_path).stdout

    toolchain = ["--toolchain", root / "scripts/buildsystems/vcpkg.cmake", "-DVCPKG_MANIFEST_MODE=OFF"]
    installed = f"-DVCPKG_INSTALLED_DIR={tmp_path / 'vcpkg_installed'}"
    assert output_of_cmake_user(tmp_path / "user", *toolchain, installed) == BANNER


@pytest.mark.full
def test_conan(tmp_path):
    conan, variables = tools.downloaded("conan/bin/conan"), with_homes(tmp_path)
    tools.run(conan, "profile", "detect", env=variables)
    options = ["--no-remote", "--conf", f"tools.cmake.cmake_layout:test_folder={tmp_path / 'user'}"]
    created = tools.run(conan, "create", PACKAGING / "conan", *options, env=variables)
    assert BANNER in created.stdout + created.stderr
    assert f"envprobe/{VERSION}" in tools.run(conan, "list", "envprobe", env=variables).stdout


def deb(architecture):
    return tools.file(tools.REPOSITORY / f"dist/envprobe_{VERSION}_{architecture}.deb")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    root = tmp_path_factory.mktemp("deb")
    tools.run(tools.command("dpkg-deb"), "--extract", deb("amd64"), root)
    return root


@pytest.mark.parametrize(
    ("cpu", "architecture"), [("x86_64", "amd64"), pytest.param("aarch64", "arm64", marks=pytest.mark.full)]
)
def test_the_deb_holds_the_release(tmp_path, cpu, architecture):
    dpkg_deb, package = tools.command("dpkg-deb"), deb(architecture)
    fields = tools.run(dpkg_deb, "--show", "--showformat=${Package} ${Version} ${Architecture}", package).stdout
    assert fields == f"envprobe {VERSION} {architecture}"
    listed = tools.run(dpkg_deb, "--contents", package).stdout.splitlines()
    assert {" ".join(line.split()[:2]) for line in listed} == {
        f"{mode} root/root" for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--")
    }

    tools.run(dpkg_deb, "--extract", package, tmp_path)
    assert (tmp_path / "usr/bin/envprobe").read_bytes() == (package.parent / f"envprobe-{cpu}").read_bytes()
    for name in ("include/envprobe.hpp", "share/cmake/envprobe/envprobeConfig.cmake", "share/man/man1/envprobe.1.gz"):
        assert (tmp_path / "usr" / name).is_file()


# Each completes "envprobe doc". Only a terminal makes zsh load a completion, so there one is made, Tab is typed,
# and the line is echoed instead of run.
COMPLETE = {
    "bash": """
        source "$SHARE/bash-completion/completions/envprobe"
        COMP_WORDS=(envprobe doc) COMP_CWORD=1
        _envprobe
        echo "${COMPREPLY[@]}"
    """,
    "fish": """
        set fish_complete_path "$SHARE/fish/vendor_completions.d"
        complete -C 'envprobe doc'
    """,
    "zsh": r"""
        zmodload zsh/zpty
        zpty terminal zsh -f
        zpty -w terminal 'fpath+=("$SHARE/zsh/vendor-completions"); autoload compinit; compinit -u -D'
        zpty -w terminal $'envprobe doc\t\C-aecho \C-e; exit'
        zpty -r terminal
    """,
}


@pytest.mark.parametrize("shell", COMPLETE)
def test_the_debs_completions(unpacked, tmp_path, shell):
    variables = {"PATH": f"{unpacked}/usr/bin:/usr/bin", "HOME": tmp_path, "SHARE": unpacked / "usr/share"}
    assert "doctor" in tools.run(tools.command(shell), "-c", COMPLETE[shell], env=variables, timeout=60).stdout


@pytest.mark.full
def test_apt_installs_and_removes_the_deb(tmp_path):
    root = images.debootstrap(tmp_path / "root")
    (root / "tmp/envprobe.deb").write_bytes(deb("amd64").read_bytes())
    inside = [tools.command("chroot"), root]
    tools.run(*inside, "apt-get", "install", "--yes", "/tmp/envprobe.deb")
    assert tools.run(*inside, "/usr/bin/envprobe", "--version").stdout == BANNER
    assert tools.run(*inside, "dpkg", "--verify", "envprobe").stdout == ""
    assert output_of_cmake_user(tmp_path / "user", f"-DCMAKE_PREFIX_PATH={root / 'usr'}") == BANNER

    tools.run(*inside, "apt-get", "purge", "--yes", "envprobe")
    assert list((root / "usr").rglob("*envprobe*")) == []


def test_the_workflow_builds_a_wheel_for_every_python_and_platform():
    oldest = int(re.search(r'requires-python = ">=3\.(\d+)"', (tools.REPOSITORY / "pyproject.toml").read_text())[1])
    pythons = [f"3.{minor}" for minor in range(oldest, NEWEST_PYTHON_MINOR + 1)]
    jobs = yaml.safe_load(WORKFLOW.read_text())["jobs"]
    assert jobs["release-linux"]["strategy"]["matrix"] == {"cpu": ["x86_64", "aarch64"], "python": pythons}
    for name in ("release-windows", "try-windows-wheels"):
        assert jobs[name]["strategy"]["matrix"] == {"python": pythons}


@pytest.mark.full
def test_the_workflow_passes_actionlint():
    actionlint = tools.downloaded("actionlint/bin/actionlint")
    tools.run(actionlint, "-shellcheck", actionlint.parent / "shellcheck", WORKFLOW)
