"""--image: the same report as the unpacked root, and damaged or hostile archives."""

import gzip
import json
import os
import random
import resource
import subprocess
import tarfile
import time

import envprobe
import pytest
from support import elf, images, tools
from support.images import Layout, tar
from support.machine import LIB, SITE, Machine
from support.product import ENVPROBE, Image
from support.terminal import Terminal


def unpacked_report(layout, folder):
    """umoci unpacks it. The root gets the image's variables where --root looks for them."""
    tools.run(tools.command("umoci"), "unpack", "--rootless", "--image", f"{layout}:t", folder)
    variables = json.loads(tools.run(tools.command("skopeo"), "inspect", f"oci:{layout}:t").stdout)["Env"] or []
    root = folder / "rootfs"
    if variables:
        (root / "proc/self").mkdir(parents=True, exist_ok=True)
        (root / "proc/self/environ").write_text("\0".join([*variables, ""]))
    return report("--root", root)


def report(*arguments, **options):
    result = tools.run(
        ENVPROBE, "--gpu", "A100", "--driver", "550", "--format=json", "--no-redact", *arguments, **options
    )
    return json.loads(result.stdout)


@pytest.fixture
def software(machine):
    machine.toolkit("12.4").gcc("12.3.0").torch(needed=["libcudnn.so.9"]).cudnn(f"{SITE}/nvidia/cudnn/lib", "9.1.0")
    return (
        machine.cudnn(f"/opt/{'long/' * 30}lib", "9.2.0")
        .env(LD_LIBRARY_PATH=f"/opt/{'long/' * 30}lib")
        .file("/proc/empty")
        .remove("/proc/sys", "/sys", "/dev")
    )


def test_what_umoci_skopeo_and_buildah_write_equals_the_unpacked_root(software, tmp_path):
    umoci, skopeo, layout = tools.command("umoci"), tools.command("skopeo"), tmp_path / "oci"
    image, bundle = ["--image", f"{layout}:t"], tmp_path / "bundle"
    tools.run(umoci, "init", "--layout", layout)
    tools.run(umoci, "new", *image)
    tools.run(umoci, "insert", "--rootless", *image, software.remove("/proc/*").path, "/")
    tools.run(umoci, "unpack", "--rootless", *image, bundle)
    tools.run(
        "sh",
        "-c",
        "rm -r usr/local/cuda-12.4 && ln etc/os-release usr/lib/os-release && rm etc/os-release",
        cwd=bundle / "rootfs",
    )
    tools.run(umoci, "repack", *image, bundle)
    tools.run(
        umoci,
        "insert",
        "--rootless",
        *image,
        "--opaque",
        Machine(tmp_path / "new").toolkit("12.6", "/c").at("/c"),
        "/usr/local/cuda",
    )
    tools.run(umoci, "config", *image, *(f"--config.env={name}={value}" for name, value in software.variables.items()))
    expected = unpacked_report(layout, tmp_path / "unpacked")
    assert (expected["status"], [each["version"] for each in expected["snapshot"]["toolchain"]["cuda"]]) == (
        "ok",
        ["12.6"],
    )

    tools.run(skopeo, "copy", f"oci:{layout}:t", f"docker-archive:{tmp_path}/docker.tar:name:1")
    tools.run(skopeo, "copy", f"oci:{layout}:t", f"oci-archive:{tmp_path}/oci.tar")
    tools.run(
        skopeo, "copy", "--dest-compress", "--dest-compress-format", "zstd", f"oci:{layout}:t", f"oci:{tmp_path}/zstd:t"
    )
    tools.run("sh", "-c", f"gzip -k docker.tar && {tools.command('zstd')} -q oci.tar", cwd=tmp_path)
    for name in ("oci", "oci:t", "docker.tar", "docker.tar:name:1", "oci.tar", "zstd", "docker.tar.gz", "oci.tar.zst"):
        assert report("--image", tmp_path / name) == expected, name
    for name in ("docker.tar", "docker.tar.gz"):
        with subprocess.Popen(["cat", tmp_path / name], stdout=subprocess.PIPE) as source:
            assert report("--image", "-", stdin=source.stdout) == expected
        assert source.returncode == 0
    assert envprobe.get("cudnn", image=layout) == Image(layout).get("cudnn") == "9.2.0"
    assert "CUDA_HOME='/usr/local/cuda'" in Image(layout).run("flags", "torch", "--gpu", "A100").stdout


def test_buildahs_multi_arch_index(software, tmp_path):
    buildah = images.buildah(tmp_path)
    Machine(tmp_path / "arm64").remove("/proc", "/sys", "/dev", "/lib64", LIB).library(
        "/lib/ld-linux-aarch64.so.1", machine=elf.AARCH64
    )
    software.remove("/proc").path.rename(tmp_path / "amd64")
    (tmp_path / "Dockerfile").write_text("FROM scratch\nARG TARGETARCH\nCOPY $TARGETARCH /\nENV PATH=/opt/venv/bin\n")
    (tmp_path / ".containerignore").write_text("storage\nrun\n")
    tools.run(
        *buildah,
        "bud",
        "--isolation",
        "chroot",
        "--pull-never",
        "--platform",
        "linux/arm64,linux/amd64",
        "--manifest",
        "m",
        tmp_path,
    )
    tools.run(*buildah, "manifest", "push", "--all", "m", f"oci:{tmp_path}/multi:m")
    tools.run(tools.command("skopeo"), "copy", f"oci:{tmp_path}/multi:m", f"oci:{tmp_path}/one:t")
    assert (
        report("--image", tmp_path / "multi")["snapshot"]["python"]
        == unpacked_report(tmp_path / "one", tmp_path / "unpacked")["snapshot"]["python"]
    )
    assert Image(tmp_path / "multi").doctor("--gpu", "GH200").snapshot["host"]["machine"] == "aarch64"


def random_layer(rng, number):
    """Entries that fight over the same few names, all of which a report looks at."""
    folders = ["usr/lib", "usr/local/cuda-1", "usr/local/cuda-1/lib64", "opt/a", "opt/a/lib", "opt/b", "opt/b/lib"]
    entries, written = [], []
    for _ in range(rng.randint(2, 12)):
        folder, name = rng.choice(folders), rng.choice(["libnccl.so.2", "libnccl.so.2.1.1", "libnccl.so"])
        library = elf.library(soname="libnccl.so.2", constants=[f"NCCL version 2.{number}.{len(entries)}"])
        choice = rng.choice(
            ["file"] * 4 + ["link", "hard", "whiteout", "folder whiteout", "opaque", "folder", "folder link"]
        )
        if choice == "file":
            entries.append((f"{folder}/{name}", library))
            written.append(f"{folder}/{name}")
        elif choice == "link":
            entries.append(
                (
                    f"{folder}/{name}",
                    "sym",
                    rng.choice(["", "/opt/a/lib/", "../../../../usr/lib/"]) + "libnccl.so.2.1.1",
                )
            )
        elif choice == "hard" and entries and entries[-1][0] in written and entries[-1][0] != f"{folder}/{name}":
            entries.append((f"{folder}/{name}", "hard", entries[-1][0]))
        elif choice in ("whiteout", "opaque"):
            entries.append((f"{folder}/.wh.{name if choice == 'whiteout' else '.wh..opq'}", b""))
        elif choice == "folder whiteout":
            entries.append((f"{os.path.dirname(folder)}/.wh.{os.path.basename(folder)}", b""))
        elif choice == "folder":
            entries.append((rng.choice(["", "./", "/"]) + folder, None))
        elif choice == "folder link" and not entries:
            entries += [("opt/a/lib", None), ("opt/b/lib", "sym", "../a/lib")]
    return tar(
        [("usr", None), ("opt", None), ("proc", None), *entries],
        rng.choice([tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT]),
    )


def test_seeded_layer_stacks_equal_umocis_root(tmp_path):
    winners = set()
    for seed in range(120):
        rng = random.Random(seed)
        layers = [random_layer(rng, number) for number in range(rng.randint(1, 5))]
        layout = Layout(tmp_path / f"{seed}.oci").image(
            layers,
            ["LD_LIBRARY_PATH=/opt/b/lib:/opt/a/lib:/opt/a:/opt/b:/usr/local/cuda-1/lib64:/usr/local/cuda-1"],
            compress=rng.choice([gzip.compress, None]),
        )
        tools.run(tools.command("umoci"), "unpack", "--rootless", "--image", f"{layout}:t", tmp_path / str(seed))
        root = tmp_path / str(seed) / "rootfs"
        (root / "proc/self").mkdir()
        (root / "proc/self/environ").write_text(
            "LD_LIBRARY_PATH=/opt/b/lib:/opt/a/lib:/opt/a:/opt/b:/usr/local/cuda-1/lib64:/usr/local/cuda-1"
        )
        ours = report("--image", layout)
        assert ours == report("--root", root), seed
        winners.add(json.dumps(ours["snapshot"]["nccl"]))
    assert len(winners) > 100


def release(name):
    return tar([("etc/os-release", f"PRETTY_NAME={name}".encode())])


def os_name(path):
    return Image(path).doctor().snapshot["host"]["os"]["value"]


def test_several_images_need_a_tag(tmp_path):
    layout = Layout(tmp_path / "oci")
    for name in ("one", "two"):
        layout.add(layout.manifest([release(name)]), name)
    assert "one, two" in Image(layout.path).run("doctor").stderr
    assert os_name(f"{layout.path}:two") == "two"


def test_dockers_current_archive_with_attestations_and_absent_platforms(tmp_path):
    layout = Layout(tmp_path / "oci")
    absent = {**layout.manifest([release("arm")], architecture="arm64"), "digest": "sha256:" + "0" * 64}
    manifests = [
        absent,
        layout.manifest([b"{}"], architecture="unknown"),
        layout.manifest([release("amd")], compress=None),
    ]
    layout.add(layout.blob("index.v1+json", {"manifests": manifests}))
    (layout.path / "manifest.json").write_text("[]")
    tools.run("tar", "-cf", tmp_path / "saved.tar", "-C", layout.path, ".")
    assert os_name(tmp_path / "saved.tar") == "amd"


def test_docker_25_0s_index_is_not_trusted_over_its_own_list(tmp_path):
    layout = Layout(tmp_path / "oci")
    descriptor = layout.manifest([release("upper"), release("lower")])
    manifest = json.loads((layout.add(descriptor) / "blobs" / descriptor["digest"].replace(":", "/")).read_text())
    config, *layers = (
        "blobs/" + each["digest"].replace(":", "/") for each in [manifest["config"], *manifest["layers"]]
    )
    (layout.path / "manifest.json").write_text(
        json.dumps([{"Config": config, "RepoTags": None, "Layers": layers[::-1]}])
    )
    assert os_name(layout.path) == "upper"
    (layout.path / "index.json").write_text('{"schemaVersion": 2, "manifests": null}')
    assert os_name(layout.path) == "upper"


def test_streams_in_several_frames(tmp_path):
    def zstd(data):
        return subprocess.run([tools.command("zstd")], input=data, capture_output=True, check=True).stdout

    skippable = b"\x50\x2a\x4d\x18\x02\0\0\0hi"
    for name, compress in {
        "gzip": lambda data: gzip.compress(data[:515]) + gzip.compress(data[515:]),
        "zstd": lambda data: skippable + zstd(data[:515]) + zstd(data[515:]) + skippable,
    }.items():
        assert os_name(Layout(tmp_path / name).image([release("frames")], compress=compress)) == "frames"


@pytest.mark.parametrize("compress", [gzip.compress, None])
def test_a_cut_anywhere_or_a_missing_blob_is_a_clear_error(tmp_path, compress):
    layout = Layout(tmp_path / "oci").image([release("x" * 3000)], compress=compress)
    tools.run("tar", "-cf", tmp_path / "whole.tar", "-C", layout, "oci-layout", "index.json", "blobs")
    whole = (tmp_path / "whole.tar").read_bytes().rstrip(b"\0")
    results = []
    for size in range(0, len(whole) - 1, 256):
        (tmp_path / "cut.tar").write_bytes(whole[:size])
        results.append(Image(tmp_path / "cut.tar").run("doctor"))
    for blob in list((layout / "blobs/sha256").iterdir()):
        contents = blob.read_bytes()
        blob.write_bytes(contents[:-20])
        results.append(Image(layout).run("doctor"))
        blob.unlink()
        results.append(Image(layout).run("doctor"))
        assert f"lacks blobs/sha256/{blob.name}" in results[-1].stderr
        blob.write_bytes(contents)
    assert {(each.returncode, each.stdout, each.stderr[:19]) for each in results} == {(2, "", "envprobe: the image")}


def test_nothing_leads_to_a_file_of_the_host(tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("PRETTY_NAME=Outside\n")
    climb = "../" * 20 + str(outside)
    stacks = [
        [("etc/os-release", "sym", str(outside))],
        [("etc/os-release", "sym", climb)],
        [("etc/os-release", "hard", climb)],
        [("etc/os-release", "sym", "loop"), ("etc/loop", "sym", "os-release"), ("etc/loop/x", b"")],
        [
            ("etc", "sym", str(tmp_path)),
            ("etc/outside", b"changed"),
            (climb, b"changed"),
            (f"{tmp_path}/.wh.outside", b""),
        ],
    ]
    for number, entries in enumerate(stacks):
        assert os_name(Layout(tmp_path / str(number)).image([tar(entries)])) is None
    assert outside.read_text() == "PRETTY_NAME=Outside\n"

    (tmp_path / "layer.tar").write_bytes(release("Outside"))
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/config").write_text("{}")
    (tmp_path / "folder/link").symlink_to(tmp_path / "layer.tar")
    for layer in ("../layer.tar", str(tmp_path / "layer.tar"), "link"):
        (tmp_path / "folder/manifest.json").write_text(json.dumps([{"Config": "config", "Layers": [layer]}]))
        assert "lacks" in Image(tmp_path / "folder").run("doctor").stderr


def test_nothing_is_left_behind_and_a_full_spool_is_named(tmp_path):
    layout = Layout(tmp_path / "oci").image([release("x")])
    (tmp_path / "spool").mkdir()
    tools.run(ENVPROBE, "--image", layout, env={"TMPDIR": tmp_path / "spool"})
    assert list((tmp_path / "spool").iterdir()) == []
    assert "set TMPDIR" in tools.run(ENVPROBE, "--image", layout, env={"TMPDIR": "/nonexistent"}, check=False).stderr


@pytest.mark.parametrize("compress", [gzip.compress, None])
def test_running_out_of_descriptors_is_named_wherever_it_happens(tmp_path, compress):
    layout = Layout(tmp_path / "oci").image([release(str(number)) for number in range(6)], compress=compress)
    outcomes = []
    for limit in range(4, 16):
        result = tools.run(
            *(ENVPROBE, "--image", layout),
            check=False,
            preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)),
        )
        outcomes.append("ran out" if "ran out of file descriptors" in result.stderr else result.stderr or "read")
    assert (set(outcomes), outcomes[-1]) == ({"ran out", "read"}, "read")


@pytest.mark.parametrize("compress", [gzip.compress, None])
def test_a_failed_read_does_not_pass_for_a_layers_end(tmp_path, compress):
    layout = Layout(tmp_path / "oci").image([release("x")], compress=compress)
    manifest = json.loads((layout / "index.json").read_text())["manifests"][0]["digest"].replace(":", "/")
    layer = json.loads((layout / "blobs" / manifest).read_text())["layers"][0]["digest"].replace(":", "/")
    failing = ["-o", tmp_path / "trace", "-P", layout / "blobs" / layer, "-e", "inject=pread64:error=EIO:when=2+"]
    result = tools.run(tools.command("strace"), *failing, ENVPROBE, "--image", layout, check=False)
    assert (result.returncode, "Input/output error" in result.stderr) == (2, True), result.stderr


def test_progress_shows_on_a_terminal_and_is_wiped(tmp_path):
    layout = Layout(tmp_path / "oci").image([release("x")])
    more_than_a_pipe_holds = 2 << 20
    (layout / "filler").write_bytes(bytes(2 * more_than_a_pipe_holds))
    tools.run("tar", "-cf", tmp_path / "a.tar", "-C", layout, ".")
    archive = (tmp_path / "a.tar").read_bytes()

    terminal = Terminal()
    with subprocess.Popen(
        [ENVPROBE, "get", "glibc", "--image", "-"], stdin=subprocess.PIPE, stderr=terminal
    ) as process:
        # Once this returns, envprobe is reading, so the second before the line appears has begun.
        process.stdin.write(archive[:more_than_a_pipe_holds])
        time.sleep(1.1)
        process.communicate(archive[more_than_a_pipe_holds:])

    *progress, last = terminal.shown().split(b"\r\x1b[K")
    assert any(line.endswith(b"s, reading the archive") for line in progress)
    # On a busy machine, a later line names one of the archive's files.
    assert b" s, reading " in progress[-1]
    assert last.startswith(b"envprobe: glibc")
