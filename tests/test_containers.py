"""cgroup, unit, container and pod, on real cgroups named as the runtimes name them."""

import json
import os
import pathlib
import subprocess

import pytest

from support import require, wait_until

ID = "3f4e" + "0123456789ab" * 5
UID = "0a1b2c3d-1111-2222-3333-444455556666"
POD_SLICE = ("kubepods.slice/kubepods-burstable.slice/"
             f"kubepods-burstable-pod{UID.replace('-', '_')}.slice")
DOCKER = {f"/var/lib/docker/containers/{ID}/config.v2.json":
          '{"MountPoints":{"/d":{"Name":"volume"}},"Args":["\\"Name\\":"],"Name":"/web"}'}
KUBELET = {f"/var/log/pods/shop_cart-0_{UID}/app/0.log": "",
           f"/var/log/containers/cart-0_shop_side-car-{ID}.log": ""}
PODMAN = {"/var/lib/containers/storage/overlay-containers/containers.json":
          json.dumps([{"id": "0" * 64, "names": ["other"]}, {"id": ID, "names": ["db"]}], indent=1)}
NERDCTL = {f"/run/containerd/io.containerd.runtime.v2.task/default/{ID}/config.json":
           '{"annotations":{"nerdctl/name":"cache"}}'}


@pytest.fixture
def cgroups(real_root):
    """A directory of the test's own in the cgroup2 tree."""
    mounts = [line.split() for line in open("/proc/self/mounts")]
    roots = [words[1] for words in mounts if words[2] == "cgroup2" and os.access(words[1], os.W_OK)]
    if not roots:
        pytest.skip("no writable cgroup2 tree")
    top = pathlib.Path(roots[0], f"sockq-test-{os.getpid()}")
    top.mkdir()
    yield top
    for directory, _, _ in os.walk(top, topdown=False):
        wait_until(lambda: "populated 0" in pathlib.Path(directory, "cgroup.events").read_text())
        os.rmdir(directory)


@pytest.fixture
def inmate(cgroups, mounts, holder):
    """inmate(path, files) starts a process in that cgroup, with a TCP and a unix listener."""
    children = []

    def start(path, files):
        for directory in "/var/lib", "/var/log", "/run":
            mounts.tmpfs(directory)
        for name, text in files.items():
            pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
            pathlib.Path(name).write_text(text)
        (cgroups / path).mkdir(parents=True)
        children.append(holder("inmate", setup=f"""
import socket
os.write(os.open({str(cgroups / path / "cgroup.procs")!r}, os.O_WRONLY), b"0")
tcp = socket.create_server(("", 80))
unix = socket.create_server("\\0inmate", family=socket.AF_UNIX)"""))
        return f"/{cgroups.name}/{path}"

    yield start
    for child in children:
        child.stop()


@pytest.mark.parametrize("path, files, unit, container, pod", [
    ("system.slice/nginx.service/worker", {}, "nginx.service", None, None),
    ("user.slice/user-0.slice/user@0.service/app.slice/sync.service", {}, "sync.service", None,
     None),
    (f"system.slice/docker-{ID}.scope", DOCKER, f"docker-{ID}.scope", "web", None),
    (f"docker/{ID}/system.slice/inner.service", DOCKER, None, "web", None),
    (f"docker/{ID}", {}, None, ID[:12], None),
    (f"default/{ID}", NERDCTL, None, "cache", None),
    (f"{POD_SLICE}/cri-containerd-{ID}.scope", KUBELET, f"cri-containerd-{ID}.scope", "side-car",
     "shop/cart-0"),
    (f"{POD_SLICE}/crio-{ID}.scope/container", {}, f"crio-{ID}.scope", ID[:12], UID),
    (f"{POD_SLICE}/crio-conmon-{ID}.scope", {}, f"crio-conmon-{ID}.scope", None, UID),
    (f"kubepods/besteffort/pod{UID}/{ID}", KUBELET, None, "side-car", "shop/cart-0"),
    (f"machine.slice/libpod-{ID}.scope/container", PODMAN, f"libpod-{ID}.scope", "db", None),
    ("lxc.payload.mail/system.slice/exim.service", {}, None, "mail", None),
    ("lxc.monitor.mail", {}, None, None, None),
    ("machine.slice/machine-my\\x2dbox.scope", {}, "machine-my\\x2dbox.scope", "my-box", None),
], ids=lambda value: value.replace(ID, "ID")[-24:] if isinstance(value, str) else "")
def test_names(sockq, inmate, path, files, unit, container, pod):
    cgroup = inmate(path, files)
    names = {"unit": unit, "container": container, "pod": pod}
    assert json.loads(sockq("-txlj", "-C", "cgroup,unit,container,pod").stdout) == [
        {"cgroup": None, **names}, {"cgroup": cgroup, **names}]


def test_they_filter_and_group(sockq, inmate, sockets):
    cgroup = inmate(f"docker/{ID}", DOCKER)
    sockets.listen(81)
    assert sockq("-txl", "--count", "container = web").stdout == "2\n"
    assert sockq("-Htln", "-C", "sport", "cgroup", cgroup).rows == [["80"]]
    assert ["web", "2"] in [row[:2] for row in sockq("-Htxl", "--group-by", "container").rows]


def test_a_user_finds_the_path_without_privilege(sockq_nobody, inmate):
    cgroup = inmate("system.slice/nginx.service", {})
    assert sockq_nobody("-Htl", "-C", "cgroup,unit").rows == [[cgroup, "nginx.service"]]


def test_a_state_file_that_is_a_pipe_is_passed_over(sockq, inmate):
    inmate(f"docker/{ID}", DOCKER)
    for name in DOCKER:
        os.unlink(name)
        os.mkfifo(name)
    assert sockq("-Htl", "-C", "container").rows == [[ID[:12]]]


def test_a_container_of_runc(sockq, cgroups, netns, tmp_path):
    runc = [require("runc"), "--root", tmp_path / "state"]
    system = [path for path in ("/usr", "/lib", "/lib64", "/bin") if os.path.exists(path)]
    server = "import socket; s = socket.create_server(('', 28418)); print('ready'); input()"
    (tmp_path / "root").mkdir()
    (tmp_path / "config.json").write_text(json.dumps({
        "ociVersion": "1.0.2", "root": {"path": "root"},
        "process": {"cwd": "/", "args": ["/usr/bin/python3", "-uISc", server]},
        "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
                   *({"destination": path, "source": path, "options": ["rbind", "ro"]}
                     for path in system)],
        "linux": {"cgroupsPath": f"/sockq-test-{os.getpid()}-{ID}",
                  "namespaces": [{"type": kind} for kind in ("pid", "network", "mount")]}}))
    with subprocess.Popen([*runc, "run", "test"], cwd=tmp_path, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as container:
        if container.stdout.readline() != b"ready\n":
            pytest.skip(f"runc does not run here: {container.stderr.read()}")
        result = sockq("--all-netns", "-Htl", "-C", "container,process", "sport = :28418")
        container.communicate(b"\n")
    assert [row[1:] for row in result.rows] == [[ID[:12], "python3"]]
