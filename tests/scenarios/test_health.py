"""The GPUs' state, from the kernel's log and from a double of NVML."""

import json

import envprobe
import pytest
from machines.cluster import FAULT, NO_FIRMWARE
from support.fabric import logged, nvswitches, xid


def asked(machine, doubles, state, gpus=2, **variables):
    machine.nvidia(count=gpus, driver="550.54.14")
    return machine.live(LD_LIBRARY_PATH=doubles, DOUBLE_STATE=state, DOUBLE_GPUS=gpus, **variables).doctor()


def first(diagnosis):
    return diagnosis.findings[0]["code"], diagnosis.findings[0]["severity"]


@pytest.mark.parametrize(
    ("state", "code", "severity", "text"),
    [
        ("lost", FAULT, "error", "GPU 0000:01:00.0 has fallen off the bus"),
        ("reset", FAULT, "error", "--gpu-reset -i 0000:01:00.0"),
        ("reboot", FAULT, "error", "needs a reboot"),
        ("drain", FAULT, "error", "end the programs that use it with other GPUs"),
        ("drain-and-reset", FAULT, "error", "--gpu-reset"),
        ("imex", FAULT, "warning", "restart the service nvidia-imex"),
        ("newer-recovery", FAULT, "error", "if that is refused, reboot"),
        ("remapping-failed", FAULT, "error", "replace the GPU"),
        ("remapping-pending", FAULT, "warning", "at the next reset"),
        ("ecc", FAULT, "warning", "3 uncorrectable errors"),
        ("hot", "gpu-slowed-down", "warning", "thermal slowdown"),
        ("mig-empty", "mig-instance-missing", "warning", "-i 0000:01:00.0 -mig 0"),
        ("prohibited", "gpu-busy", "warning", "-c DEFAULT"),
        ("exclusive-taken", "gpu-busy", "warning", "another process has it"),
        ("full", "gpu-memory-full", "warning", "35840 of 40960 MiB"),
    ],
)
def test_what_nvml_says(machine, doubles, state, code, severity, text):
    diagnosis = asked(machine, doubles, state)
    assert (diagnosis.alarms, first(diagnosis)) == ([code], (code, severity))
    assert text in diagnosis.text(code)


@pytest.mark.parametrize("state", ["healthy", "exclusive", "mig", "cluster"])
def test_everyday_states_are_no_fault(machine, doubles, state):
    diagnosis = asked(machine, doubles, state)
    assert (diagnosis.alarms, diagnosis.status) == ([], "ok")
    assert diagnosis.gpus[0]["health"]["recovery"] == "none"


def test_what_is_not_supported_is_no_fault(machine, doubles):
    diagnosis = machine.nvidia(count=2, driver="550.54.14").live(LD_LIBRARY_PATH=doubles).doctor()
    assert (diagnosis.alarms, diagnosis.status) == ([], "ok")
    assert "gpu-errors-logged" not in diagnosis.codes


def test_the_only_gpu_is_taken(machine, doubles):
    assert first(asked(machine, doubles, "exclusive-taken", gpus=1)) == ("gpu-busy", "error")


def test_a_rank_does_not_take_its_peers_for_strangers(machine, doubles):
    assert asked(machine, doubles, "full", RANK=1, WORLD_SIZE=2, LOCAL_WORLD_SIZE=2).alarms == []


def test_mig_on_one_gpu_keeps_cuda_from_all(machine, doubles):
    diagnosis = asked(machine, doubles, "mig-empty", gpus=4, DOUBLE_CUINIT=3)
    assert (diagnosis.alarms, diagnosis.status) == (["mig-instance-missing"], "broken")


def test_nvlink_to_other_nodes_needs_a_channel(machine, doubles):
    assert first(asked(machine, doubles, "cluster", PET_NNODES=2)) == ("imex-channel-missing", "error")


@pytest.mark.parametrize(("meeting_place", "severity"), [("10.0.0.1", "error"), ("127.0.0.1", "warning")])
def test_a_broken_imex_domain_stops_only_a_job_on_several_nodes(machine, doubles, meeting_place, severity):
    job = {"RANK": 0, "LOCAL_RANK": 0, "WORLD_SIZE": 4, "LOCAL_WORLD_SIZE": 2, "MASTER_ADDR": meeting_place}
    findings = asked(machine, doubles, "imex", **job).findings
    assert [each["severity"] for each in findings if each["code"] == FAULT] == [severity]


def test_gpus_that_wait_for_the_fabric(machine, doubles):
    diagnosis = asked(machine, doubles, "fabric-waiting", DOUBLE_CUINIT=3)
    assert diagnosis.alarms == ["fabric-manager-unavailable"]
    assert "1 GPU waiting to join" in diagnosis.text("fabric-manager-unavailable")


@pytest.mark.parametrize(("state", "alarms"), [("healthy", []), ("reset", [FAULT])])
def test_the_driver_says_whether_an_xid_still_holds(machine, doubles, state, alarms):
    assert asked(logged(machine, xid(119)), doubles, state).alarms == alarms


@pytest.mark.parametrize("status", [3, 999])
def test_the_log_names_the_cause_of_a_general_error(machine, doubles, status):
    diagnosis = asked(logged(machine, xid(79)), doubles, "healthy", DOUBLE_CUINIT=status)
    assert diagnosis.alarms == [FAULT]
    assert "dmesg" not in diagnosis.text(FAULT)


def test_a_general_error_lists_only_causes_that_can_hold(machine, doubles):
    text = asked(logged(machine), doubles, "healthy", DOUBLE_CUINIT=3).text("driver-init-failed")
    assert [word for word in ("MIG", "fabricmanager", "suspend", "hmm", "dmesg") if word in text] == []


def test_the_fault_of_hmm_is_named_for_the_drivers_that_have_it(machine, doubles):
    here = machine.nvidia(count=2, driver="570.86.15", flavour="open").live(
        LD_LIBRARY_PATH=doubles, DOUBLE_CUINIT=3, DOUBLE_NVMLINIT=999
    )
    diagnosis = here.doctor()
    assert diagnosis.codes[0] == "driver-init-failed"
    assert "uvm_disable_hmm=1" in diagnosis.text("driver-init-failed")


def test_a_suspend_comes_first_where_there_was_one(machine, doubles):
    machine.file("/sys/power/suspend_stats/success", "2\n")
    finding = asked(machine, doubles, "healthy", DOUBLE_CUINIT=999).findings[0]
    assert "the machine has been suspended 2 times" in finding["evidence"]
    assert "modprobe -r nvidia_uvm" in finding["fixes"][0]


def test_a_programs_xid_is_a_note_and_its_name_is_not_kept(machine):
    diagnosis = logged(machine.nvidia(), xid(31, "MMU Fault")).doctor()
    assert first(diagnosis) == ("gpu-errors-logged", "note")
    assert "secret-job" not in json.dumps(diagnosis.json)


def test_a_log_that_cannot_be_read_leaves_the_verdict(machine):
    diagnosis = logged(machine.nvidia(), xid(79)).closed("/dev/kmsg", 0o600).doctor()
    assert (diagnosis.status, diagnosis.snapshot["health"]["kernel_log"]["state"]) == ("ok", "not_examined")


def test_a_package_that_only_points_on_is_not_fabric_managers_version(machine):
    nvswitches(machine.nvidia("H100", 2, "580.65.06"), "535.104.05").file(
        "/var/lib/dpkg/status",
        "Package: nvidia-fabricmanager-580\nStatus: install ok installed\nVersion: 580.82.07-1\n\n"
        "Package: nvidia-fabricmanager-570\nStatus: install ok installed\nVersion: 580.65.06-1\n"
        "Depends: nvidia-fabricmanager-580\n\n",
    )
    assert "Fabric Manager is 580.82.07" in machine.doctor().text("fabric-manager-unavailable")


@pytest.mark.parametrize(
    ("line", "code", "severity"),
    [
        ("[ 1234.567890] " + xid(119, "Timeout"), FAULT, "error"),
        ("Mar 05 10:00:00 n1 kernel: NVRM: Xid (0000:3b:00): 48, An uncorrectable double bit error", FAULT, "error"),
        ("NVRM: GPU 0000:01:00.0: GPU has fallen off the bus.", FAULT, "error"),
        ("nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 22013, Fatal, Link 3 down", FAULT, "error"),
        (xid(13, "Graphics Exception"), "illegal-memory-access", "note"),
        (NO_FIRMWARE, "gpu-firmware-missing", "error"),
        ("NVRM: GPU 0000:01:00.0: RmInitAdapter failed! (0x62:0x40:1860)", "driver-init-failed", "error"),
        ("amdgpu 0000:03:00.0: amdgpu: GPU reset(2) failed", FAULT, "error"),
    ],
)
def test_explain_reads_the_same_lines(machine, line, code, severity):
    finding = envprobe.explain(line, root=machine.nvidia().path).findings[0]
    assert (finding.code, finding.severity) == (code, severity)


@pytest.mark.parametrize(
    ("later", "severity"),
    [
        ("Mar 05 11:00:00 n1 kernel: Linux version 6.8.0-45-generic", "note"),
        ("Mar 05 11:00:00 n2 kernel: Linux version 6.8.0-45-generic", "error"),
        ("$ cat /proc/version\nLinux version 6.8.0-45-generic", "error"),
    ],
)
def test_only_its_own_machines_boot_outdates_an_xid(machine, later, severity):
    text = f"Mar 05 10:00:00 n1 kernel: {xid(79)}\n{later}\n"
    assert envprobe.explain(text, root=machine.nvidia().path).findings[0].severity == severity


LOAD = "nvidia-nvlink: Nvlink Core is being initialized, major device number 234\n"
LOADED = "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  580.82.07\n"


@pytest.mark.parametrize(
    "failure",
    [
        "NVRM: The NVIDIA probe routine was not called for 1 device(s).\n",
        "NVRM: GPU 0000:01:00.0 is already bound to nouveau.\n",
        "NVRM: GPU 0000:01:00.0: RmInitAdapter failed! (0x62:0x40:1860)\n",
        NO_FIRMWARE + "\n",
    ],
)
def test_a_failure_before_a_good_load_is_a_note(machine, failure):
    root = machine.nvidia().path
    over = envprobe.explain(LOAD + failure + LOAD + LOADED, root=root).findings
    assert [(finding.severity, finding.fixes) for finding in over] == [("note", [])]
    assert envprobe.explain((LOAD + failure) * 2, root=root).findings[0].severity == "error"


def test_the_end_of_a_long_log_counts(machine):
    assert logged(machine.nvidia(), *["audit: " + "x" * 200] * 50_000, xid(79)).doctor().alarms == [FAULT]


def test_fabric_manager_outlives_its_upgrade(machine):
    diagnosis = nvswitches(machine.nvidia("H100", 2), "550.54.14", running=True).doctor()
    assert first(diagnosis) == ("fabric-manager-unavailable", "note")


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("\n", "\r\n"), (" ", "\u00a0")])
def test_a_log_as_people_paste_it(machine, old, new):
    text = f"[ 99.5] {xid(119, 'Timeout')}\n[ 100.5] {xid(79, bus=2)}\n"
    clean, pasted = (envprobe.explain(each, root=machine.path).findings for each in (text, text.replace(old, new)))
    assert [each.title for each in pasted] == [each.title for each in clean]
    assert clean[0].title.startswith("Xid 79")


@pytest.mark.parametrize(
    ("request_", "severity", "cure"),
    [
        ("0x1 (GPU Reset Required)", "error", "--gpu-reset"),
        ("0x2 (Node Reboot Required)", "error", "sudo reboot"),
        ("0x3 (Drain P2P)", "error", "end the programs"),
        ("0x4 (Drain and Reset)", "error", "--gpu-reset"),
        ("0x5 (Recover IMEX Domain)", "warning", "nvidia-imex"),
    ],
)
def test_each_request_for_a_recovery_has_its_own_cure(machine, request_, severity, cure):
    line = xid(154, f"GPU recovery action changed from 0x0 (None) to {request_}")
    pasted = envprobe.explain(line, root=machine.nvidia().path).findings[0]
    logged_here = envprobe.doctor(root=logged(machine, line).path).findings[0]
    for finding in (pasted, logged_here):
        assert (finding.severity, cure in finding.fixes[0]) == (severity, True)


def test_a_notice_of_power_smoothing_is_no_fault(machine):
    assert logged(machine.nvidia(), xid(162), xid(164)).doctor().alarms == []


def test_amds_newer_files_of_error_counts(machine):
    machine.amd().file(f"/sys/bus/pci/devices/{machine.address}/ras/aca_umc", "ue: 2\nce: 7\nde: 0\n")
    assert "2 uncorrectable errors" in machine.doctor().text(FAULT)
