"""Lock files and requirements, judged before anything is installed."""

import json
import re
import sys

import envprobe
import pytest
import yaml
from machines import locks, pastes
from machines.locks import FORMATS, TORCH, TWO_CUDAS
from support import tables, tools
from support.files import Described, on
from support.product import ENVPROBE, Here

H100 = on("H100 580")


def listed(tmp_path, text, beside=()):
    return Described(tmp_path, "requirements.txt", text, beside)


def test_pins_are_described_as_the_installed_packages_would_be(tmp_path):
    """The list is what torch 2.9.0 gives, though a few of its sources have further targets."""
    pins = listed(tmp_path, "torch==2.9.0\nnvidia-cudnn-cu12==9.10.2.21\n")
    assert pins.doctor(*H100).snapshot["python"]["packages"][0]["arch_list"] == [
        f"sm_{each}" for each in (70, 75, 80, 86, 90, 100, 120)
    ]
    assert "9.10.2 in nvidia-cudnn-cu12 (its pin)" in pins.run(*H100).stdout


@pytest.mark.parametrize("name", FORMATS)
def test_two_cuda_majors_are_found_at_their_line(tmp_path, name):
    text = FORMATS[name](TWO_CUDAS)
    # The content tells the format.
    diagnosis = Described(tmp_path, "file", text).doctor(*H100)
    (finding,) = diagnosis.findings
    assert "libcudart.so.13" in diagnosis.text("library-missing") and "torchaudio==2.9.0" in str(finding["fixes"])
    assert (finding["file"], "torchaudio" in text.splitlines()[finding["line"] - 1]) == ("file", True)
    assert Described(tmp_path, name, text).doctor(*H100, "--package", "torchaudio").status == "broken"


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("target", "alarms"),
    [("H100 535", []), ("V100 580", []), ("P100 580", ["no-code-for-gpu"]), ("A100 470", ["driver-too-old"])],
)
def test_the_verdict_for_a_target(tmp_path, name, target, alarms):
    diagnosis = Described(tmp_path, name, FORMATS[name](TORCH)).doctor(*on(target))
    assert (diagnosis.alarms, diagnosis.exit) == (alarms, 1 if alarms else 0)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_as_windows_saves_it(tmp_path, name, encode):
    text = FORMATS[name](TWO_CUDAS)
    clean = Described(tmp_path, name, text).doctor(*H100).findings
    assert Described(tmp_path, name, encode(text)).doctor(*H100).findings == clean


@pytest.mark.parametrize(
    ("text", "target", "status", "alarms"),
    [
        # vLLM's own set has wheels for both majors, and a torchaudio whose number is not torch's.
        (
            "vllm==0.35.0\nnvidia-cutlass-dsl-libs-cu12==4.8.0\nnvidia-cutlass-dsl-libs-cu13==4.8.0\ntorchcodec==0.17.0\n",
            "H100 580",
            "ok",
            [],
        ),
        ("torch==2.9.0\ntorchvision==0.21.0\n", "H100 580", "broken", ["dependency-unmet", "extension-mismatch"]),
        ("torch==2.9.0\nbitsandbytes==0.45.0\n", "H100 580", "ok", ["library-missing"]),
        ("torch==2.9.0\nnvidia-nccl-cu13==2.30.7\n", "H100 580", "ok", ["conflicting-packages"]),
        ("torch==2.2.2\nnumpy==2.1.0\n", "H100 580", "ok", ["numpy-abi-mismatch"]),
        ("torch==2.9.0+cpu\n", "H100 580", "broken", ["cpu-only-build", "no-wheel-for-target"]),
        ("-i https://download.pytorch.org/whl/cpu\ntorch==2.9.0\n", "H100 580", "broken", ["cpu-only-build"]),
        ("torch==2.11.0\n--extra-index-url=https://download.pytorch.org/whl/cu126/\n", "V100 535", "ok", []),
        (
            "--extra-index-url https://download.pytorch.org/whl/cu118\ntorch==2.11.0\n",
            "T4 535",
            "broken",
            ["driver-too-old"],
        ),
        ("torch==2.9.0\n", "GH200 580", "broken", ["cpu-only-build"]),
        ("torch==2.9.0\n", "MI300X 580", "broken", ["wrong-vendor-build"]),
        (
            "torch==2.9.0; sys_platform == 'darwin'\ntorch==2.11.0; sys_platform == 'linux'\n",
            "T4 535",
            "broken",
            ["driver-too-old"],
        ),
        ("jax==0.8.0\n", "H100 580", "broken", ["cpu-only-build"]),
        ("jax[cuda12]==0.8.0\n", "H100 535", "ok", []),
        ("jax[cuda12]==0.8.0\n", "V100 535", "broken", ["no-code-for-gpu"]),
        ("jax[cuda12]==0.8.0\nnvidia-cudnn-cu12==9.10.2.21\n", "V100 535", "ok", []),
        ("tensorflow==2.20.0\n", "A100 535", "unknown", ["library-missing"]),
        ("cupy-cuda13x[ctk]==14.2.0\n", "A100 535", "broken", ["driver-too-old"]),
        (
            "torch==2.9.0\nhttps://h/flash_attn-2.8.3+cu12torch2.8cxx11abiTRUE-cp312-cp312-linux_x86_64.whl\n",
            "H100 580",
            "ok",
            ["extension-mismatch"],
        ),
    ],
)
def test_requirements(tmp_path, text, target, status, alarms):
    diagnosis = listed(tmp_path, text).doctor(*on(target))
    assert (diagnosis.status, diagnosis.alarms) == (status, alarms)


def test_with_no_target_it_says_what_is_needed(tmp_path):
    diagnosis = listed(tmp_path, "torch==2.11.0\n").doctor()
    assert (diagnosis.status, diagnosis.exit) == ("unknown", 3)
    assert "driver 580 or newer, and one of sm_75 sm_80 " in diagnosis.text("software-needs")
    assert listed(tmp_path, "torch==2.9.0+cpu\n").doctor().status == "broken"


@pytest.mark.parametrize("text", ["torch\n", "torch>=2.4\n", "torch==2.9.*\n", "torch==2.9.0\nxformers\n"])
def test_an_unpinned_requirement_is_not_guessed(tmp_path, text):
    diagnosis = listed(tmp_path, text).doctor(*H100)
    assert (diagnosis.status, "uv pip compile requirements.txt" in diagnosis.text("not-pinned")) == ("unknown", True)
    assert diagnosis.findings[0]["line"] == text.count("\n")


def test_included_files_and_constraints_count(tmp_path):
    beside = {"sub/base.txt": "-r ../requirements.txt\n\ntorch\n", "pins.txt": "torch==2.11.0\njax==0.8.0\n"}
    (finding,) = listed(tmp_path, "-r sub/base.txt\n-c pins.txt\n", beside).doctor(*on("T4 535")).findings
    assert (finding["code"], finding["file"], finding["line"]) == ("driver-too-old", "sub/base.txt", 3)
    assert listed(tmp_path, "torch==2.9.0\n-r gone.txt\n").doctor(*H100).status == "unknown"


def test_a_release_past_the_table_is_judged_by_its_companions(tmp_path):
    newer = Described(tmp_path, "uv.lock", locks.uv_lock({"torch": "2.99.0", "nvidia-cuda-runtime": "13.4.1"}))
    diagnosis = newer.doctor(*H100)
    assert (diagnosis.status, "torch 2.99.0" in diagnosis.text("past-the-tables")) == ("unknown", True)
    assert newer.doctor(*on("H100 570")).alarms == ["driver-too-old"]
    assert "from PyTorch's documents" in listed(tmp_path, "torch==2.9.0+cu126\n").doctor(*H100).text("past-the-tables")


def test_a_sites_table_adds_a_release(tmp_path):
    (tmp_path / "t.toml").write_text(
        '[[wheels.rows]]\nname = "torch"\nversion = "2.99.0"\ncuda = "13.4"\noldest_python = "3.12"\nglibc = "2.28"\n'
        'code = ["libtorch_cuda.so:13.4::400*90,100"]\n'
    )
    newer = listed(tmp_path, "torch==2.99.0\n")
    assert newer.doctor(*H100, "--tables", "t.toml").status == "ok"
    assert newer.doctor(*on("A100 580"), "--tables", "t.toml").alarms == ["no-code-for-gpu"]


def test_an_extra_chooses_the_build(tmp_path):
    lock = Described(tmp_path, "uv.lock", locks.uv_lock_with_extras())
    assert (lock.doctor(*H100).status, "cpu, cu130" in lock.doctor(*H100).text("not-pinned")) == ("unknown", True)
    assert [lock.doctor(*H100, "--extra", extra).status for extra in ("cpu", "CU130")] == ["broken", "ok"]
    assert "Did you mean 'cu130'" in lock.run("doctor", "--extra", "cu13").stderr
    assert envprobe.doctor(from_=tmp_path / "uv.lock", extra=["cu130"], gpu="H100").ok


def test_the_python_chooses_the_release(tmp_path):
    text = "torch==2.8.0; python_version < '3.10'\ntorch==2.11.0; python_version >= '3.10'\n"
    assert listed(tmp_path, text).get("torch", "--python", "3.9") == "2.8.0"
    assert "Python 3.14, which was assumed" in listed(tmp_path, text).run("doctor").stdout
    assert listed(tmp_path, text, {".python-version": "3.9.18\n"}).get("torch") == "2.8.0"
    assert listed(tmp_path, "torch==2.8.0\n").doctor(*H100, "--python", "3.14").alarms == ["no-wheel-for-target"]
    assert "takes a version" in listed(tmp_path, text).run("doctor", "--python", "/usr/bin/python3").stderr


def test_a_host_gives_its_gpus_driver_and_glibc(tmp_path):
    (tmp_path / "host.txt").write_text(
        pastes.collect_env().replace("glibc-2.35", "glibc-2.17").replace("glibc2.35", "glibc2.17")
    )
    assert listed(tmp_path, "torch==2.9.0\n").doctor("--host", "host.txt").alarms == ["glibc-too-old"]


def test_conda_builds_are_told_by_their_build_strings(tmp_path):
    def alarms(build, target):
        text = locks.pixi_lock({}, [f"pytorch-2.10.0-{build}_mkl_py313_h1_303", "python-3.13.1-h1_0_cp313"])
        return Described(tmp_path, "pixi.lock", text).doctor(*on(target)).alarms

    assert [alarms("cpu", "H100 580"), alarms("cuda129", "V100 535")] == [["cpu-only-build"], []]
    assert alarms("cuda130", "H100 570") == ["driver-too-old"]


def test_a_saved_verdict_is_judged_again_for_another_platform(tmp_path):
    text = "torch==2.9.0; platform_machine == 'x86_64'\ntorch==2.9.0+cu130; platform_machine == 'aarch64'\n"
    (tmp_path / "saved.json").write_text(json.dumps(listed(tmp_path, text).doctor(*H100).json))
    assert Here().get("torch", "--from", tmp_path / "saved.json", "--gpu", "GH200") == "2.9.0+cu130"


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("uv.lock", ('name = "torchaudio"\nversion', 'name = "torchaudio\nversion'), "not valid TOML"),
        ("uv.lock", ('version = "2.11.0"', "version = 2"), "'version' has to be text"),
        ("uv.lock", ('{ name = "torchaudio" }', '{ name = "torchaudi" }'), "no package 'torchaudi'"),
        ("uv.lock", ("version = 1\n", "version = 2\n"), "Upgrade envprobe"),
        ("pylock.toml", ('name = "torchaudio"', 'name = "x; rm -rf ~"'), "no name of a package"),
        ("poetry.lock", ('name = "torchaudio"', '<<<<<<< HEAD\nname = "torchaudio"'), "not valid TOML"),
        ("pixi.lock", ("  name: torchaudio", "\tname: torchaudio"), "not valid YAML"),
        ("pixi.lock", ("version: 6", "version: 9"), "Upgrade envprobe"),
        ("requirements.txt", ("torchaudio==", "torchaudio="), "a pin takes =="),
        ("requirements.txt", ("torchaudio==2.11.0", "torchaudio==2.11.0; os is linux"), "no environment marker"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(tmp_path, name, damage, cause):
    whole = FORMATS[name](TWO_CUDAS)
    line = whole[: whole.index(damage[0])].count("\n") + 1
    result = Described(tmp_path, name, whole.replace(*damage)).run("doctor")
    assert (result.returncode, f"{name}:{line}: " in result.stderr, cause in result.stderr) == (2, True, True), (
        result.stderr
    )


@pytest.mark.parametrize("form", ["text", "json", "markdown", "github"])
def test_a_token_in_an_address_is_not_shown(tmp_path, form):
    result = listed(tmp_path, f"torch==2.9.0\n-e git+https://me:{'t0ken' * 40}@h.example/x.git\n").run(
        "doctor", "--format", form
    )
    assert ("h.example" in result.stdout, "t0ken" in result.stdout) == (True, False)


def test_a_manifest_is_sent_to_its_lock(tmp_path):
    result = Described(tmp_path, "pyproject.toml", '[project]\ndependencies = ["torch"]\n').run("doctor")
    assert (result.returncode, "uv lock" in result.stderr) == (2, True)


def test_annotations_carry_the_place_and_keep_foreign_text_on_one_line(tmp_path):
    result = Described(tmp_path, "a,b%\n::error::/requirements.txt", "\ntorch==2.11.0\n").run(
        "doctor", "--format=github", *on("T4 535")
    )
    annotation, verdict = result.stdout.splitlines()
    assert annotation.startswith(
        "::error file=a%2Cb%25\\x0a%3A%3Aerror%3A%3A/requirements.txt,line=2,title=The NVIDIA driver"
    )
    assert ("%0AFix:%0A" in annotation, verdict.startswith("envprobe: broken"), result.returncode) == (True, True, 1)
    assert tools.run(ENVPROBE, "get", "arch", "--format=github", check=False).returncode == 2


def test_the_hook_fails_on_a_warning_and_passes_what_it_cannot_tell(tmp_path):
    (hook,) = yaml.safe_load((tools.REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    for name, text in {
        "good": "torch==2.9.0\n",
        "warns": "torch==2.9.0\ntorchaudio==2.11.0\n",
        "open": "torch>=2\n",
    }.items():
        (tmp_path / name).write_text(text)

    def status(*arguments):
        return tools.run(
            sys.executable, *hook["entry"].split()[1:], *H100, *arguments, cwd=tmp_path, check=False
        ).returncode

    assert [status("good", "open"), status("warns", "good"), status("--require-verdict", "open")] == [0, 1, 1]


def test_the_hook_takes_the_usual_names_and_no_templates():
    (hook,) = yaml.safe_load((tools.REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    taken = "uv.lock requirements/prod.txt dev-requirements.txt requirements.lock Dockerfile a/Dockerfile-gpu"
    taken += " Dockerfile.benchmark.libero gpu.dockerfile Containerfile pylock.dev.toml"
    left = "Dockerfile.j2 Dockerfile.gpu.in Dockerfile.dockerignore dockerfile_test.py dockerfiles/a.txt notes.txt"
    assert [name for name in f"{taken} {left}".split() if re.search(hook["files"], name)] == taken.split()


@pytest.mark.parametrize("name", ["requirements.txt", "requirements/prod.txt"])
@pytest.mark.parametrize("text", ["", "# Nothing yet.\n", "numpy\n"])
def test_requirements_without_a_pin_are_not_refused(tmp_path, name, text):
    assert Described(tmp_path, name, text).doctor(*H100).status == "unknown"


def run_action(folder, **given):
    step = yaml.safe_load((tools.REPOSITORY / "action.yml").read_text())["runs"]["steps"][-1]
    (folder / "envprobe").symlink_to(sys.prefix)
    variables = {**dict.fromkeys(step["env"], ""), **given, "RUNNER_TEMP": str(folder), "PATH": "/usr/bin:/bin"}
    return tools.run("bash", "-eo", "pipefail", "-c", step["run"], cwd=folder, env=variables, check=False)


@pytest.mark.parametrize(("extra", "status"), [("cu130", 0), ("cpu", 1), ("cu13", 1)])
def test_the_actions_extra_counts_for_the_files_that_have_extras(tmp_path, extra, status):
    listed(tmp_path, "torch==2.9.0\n", {"uv.lock": locks.uv_lock_with_extras()})
    result = run_action(tmp_path, FILES="requirements.txt\nuv.lock", GPU="H100", DRIVER="580", EXTRA=extra)
    assert (result.returncode, result.stdout.count("::error file=uv.lock")) == (status, status)


def test_the_action_annotates_a_file_that_is_malformed_or_missing(tmp_path):
    listed(tmp_path, "numpy==2.0\ntorch=2.9.0\n")
    result = run_action(tmp_path, FILES="requirements.txt\nnope,1.lock")
    places = [line.split("::")[1] for line in result.stdout.splitlines()]
    assert (result.returncode, places) == (1, ["error file=requirements.txt,line=2", "error file=nope%2C1.lock"])


def test_the_actions_script_annotates_each_file(tmp_path):
    for name in ("uv.lock", "my pylock.toml"):
        (tmp_path / name).write_text(FORMATS[name.split()[-1]](TORCH))
    result = run_action(tmp_path, FILES="uv.lock\nmy pylock.toml\n", GPU="A100", DRIVER="470")
    assert (result.returncode, result.stdout.count("::error file="), "file=my pylock.toml," in result.stdout) == (
        1,
        2,
        True,
    )


def test_the_table_has_two_years_of_each_family():
    oldest = {
        **{"torch": "2.4.0", "torchvision": "0.19.0", "torchaudio": "2.4.0", "vllm": "0.6.6", "xformers": "0.0.28"},
        **{"bitsandbytes": "0.45.0", "jax-cuda12-pjrt": "0.4.38", "tensorflow": "2.18.0", "cupy-cuda12x": "13.3.0"},
        **{"onnxruntime-gpu": "1.20.0", "nvidia-cudnn-cu12": "9.1.0.70"},
    }
    inspected = {(row["name"], row["version"]) for row in tables.rows("wheels") if row.get("code")}
    assert set(oldest.items()) - inspected == set()
