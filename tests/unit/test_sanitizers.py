"""Seeded runs of the fuzz targets under ASan and UBSan, and the library in a hostile host under TSan."""

import os

import pytest
from machines import EVERY_MACHINE
from support import fuzz, tools
from support.machine import Machine
from support.product import ENVPROBE

pytestmark = pytest.mark.full  # Their builds alone take minutes.
# The runs of the targets that take long over an input. tools/fuzz goes deeper.
SLOW = {"machine": 150, "arch_list": 150, "paste": 150, "worker_records": 500, "report_framing": 1000}
SLOW |= dict.fromkeys(["lock_file", "error_text", "squashfs"], 500)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sanitized")
    fuzz.build_fuzzer(folder, "-O0")
    fuzz.write_seeds(folder)
    return folder


@pytest.mark.xdist_group("fuzzer")
@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_seeded_mutations(folder, target):
    found = sorted((tools.REPOSITORY / "tests/unit/fuzz/regressions").glob(f"{target}-*"))
    for path in found:
        (folder / target / path.name).write_bytes(path.read_bytes())
    runs = SLOW.get(target, 3000)
    result = tools.run(
        folder / "fuzzer",
        "-seed=1",
        f"-runs={runs}",
        "-timeout=60",
        folder / target,
        env={**os.environ, "FUZZ_TARGET": target},
        cwd=folder,
    )
    assert f"Done {runs} runs" in result.stderr


@pytest.mark.xdist_group("fuzzer")
def test_every_machine_under_the_sanitizers(folder, tmp_path):
    """The same build stops at any read of a Fact that was not found."""
    inputs = []
    for number, describe in enumerate(EVERY_MACHINE.values()):
        inputs.append(tmp_path / f"machine-{number}")
        inputs[-1].write_bytes(fuzz.flattened(describe(Machine(tmp_path / str(number) / "root"))))
    result = tools.run(folder / "fuzzer", *inputs, env={**os.environ, "FUZZ_TARGET": "machine"}, cwd=folder)
    assert result.stderr.count("Executed ") == len(EVERY_MACHINE)


@pytest.mark.parametrize("flag", ["-fsanitize=thread", "-fno-sanitize=all"])
def test_a_thousand_probes_from_eight_threads(tmp_path, doubles, flag):
    """Only without the sanitizer can the thread that calls dlopen run flat out."""
    host = fuzz.build(tools.REPOSITORY / "tests/unit/fuzz/host_program.cpp", tmp_path / "host", flag)
    # ThreadSanitizer tracks memory in cells of 8 bytes, and reports most readily when the path fills its last cell.
    opened = tmp_path / ("o" * (8 - len(bytes(tmp_path / ".so")) % 8) + ".so")
    tools.run(tools.command("gcc"), "-shared", "-xc", "-", "-o", opened, input="int value;\n")
    variables = {"LD_LIBRARY_PATH": doubles, "PATH": "/nonexistent", "TSAN_OPTIONS": f"log_path={tmp_path}/tsan"}
    result = tools.run(host, ENVPROBE, opened, env=variables, check=False)
    reports = "".join(path.read_text() for path in tmp_path.glob("tsan.*"))
    assert not reports, reports
    assert result.returncode == 0
