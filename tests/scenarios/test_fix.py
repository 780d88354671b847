"""The repair plan, and the fixes that it shares with doctor and recommend."""

import json
import re
import shlex

import envprobe
import pytest
from machines import EVERY_MACHINE, locks
from machines.packages import onnxruntime
from support import elf, tools
from support.files import Described, on
from support.machine import CUDA_13_ARCHS, LIB, SITE, Machine


def plan_of(where, *arguments):
    result = where.run("fix", "--format=json", "--no-redact", *arguments)
    plan = json.loads(result.stdout)
    assert result.returncode == (0 if plan["ok"] else 1)
    return plan


def commands(plan):
    lines = [line for line in plan["script"].splitlines() if line and not line.startswith(("#", "case $-"))]
    return [line.replace("/opt/venv/bin/python3 -m ", "").split("  # ")[0] for line in lines]


def torch_for_cuda_13(machine, version="2.14.0", **contents):
    machine.torch(
        version, cuda="13.0", archs=CUDA_13_ARCHS, needed=["libc10.so", *contents.pop("needed", ())], **contents
    )
    return machine.library(f"{SITE}/torch/lib/libc10.so")


@pytest.fixture(scope="module")
def plans(tmp_path_factory):
    """Each test machine's findings and plan, by its name."""
    machines = {
        name: describe(Machine(tmp_path_factory.mktemp("m") / "root")) for name, describe in EVERY_MACHINE.items()
    }
    return {name: (machine.doctor().findings, plan_of(machine)) for name, machine in machines.items()}


def test_every_error_has_a_step_or_says_why_none_exists(plans):
    for name, (findings, plan) in plans.items():
        titles = [title for step in plan["steps"] for title in [step["title"], *step["also_cures"]]]
        assert [
            each["title"] for each in findings if each["severity"] != "note" and each["title"] not in titles
        ] == [], name
        for step in plan["steps"]:
            has_command = any(action in plan["actions"] for action in step["actions"])
            assert has_command or f"There is no command for this: {step['by_hand']}." in plan["script"], name
            assert has_command or step["by_hand"], name


def test_a_healthy_machine_has_nothing_to_mend(plans):
    healthy = [plan for findings, plan in plans.values() if all(each["severity"] == "note" for each in findings)]
    assert len(healthy) > 50
    assert [plan for plan in healthy if plan["actions"] or not plan["script"].startswith("# Nothing to mend")] == []


def test_the_first_step_is_doctors_fix(plans):
    for name, (findings, plan) in plans.items():
        assert not plan["steps"] or plan["steps"][0]["actions"] == findings[0]["actions"], name


def test_a_script_is_valid_and_runs_nothing_as_root_or_on_the_host(plans):
    scripts = [plan["script"] for _, plan in plans.values()]
    tools.run("sh", "-n", input="".join(scripts))
    run = [line for _, plan in plans.values() for line in commands(plan)]
    assert [line for line in run if re.search(r"\b(sudo|reboot|docker|srun|apt|ldconfig|envprobe) ", line + " ")] == []
    assert sum("#    [needs root" in script for script in scripts) > 20


def test_every_install_is_pinned(plans):
    installs = [
        action for _, plan in plans.values() for action in plan["actions"] if action["kind"] == "install_packages"
    ]
    assert len(installs) > 40
    assert [word for action in installs for word in action["arguments"] if "==" not in word] == []


def test_it_changes_nothing_and_python_gives_the_same(machine):
    before = sorted(machine.nvidia().cpu_torch().env(CUDA_VISIBLE_DEVICES="").path.rglob("*"))
    plan = envprobe.fix(root=machine.path)
    assert (plan.ok, plan.status, plan.status_after, plan.remaining) == (True, "broken", "ok", [])
    assert [action.kind for action in plan.actions] == ["unset_variables", "install_packages"]
    assert (str(plan), sorted(machine.path.rglob("*"))) == (machine.run("fix").stdout.strip(), before)


def test_a_fault_that_another_hides_gets_its_step_too(machine):
    torch_for_cuda_13(machine.nvidia()).extension("mine", needed=["libc10.so", "libGL.so.1"])
    assert machine.doctor().alarms == ["driver-too-old"]
    plan = plan_of(machine)
    assert [step["code"] for step in plan["steps"]] == ["driver-too-old", "library-missing"]
    assert ("Would remain, until step 2 is done by hand" in plan["script"], len(plan["remaining"])) == (True, 1)


def test_a_missing_wheel_comes_before_a_reinstall_and_the_systems_copy_is_not_blamed(machine):
    torch_for_cuda_13(machine.nvidia(driver="580.65.06"), needed=["libnccl.so.2"], imports=["ncclCommResume"])
    machine.library(f"{LIB}/libnccl.so.2").distribution("torch", "2.14.0", [], "nvidia-nccl-cu13==2.30.7")
    assert machine.doctor().findings[0]["title"].endswith("nvidia-nccl-cu13 is not installed")
    assert commands(plan_of(machine)) == ["pip install nvidia-nccl-cu13==2.30.7"]


@pytest.mark.parametrize("version", ["2.16.0", "2.11.0"])
def test_torch_goes_back_to_the_release_that_vllm_pins(machine, version):
    torch_for_cuda_13(machine.nvidia(driver="580.65.06"), version)
    machine.extension("vllm", "0.35.0", "torch==2.14.0", imports=["_ZN3c105ErrorC2Ev"])
    plan = plan_of(machine)
    assert (commands(plan), plan["remaining"]) == (["pip install torch==2.14.0"], [])
    assert machine.run("recommend", "torch").stdout.endswith(" torch==2.14.0\n")


def test_one_answer_for_a_v100_beside_an_rtx_5090(machine):
    both = on("V100,5090 580")
    recommended = torch_for_cuda_13(machine).run("recommend", "torch", *both).stdout.strip()
    assert (recommended.endswith(" torch==2.10.0"), machine.doctor(*both).findings[0]["fixes"]) == (True, [recommended])
    assert recommended in plan_of(machine, *both)["script"].splitlines()


def test_a_package_comes_before_a_driver_and_the_other_routes_are_comments(machine):
    script = torch_for_cuda_13(machine.nvidia("H100")).run("fix").stdout
    assert "\n/opt/venv/bin/python3 -m pip install torch==2.14.0+cu126 --index-url " in script
    for route in ("from PyPI alone: torch 2.10.0", "cuda-compat-13-1", "driver to 580"):
        assert [line for line in script.splitlines() if route in line and line.startswith("#    or")], route
    assert "cuda-compat" not in machine.run("fix", *on("4090 535")).stdout


@pytest.mark.parametrize(
    ("requirements", "clash"),
    [
        (["torch<2.7"], "a 1 requires torch<2.7, and no such build fits: torch 2.6.0+cu124 has no code for sm_120"),
        (["torch<2.8", "torch>=2.9"], "b 1 requires torch>=2.9, and a 1 requires torch<2.8"),
    ],
)
def test_where_nothing_fits_it_names_the_two_that_clash(machine, requirements, clash):
    machine.nvidia("RTX5090", driver="580.65.06", flavour="open").torch()
    for name, requirement in zip("ab", requirements):
        machine.distribution(name, "1", [], requirement)
    plan = plan_of(machine)
    assert (plan["ok"], plan["actions"]) == (False, [])
    assert sorted(clash.split(", and ")) == sorted(plan["steps"][0]["actions"][0]["comment"].split(", and "))
    assert machine.run("recommend", "torch").returncode == 1


def test_a_requirement_of_another_package_is_respected(machine):
    machine.nvidia("RTX5090", driver="580.65.06", flavour="open").torch().distribution("robot", "1", [], "torch<2.8")
    assert commands(plan_of(machine))[0].startswith("pip install torch==2.7.1 ")


def broken_extension(machine, name, version):
    machine.nvidia(driver="580.65.06").torch("2.9.0", cuda="12.8", needed=["libc10.so"]).library(
        f"{SITE}/torch/lib/libc10.so"
    )
    return machine.extension(name, version, imports=["_ZN3c105ErrorC2Ev"])


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("torchvision", "0.21.0", "0.24.0"), ("torchcodec", "0.2.1", "0.9.1"), ("xformers", "0.0.29", "0.0.33.post1")],
)
def test_a_matching_release_comes_before_a_source_build(machine, name, old, new):
    assert commands(plan_of(broken_extension(machine, name, old))) == [f"pip install {name}=={new}"]


def test_a_rebuild_pins_the_release_and_passes_the_cache_by(machine):
    (rebuild,) = commands(plan_of(broken_extension(machine, "mine", "1.2")))
    assert rebuild.startswith("TORCH_CUDA_ARCH_LIST=8.0 ") and rebuild.endswith(
        " --no-cache-dir --no-binary mine mine==1.2"
    )

    machine.file(f"{SITE}/mine-1.2.dist-info/direct_url.json", '{"url": "file:///src/mine", "dir_info": {}}')
    assert commands(plan_of(machine))[0].endswith(" 'mine @ file:///src/mine'")


def test_a_downloaded_wheel_is_not_rebuilt(machine):
    broken_extension(machine, "theirs", "1.2").file(
        f"{SITE}/theirs-1.2.dist-info/WHEEL", "Tag: cp311-cp311-manylinux_2_28_x86_64\n"
    )
    plan = plan_of(machine)
    assert (plan["ok"], "install a release of theirs for torch 2.9.0" in plan["script"]) == (False, True)


def test_a_published_extension_that_pins_no_torch_is_not_called_broken_by_a_move(machine):
    torch_for_cuda_13(machine.nvidia(driver="580.65.06"), "2.16.0").extension("theirs", "1.2")
    machine.file(f"{SITE}/theirs-1.2.dist-info/WHEEL", "Tag: cp311-cp311-manylinux_2_28_x86_64\n")
    assert "whether theirs will load with it is not known" in machine.run("fix", *on("V100 580")).stdout
    machine.extension("vllm", "0.35.0", "torch==2.14.0", imports=["_ZN3c105ErrorC2Ev"])
    assert "theirs" not in machine.run("fix").stdout


def test_a_torchaudio_that_declares_nothing_is_examined(machine):
    machine.nvidia(driver="580.65.06").torch("2.9.0", cuda="12.8", needed=["libc10.so"]).library(
        f"{SITE}/torch/lib/libc10.so"
    )
    machine.extension(
        "torchaudio", "2.11.0", None, "lib/libtorchaudio.abi3.so", needed=["libc10.so", "libcudart.so.13"]
    )
    assert (machine.doctor().alarms, commands(plan_of(machine))) == (
        ["library-missing"],
        ["pip install torchaudio==2.9.0"],
    )


def listed(tmp_path, text):
    return Described(tmp_path, "requirements.txt", text)


def installs_behind(plan):
    """What the edits of a file stand for."""
    return [shlex.join(action["program"] + action["arguments"]) for action in plan["actions"]]


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("jax[cuda12]==0.5.0\nnvidia-cudnn-cu12==9.1.0.70\n", "H100 580", []),
        ("jax[cuda12]==0.8.0\n", "V100 580", ["install nvidia-cudnn-cu12==9.10.2.21"]),
        ("jax[cuda13]==0.8.0\n", "A100 550", ["uninstall -y ", "install 'jax[cuda12]==0.8.0' nvidia-cudnn-cu12==9."]),
        (
            "vllm==0.35.0\ntorchcodec==0.17.0\n",
            "A100 550",
            ["uninstall -y nvidia-cudnn-cu13", "install torch==2.10.0 vllm==0.19.1 torchvision==0.25.0"],
        ),
        ("torch==2.9.0\njax[cuda13]==0.8.0\n", "H100 580", ["uninstall -y nvidia-cudnn-cu12"]),
    ],
)
def test_plans_for_pinned_sets(tmp_path, text, target, expected):
    plan = plan_of(listed(tmp_path, text), *on(target))
    edits = installs_behind(plan)
    assert [start for start, line in zip(expected, edits) if not line.startswith(f"python -m pip {start}")] == []
    assert (len(edits) >= len(expected), commands(plan), plan["remaining"]) == (True, [], [])


def test_jax_leaves_no_wheel_of_the_old_cuda(tmp_path):
    removal = installs_behind(plan_of(listed(tmp_path, "jax[cuda13]==0.8.0\n"), *on("A100 550")))[0].split()
    assert {"jax-cuda13-pjrt", "nvidia-cudnn-cu13", "nvidia-nccl-cu13", "nvidia-cublas"} <= set(removal)


def test_a_cudnn_too_old_for_the_gpu_gives_way_to_a_newer_one_of_its_cuda(machine):
    plugin = elf.fatbin("sm_80 sm_120")
    machine.nvidia("RTX5090", driver="580.65.06").python().file(f"{SITE}/jaxlib/__init__.py")
    machine.library(f"{SITE}/jax_plugins/xla_cuda12/xla_cuda_plugin.so", sections=plugin)
    folder = f"{SITE}/nvidia/cudnn/lib"
    for name in ("cudart.so.12", "cublas.so.12", "cusparse.so.12", "cufft.so.11", "cusolver.so.11", "cudnn.so.9"):
        machine.library(f"{folder}/lib{name}")
    machine.library(f"{folder}/libcudnn_ops.so.9", sections=elf.fatbin("sm_80")).distribution(
        "nvidia_cudnn_cu12", "9.1.0.70", []
    )
    assert "pip install nvidia-cudnn-cu12==9.29." in commands(plan_of(machine))[-1]


def uv_venv(machine):
    return machine.file("/opt/venv/pyvenv.cfg", "home = /usr/bin\nuv = 0.9\nversion_info = 3.11.9\n")


def in_project(machine, folder):
    """Moves the environment to where a project's tool keeps it."""
    machine.at(folder).parent.mkdir(parents=True)
    machine.at("/opt/venv").rename(machine.at(folder))
    return machine.env(PATH=f"{folder}/bin")


def from_conda(machine, program="conda"):
    machine.remove("/opt/venv/pyvenv.cfg", "/opt/venv/bin/python3").file("/opt/venv/bin/python3").file(
        "/opt/venv/lib/python3.11/os.py"
    )
    machine.file("/opt/venv/conda-meta/history", f"==> 2026 <==\n# cmd: /opt/bin/{program} create\n")
    return machine.file(f"{SITE}/torch-2.5.1+cpu.dist-info/INSTALLER", "conda\n")


@pytest.mark.parametrize(
    ("describe", "program", "step"),
    [
        (lambda m: m, "pip ", "install torch==2.5.1+cu124 --index-url"),
        (uv_venv, "uv pip ", "--python /opt/venv/bin/python3 torch==2.5.1+cu124 --index "),
        (
            lambda m: in_project(uv_venv(m), "/app/.venv").file("/app/uv.lock").file("/app/pyproject.toml"),
            "(grep -q .* /app/pyproject.toml|uv (add|sync) --project /app)",
            "explicit = true",
        ),
        (from_conda, "CONDA_OVERRIDE_CUDA=12.2 conda install -y --prefix /opt/venv ", "'pytorch=2.5.1=cuda126*'"),
        (lambda m: from_conda(m, "micromamba"), "CONDA_OVERRIDE_CUDA=12.2 micromamba ", "cuda-version=12.6"),
        (
            lambda m: in_project(from_conda(m), "/app/.pixi/envs/default"),
            ".*pixi .* --manifest-path /app",
            "'pytorch=2.5.1=cuda126*'",
        ),
    ],
)
def test_it_speaks_the_environments_own_installer_alone(machine, describe, program, step):
    plan = plan_of(describe(machine.nvidia().cpu_torch()))
    assert [line for line in commands(plan) if not re.match(program, line)] == []
    assert (step in plan["script"], plan["remaining"]) == (True, [])


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("uv.lock", "uv add"),
        ("poetry.lock", "poetry add"),
        ("pixi.lock", "pixi add --pypi"),
    ],
)
def test_a_lock_gets_its_own_tool(tmp_path, name, step):
    lock = Described(tmp_path, name, locks.FORMATS[name](locks.TWO_CUDAS))
    assert commands(plan_of(lock, *on("H100 580"))) == [f"{step} torchaudio==2.9.0"]


def test_foreign_text_stays_a_comment(machine, tmp_path):
    broken_extension(machine, "x$(touch pwned)", "1;touch pwned")
    script = machine.run("fix").stdout
    tools.run("sh", "-c", script, cwd=tmp_path, check=False)
    assert ("pwned" in script, (tmp_path / "pwned").exists()) == (True, False)


@pytest.mark.parametrize(
    ("what", "target", "pins"),
    [
        ("vllm", "H100 580", "torch==2.14.0 vllm==0.36.0"),
        ("vllm", "A100 550", "torch==2.10.0 vllm==0.19.1"),
        ("jax", "H100 580", "'jax[cuda13]==0.10.2' nvidia-cudnn-cu13==9.29.0.40"),
        ("jax", "V100 580", "'jax[cuda12]==0.10.2' nvidia-cudnn-cu12==9.10.2.21"),
        ("tensorflow", "V100 535", "'tensorflow[and-cuda]==2.22.1' nvidia-cudnn-cu12==9.10.2.21"),
        ("onnxruntime-gpu", "A100 550", "'onnxruntime-gpu[cuda,cudnn]==1.26.0'"),
        ("CuPy", "A100 550", "'cupy-cuda12x[ctk]==14.3.0'"),
        ("flash_attn", "A100 580", "--no-build-isolation --no-cache-dir --no-binary flash-attn flash-attn==2.8.3"),
    ],
)
def test_recommend_takes_other_packages(machine, tmp_path, what, target, pins):
    line = machine.python().run("recommend", what, *on(target)).stdout
    assert pins in line
    # What it recommends passes the verdict, which reads the table by another way.
    pinned = "\n".join(re.findall(r"[\w\[\],-]+==[\w.]+", line))
    assert listed(tmp_path, pinned).doctor(*on(target)).alarms == []


@pytest.mark.parametrize(
    ("what", "target", "why"),
    [
        ("flash-attn", "T4 580", "before sm_80"),
        ("vllm", "P100 580", "no code for sm_60"),
        ("jax", "A100 470", "needs a driver"),
    ],
)
def test_recommend_says_why_nothing_fits(machine, what, target, why):
    result = machine.python().run("recommend", what, *on(target))
    assert (result.returncode, result.stdout, why in result.stderr) == (1, "", True), result.stderr


def test_onnx_runtime_is_told_to_preload(machine):
    onnxruntime(machine.nvidia(), "onnxruntime-gpu").library(
        f"{SITE}/onnxruntime/capi/libonnxruntime_providers_cuda.so", needed=["libcudart.so.12"]
    )
    diagnosis = machine.library(f"{SITE}/nvidia/cuda_runtime/lib/libcudart.so.12").doctor()
    assert (diagnosis.status, "onnxruntime.preload_dlls()" in diagnosis.text("preload-needed")) == ("ok", True)
    assert machine.library(f"{LIB}/libcudart.so.12").doctor().codes == []


def test_an_onnx_runtime_before_the_function_is_not_told_to_call_it(tmp_path):
    lock = Described(tmp_path, "uv.lock", locks.uv_lock({**locks.TORCH, "onnxruntime-gpu": "1.19.2"}))
    advice = lock.doctor(*on("A100 570")).text("preload-needed")
    assert ("preload_dlls" in advice, "import torch" in advice) == (False, True)


def test_an_installed_package_that_requires_the_cpu_runtime_keeps_it(machine):
    onnxruntime(machine.nvidia().torch(), "onnxruntime")
    assert machine.doctor().alarms == ["cpu-only-build"]
    machine.distribution("faster_whisper", "1.1.0", [], requires="onnxruntime<2,>=1.14")
    assert (machine.doctor().alarms, machine.doctor().codes) == ([], ["cpu-only-build"])
    assert machine.doctor("--package", "onnxruntime").alarms == ["cpu-only-build"]


def test_a_reinstall_of_the_same_release_says_what_changes(machine):
    script = machine.nvidia().torch("2.9.0", "13.0").run("fix").stdout
    assert "install torch==2.9.0  # PyPI's build of this release is for CUDA 12.8" in script


def test_a_reinstall_for_the_same_cuda_does_not_speak_of_cuda(machine):
    script = machine.nvidia().torch("2.5.1", "12.4", needs={"libc.so.6": "GLIBC_2.38"}).run("fix").stdout
    assert "install torch==2.5.1  # PyPI's build for this Python and system" in script


@pytest.mark.parametrize(
    ("version", "gpu", "variable"),
    [
        ("3.5.0", "B200", "PTXAS_PATH"),
        ("3.6.0", "H100", "PTXAS_PATH"),
        ("3.6.0", "B200", "PTXAS_BLACKWELL_PATH"),
        ("3.9.0", "H100", "PTXAS_BLACKWELL_PATH"),
    ],
)
def test_triton_gets_the_variable_that_it_reads_for_this_gpu(machine, version, gpu, variable):
    machine.python().toolkit("13.0").file(f"{SITE}/triton/__init__.py").distribution("triton", version, [])
    machine.library(
        f"{SITE}/triton/backends/nvidia/bin/ptxas", constants=["Cuda compilation tools, release 11.7, V11.7.99"]
    )
    assert f"export TRITON_{variable}=" in machine.doctor(*on(f"{gpu} 580")).text("toolkit-too-old-for-arch")


def test_a_pod_gets_the_limit_first_and_the_class_only_if_it_exists(machine):
    limit, runtime_class = EVERY_MACHINE["broken: kubernetes"](machine).doctor().findings[0]["fixes"]
    assert ("nvidia.com/gpu: 1" in limit, "only if `kubectl get runtimeclass nvidia`" in runtime_class) == (True, True)


def test_a_new_kernel_gets_its_headers_before_dkms(machine):
    fixes = EVERY_MACHINE["broken: DKMS module for an older kernel"](machine).doctor().findings[0]["fixes"]
    assert fixes == ["sudo apt install linux-headers-6.8.0-45-generic", "sudo dkms autoinstall && sudo modprobe nvidia"]
