"""The command line: keys, requirements, wrong calls, and what reaches a terminal or a public page."""

import json
import os
import re
import subprocess

import pytest
from support import tools
from support.machine import LIB, SITE, uuid
from support.product import ENVPROBE, Here, Root
from support.terminal import Terminal


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["docter"], "Did you mean 'doctor'?"),
        (["arch"], "Did you mean 'get arch'?"),
        (["--pasive"], "Did you mean '--passive'?"),
        (["--pass"], "Did you mean '--passive'?"),
        (["-root", "/"], "Did you mean '--root'?"),
        (["doctor", "--gpus=A100"], "Did you mean '--gpu'?"),
        (["--json"], "--format json"),
        (["--format", "jsno"], "Did you mean 'json'?"),
        (["--passive=yes"], "takes no value"),
        (["--gpu"], "needs a value"),
        (["--gpu", ""], "needs a value"),
        (["--root", "--passive"], "needs a value"),
        (["--timeout", "soon"], "seconds"),
        (["--timeout", "0"], "more than 0"),
        (["--timeout", "nan"], "more than 0"),
        (["get"], "needs a key"),
        (["get", "cudn"], "Did you mean 'cudnn'?"),
        (["get", "arch", "--require", "ok"], "envprobe doctor --require"),
        (["flags", "pytorch", "--format=json"], "Did you mean 'torch'?"),
        (["doctor", "--gpu", "RTX", "4090"], "in quotes"),
        (["--gpu", "H10O"], "Did you mean 'H100'?"),
        (["--gpu", "A100,Turnig"], "Did you mean 'Turing'?"),
        (["--gpu", "RTX 4009"], "Did you mean 'RTX 4090'?"),
        (["--gpu", "arch>=8"], "goes with --require"),
        (["--gpu", "sm_85"], "Did you mean 'sm_8"),
        (["--gpu", "gfx90z"], "Did you mean 'gfx90"),
        (["--gpu", "RTX 6000"], "RTX 6000 Ada (sm_89)"),
        (["--driver", "12.2"], "Did you mean '535'?"),
        (["--driver", "latest"], "not a driver version"),
        (["--root", "/ect"], "Did you mean '/etc'?"),
        (["--root", "/etc/passwd"], "not a folder"),
        (["--python", "/usr/bni/env"], "Did you mean '/usr/bin/env'?"),
        (["--python", "/usr/bin/env"], "not a Python interpreter"),
        (["--python", "/etc"], "bin/python"),
        (["doctor", "--require", "gpu>=1"], "Did you mean 'gpus'?"),
        (["doctor", "--require", "okay"], "Did you mean 'ok'?"),
        (["doctor", "--require", "ok gpus>=1"], "only a space"),
        (["doctor", "--require", "cuda>=12 gpus>=1"], "only a space"),
        (["doctor", "--require", "gpus"], "redirection"),
        (["doctor", "--require", "gpus=>1"], "Did you mean '>='?"),
        (["doctor", "--require", "vram>=lots"], "40G"),
        (["doctor", "--require", "ok or"], "empty part"),
        (["doctor", "--require", "status=okk"], "Did you mean 'ok'?"),
        (["get", "\x1b[2J"], "\\x1b[2J"),
    ],
    ids=str,
)
def test_wrong_call(arguments, message):
    result = Here().run(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.fixture
def rich(machine):
    machine.nvidia("V100", count=2).toolkit("12.2").torch("2.5.1+cu124", needed=["libcudnn.so.9", "libnccl.so.2"])
    machine.cudnn(f"{SITE}/nvidia/cudnn/lib", "9.1.0").cudnn(LIB, "9.8.0").file(
        "/opt/rocm/.info/version", "6.2.4-139\n"
    )
    machine.library(f"{SITE}/nvidia/nccl/lib/libnccl.so.2", constants=["NCCL version 2.21.5+cuda12.4"])
    return machine.file("/proc/self/mountinfo", "1 0 0:1 / /dev/shm rw - tmpfs shm rw,size=65536k\n")


def test_keys(rich):
    expected = {"status": "ok", "arch": "sm_70", "gpus": "2", "driver": "535.104.05", "cuda": "12.2", "toolkit": "12.2"}
    expected |= {"rocm": "6.2.4", "cudnn": "9.1.0", "nccl": "2.21.5", "glibc": "2.35", "torch": "2.5.1+cu124"}
    expected |= {"brand": "tesla", "vram": 3, "shm": "64"}
    assert {key: rich.get(key) for key in expected} == expected
    assert json.loads(rich.run("get", "arch", "--format=JSON").stdout)["value"] == ["sm_70"]


def test_absent_keys(machine):
    for key in ("arch", "driver", "cuda", "toolkit", "rocm", "cudnn", "nccl", "torch", "brand", "vram"):
        result = machine.run("get", key)
        assert (key, result.returncode, result.stdout) == (key, 1, "")
        assert f"{key} is absent" in result.stderr
    assert (machine.get("gpus"), machine.get("status"), machine.run().returncode) == ("0", "broken", 0)


@pytest.mark.parametrize(
    ("requirement", "holds"),
    [
        ("ok, gpus>=2, arch>=7.0", True),
        (" OK , GPUS == 2 ,", True),
        ("'ok, gpus=2'", True),
        ("gpus>2", False),
        ("driver=535, driver<=535, driver>535.54, driver!=535.1", True),
        ("torch=2.5.1, torch<2.10, torch==2.5.1+cpu", True),
        ("arch>=8.0 or arch=V100", True),
        ("gpus>=4, ok or cuda>=13", False),
        ("arch>=gfx900", False),
        ("arch<Turing", True),
        ("shm>=64M, shm=64, shm<0.1G", True),
        ("brand=Tesla", True),
        ("vram!=1G", False),
    ],
)
def test_requirements(rich, requirement, holds):
    diagnosis = rich.env(NCCL_SHM_DISABLE="1").doctor("--require", requirement)
    assert (diagnosis.exit, diagnosis.codes) == ((0, []) if holds else (1, ["requirement-not-met"]))


def test_requirements_alone_decide_the_exit_status(machine):
    machine.nvidia("T4").nvidia().env(CUDA_VISIBLE_DEVICES=uuid(1)).cpu_torch()
    assert machine.doctor("--require", "arch>=8.0", "--require", "gpus=1").exit == 0
    assert machine.doctor("--require", "arch>=8.0", "--require", "gpus=2").exit == 1
    assert machine.env(CUDA_VISIBLE_DEVICES="").doctor("--require", "arch>=7.0").exit == 1


def test_the_report_fits_a_screen(rich):
    text = rich.env(NCCL_SHM_DISABLE="1").nvidia("V100", count=6).run().stdout
    assert "8 x Tesla V100" in text
    assert len(text.splitlines()) <= 24
    assert max(map(len, text.splitlines())) <= 120


def test_json_is_safe_to_post(machine):
    machine.nvidia(count=2).file("/proc/sys/kernel/hostname", "gpubox17.lab.example\n")
    machine.env(USER="ada", HF_TOKEN="s3cret", SLURM_JWT="s3cret", CUDA_VISIBLE_DEVICES=uuid(1)[:12])
    machine.env(LD_LIBRARY_PATH="/home/ada/lib:/scratch/ada/gpubox17:/home/bob/lib").file("/home/ada/lib/libcuda.so.1")
    text = machine.run("doctor", "--format", "json").stdout
    assert [secret for secret in ("s3cret", "bob", "gpubox17", "b2c3d4") if secret in text] == []
    assert not re.search(r"\bada\b", text)
    report = json.loads(text)
    assert "~/lib/libcuda.so.1 is empty" in report["findings"][0]["evidence"]
    assert (
        report["snapshot"]["surroundings"]["variables"]["CUDA_VISIBLE_DEVICES"] == report["snapshot"]["gpus"][1]["uuid"]
    )
    assert "s3cret" not in json.dumps(machine.doctor().json)
    assert machine.doctor().gpus[0]["uuid"] == uuid(0)


def test_foreign_text_stays_text(machine):
    machine.nvidia().docker().gpu_withheld().file("/etc/os-release", b'PRETTY_NAME="\x1b]0;x\x07\xff {}"\n')
    assert "\\x1b]0;x\\x07\\xff {}" in machine.run().stdout
    assert machine.doctor().snapshot["host"]["os"]["value"] == "\x1b]0;x\x07\ufffd {}"


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_only_on_a_terminal(machine, variables, coloured):
    terminal = Terminal()
    subprocess.run([ENVPROBE, "doctor", "--root", machine.path], stdout=terminal, env=variables, check=False)
    shown = terminal.shown()
    assert b"no-gpu-hardware" in shown
    assert (b"\x1b[" in shown) == coloured
    assert "\x1b" not in machine.run().stdout


def test_a_full_disk_is_an_error():
    result = tools.run("sh", "-c", '"$0" --passive > /dev/full', ENVPROBE, check=False)
    assert (result.returncode, "cannot write" in result.stderr) == (2, True)


def test_a_root_is_closed(machine, tmp_path):
    (tmp_path / "outside").write_text("PRETTY_NAME=Outside\n")
    for target in (tmp_path / "outside", "../../outside", "os-release"):
        assert machine.link("/etc/os-release", target).doctor().snapshot["host"]["os"]["state"] == "absent"
    machine.file("/outside", "PRETTY_NAME=Inside\n").link("/etc/os-release", "../../../outside")
    assert machine.doctor().snapshot["host"]["os"]["value"] == "Inside"


def test_a_pipe_in_a_files_place_does_not_block(machine):
    machine.nvidia().remove("/etc/os-release", f"{LIB}/libcuda.so.1")
    for path in ("/etc/os-release", "/etc/ld.so.cache", f"{LIB}/libcuda.so.1"):
        os.mkfifo(machine.at(path))
    assert machine.doctor().alarms == ["driver-library-corrupt"]


def test_an_empty_root_is_unknown(tmp_path):
    assert (Root(tmp_path).doctor().exit, Root(tmp_path).get("glibc"), Root(tmp_path).get("arch")) == (3, 3, 3)


def test_no_socket_is_opened_and_no_program_run(tmp_path):
    trace = tmp_path / "trace"
    tools.run(tools.command("strace"), "-fo", trace, "-e", "trace=socket,connect,execve", ENVPROBE, "--passive")
    # The kernel lists the interfaces over netlink, which reaches nothing else.
    calls = [line for line in trace.read_text().splitlines() if "(" in line and "socket(AF_NETLINK" not in line]
    assert [line.split()[1].split("(")[0] for line in calls] == ["execve"]


@pytest.mark.parametrize(
    ("name", "arch"),
    [
        ("RTX 4090 D", "sm_89"),
        ("GeForce RTX 2080 with Max-Q Design", "sm_75"),
        ("RTX 4000 SFF Ada Generation", "sm_89"),
        ("AMD Instinct MI250X/MI250", "gfx90a"),
        ("MI300X VF", "gfx942"),
        ("Tesla V100-DGXS-32GB", "sm_70"),
        ("MX450", "sm_75"),
        ("Quadro M4000", "sm_52"),
        ("RTX 6000 Pro", "sm_120"),
        ("H100 80", 2),
        ("MI300X/MI210", 2),
    ],
)
def test_names_as_drivers_and_people_spell_them(machine, name, arch):
    assert machine.get("arch", "--gpu", name) == arch
