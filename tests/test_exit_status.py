"""Exit statuses, and output that cannot be written."""

import os
import subprocess

import pytest

from support import diag

FORMATS = ["", "-i", "-j", "--format csv", "--sort sport"]


@pytest.fixture
def long_listing(tmp_path):
    """The environment for a listing far longer than a pipe holds."""
    (tmp_path / "dump").write_bytes(diag.dump(*(diag.inet(sport=1 + n) for n in range(20_000))))
    return {"TCPDIAG_FILE": tmp_path / "dump"}


@pytest.mark.parametrize("args", ["-tan", "-tan sport = :9", "-h", "--help", "-f help", "-A !tcp"])
def test_success_needs_no_match(sockq, netns, args):
    sockq(*args.split())


@pytest.mark.parametrize("args, named", [
    ("--nonsense", "nonsense"), ("-Y", "Y"), ("--no", "--no"), ("-f bogus", "bogus"),
    ("-A bogus", "bogus"), ("-A", "A"), ("state bogus", "bogus"), ("state", "state"),
    ("( sport = :1", "("), ("sport = :1 and", "and"), ("-F /absent", "/absent"),
    ("--color purple", "purple"), ("-xE", "events"),
])
def test_bad_usage_is_255(sockq, args, named):
    result = sockq(*args.split(), status=255)
    assert named in result.stderr and result.stdout == ""


@pytest.mark.parametrize("args, named", [
    ("sport = :nosuchservice", "nosuchservice"), ("src 1.2.3.4/99", "99"),
    ("dev nosuchdevice", "nosuchdevice"), ("fwmark = zz", "zz"), ("cgroup /no/such", "/no/such"),
    ("-N nosuchnamespace", "nosuchnamespace"),
])
def test_a_bad_operand_is_1(sockq, netns, args, named):
    result = sockq("-t", *args.split(), status=1)
    assert named in result.stderr and result.stdout == ""


def test_finding_nothing_is_2_when_asked(sockq, sockets):
    sockets.listen(80)
    assert sockq("-tlq", "sport = :80").stdout == ""
    assert sockq("-tlq", "sport = :81", status=2).stdout == ""
    sockq("-tl", "--wait=50ms", "sport = :81", status=2)


def test_trouble_is_3_when_asked(sockq, scenario):
    scenario("stopped-reader")
    assert sockq("--why", "-q", status=3).stdout == ""


@pytest.mark.parametrize("test", ["fwmark = 0x11", "not fwmark = 0x11"])
def test_a_filter_that_the_kernel_refuses_is_1(sockq_nobody, sockets, test):
    sockets.listen(80)
    result = sockq_nobody("-Htln", test, status=1)
    assert result.stderr and result.stdout == ""


def test_a_table_that_the_kernel_lacks_is_empty(sockq, netns):
    result = sockq("-Hda")
    assert (result.stdout, result.stderr) == ("", "")


@pytest.mark.parametrize("args", FORMATS)
def test_a_closed_pipe_ends_it_silently(sockq, long_listing, args):
    run = sockq.start("-tn", *args.split(), env=long_listing, stdout=subprocess.PIPE)
    assert run.process.stdout.read(10)
    run.process.stdout.close()
    assert run.wait().stderr == ""


@pytest.mark.parametrize("args", ["-tan", "-s", "-h", "-V", "--list-fields", "-W -I 10ms -j"])
def test_a_pipe_that_nobody_reads(sockq, netns, args):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end) as pipe:
        assert sockq(*args.split(), stdout=pipe).stderr == ""


@pytest.mark.parametrize("args", ["-tan", "-tanj", "-s", "-h", "-V", "--list-fields", "--count",
                                  "-tW -I 10ms -j", "-t -D -"])
def test_a_full_disk_is_1(sockq, netns, args):
    with open("/dev/full", "w") as full:
        assert "No space left" in sockq(*args.split(), stdout=full, status=1).stderr


@pytest.mark.parametrize("args", FORMATS)
def test_a_disk_that_fills_midway_is_1(sockq, mounts, public_dir, long_listing, args):
    mounts.tmpfs(public_dir, "size=100k")
    with open(public_dir / "listing", "w") as file:
        result = sockq("-tn", *args.split(), env=long_listing, stdout=file, status=1)
    assert result.stderr.count("No space left") == 1


def test_a_closed_stdout_is_1(sockq, sockets):
    """A netlink socket could take descriptor 1 and be sent the listing."""
    sockets.listen(80)
    assert sockq("-tln", wrapper=["sh", "-c", 'exec "$@" >&-', "-"], status=1).stderr
