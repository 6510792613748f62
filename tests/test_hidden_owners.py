"""A filter on owners, run by a user who may not see them all."""

import os
import shlex
import subprocess

import pytest

from support import wait_until
from support.program import NOBODY

DOUBT = "cannot tell whether some sockets match"


@pytest.fixture
def theirs(sockq_nobody, sockets, holder):
    """Root's "theirs" listens on port 80, and nobody's "mine" on 81."""
    holder("mine", sockets.listen(81), uid=NOBODY)
    return holder("theirs", sockets.listen(80))


@pytest.mark.parametrize("words, status, output", [
    ("-q process = theirs", 1, ""),
    ("-q process '~' ^the", 1, ""),
    ("-q pid = {pid}", 1, ""),
    ("-q cmdline '~' theirs", 1, ""),
    ("-q exe = /usr/sbin/daemon", 1, ""),
    ("-q process != mine", 1, ""),
    ("-q sport = 80 and not process = theirs", 1, ""),
    ("-q -c1 process = theirs", 1, ""),
    ("-q -I 10ms process = theirs and not tx_rate '>' 0", 1, ""),
    ("--count process = theirs or process = mine", 1, "1\n"),
    ("--why -q -c2 -I 10ms process = theirs", 1, ""),
    ("-K --dry-run -H process = theirs", 1, ""),
    ("-H process = theirs", 0, ""),
    ("--wait-gone=0.2 process = theirs", 2, ""),
    ("--wait=0.2 -q sport = 80 and not process = theirs", 2, ""),
])
def test_an_open_answer_is_not_given_as_known(sockq_nobody, theirs, words, status, output):
    result = sockq_nobody("-tl", *shlex.split(words.format(pid=theirs.pid)), status=status)
    assert result.stderr.count(DOUBT) == 1 and result.stdout == output


@pytest.mark.parametrize("words, status, output", [
    ("-q process = absent-one", 2, ""),
    ("-q process = theirs and sport = 81", 2, ""),
    ("-q process = theirs or process = mine", 0, ""),
    ("-q not process = theirs", 0, ""),
    ("--count process = mine", 0, "1\n"),
    ("--count process = theirs or sport '<' 99", 0, "2\n"),
    ("--count user = root", 0, "2\n"),
    ("--wait-gone=10 process = absent-one", 0, ""),
    ("--wait=10 -q process = theirs or process = mine", 0, ""),
])
def test_a_sure_answer_raises_no_doubt(sockq_nobody, theirs, words, status, output):
    result = sockq_nobody("-tl", *shlex.split(words), status=status)
    assert (result.stdout, result.stderr) == (output, "")


def test_the_owner_of_a_peer_can_be_in_doubt(sockq_nobody, sockets, holder):
    client, server = sockets.connect(sockets.listen(80))
    holder("mine", client, uid=NOBODY)
    holder("theirs", server)
    assert DOUBT in sockq_nobody("-tq", "dport = 80 and peer_process = theirs", status=1).stderr
    sockq_nobody("-tq", "dport = 80 and peer_process = absent-one", status=2)


def test_a_wait_ends_once_the_hidden_process_has(sockq_nobody, sockets, theirs):
    sockets.listen(82)
    run = sockq_nobody.start("-tl", "--wait-gone", "process = theirs")
    wait_until(lambda: DOUBT in run.stderr, lambda: run.stderr)
    assert run.running
    theirs.stop()
    run.wait(0)


def test_a_zombie_raises_no_doubt(sockq_nobody, theirs, tmp_path):
    (tmp_path / "undead").symlink_to("/bin/true")
    with subprocess.Popen([tmp_path / "undead"]) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        sockq_nobody("-tlq", "process = undead", status=2)


@pytest.mark.parametrize("hidepid", [1, 2])
def test_with_hidepid_any_name_may_be_hidden(sockq_nobody, theirs, hidepid):
    script = (f"mount -t proc -o hidepid={hidepid} proc /proc && exec setpriv --reuid={NOBODY} "
              f'--regid={NOBODY} --clear-groups "$@"')
    result = sockq_nobody("-tlq", "process = absent-one", status=1, user=0, group=0,
                          wrapper=["unshare", "-m", "sh", "-c", script, "sh"])
    assert DOUBT in result.stderr


def test_a_replay_keeps_the_doubt(sockq, sockq_nobody, theirs, public_dir):
    sockq_nobody("-t", "--record", "plain.sockq", "-c1")
    result = sockq("--replay", public_dir / "plain.sockq", "-tlq", "process = theirs", status=1)
    assert DOUBT in result.stderr


def test_a_recorder_says_what_it_may_be_missing(sockq_nobody, theirs):
    assert DOUBT in sockq_nobody("-t", "--record", "some.sockq", "-c1", "process = theirs").stderr


def test_a_recorder_says_so_of_a_process_that_comes_later(sockq_nobody, sockets, holder,
                                                          public_dir):
    run = sockq_nobody.start("-tl", "--record", "some.sockq", "-I", "10ms", "process = theirs")
    recording = public_dir / "some.sockq"
    wait_until(lambda: recording.exists() and recording.stat().st_size > 1000, "some samples")
    assert DOUBT not in run.stderr
    holder("theirs", sockets.listen(80))
    wait_until(lambda: DOUBT in run.stderr, "the warning")


@pytest.fixture
def fading(sockq_nobody, sockets, holder, public_dir):
    """Nobody's recording, in which root's only socket closes; and one made after that."""
    listener = sockets.listen(80)
    child = holder("theirs", listener)
    run = sockq_nobody.start("-t", "--record", "fading.sockq", "-I", "10ms")

    def last_sample():
        return sockq_nobody("--replay", "fading.sockq", "-tlH", status=None)

    wait_until(lambda: last_sample().stdout, "a sample with the socket")
    child.stop()
    listener.close()
    wait_until(lambda: not last_sample().stdout, "a sample without it")
    run.stop()
    sockq_nobody("-t", "--record", "after.sockq", "-c2", "-I", "10ms")


@pytest.mark.parametrize("words, status", [
    ("--replay fading.sockq --diff after.sockq -q", 1),
    ("--replay after.sockq --diff fading.sockq -q", 1),
    ("--replay fading.sockq --report page.html", 0),
])
def test_a_doubt_in_any_sample_counts(sockq_nobody, fading, words, status):
    assert DOUBT in sockq_nobody("-tl", *words.split(), "process = theirs", status=status).stderr
