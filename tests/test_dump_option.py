"""-D, and reading back what it wrote."""

import pytest

from support import compare


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "saved.dump"


@pytest.fixture
def both_families(sockets):
    for port, host in (7101, "127.0.0.1"), (7102, "::1"):
        sockets.connect(sockets.listen(port, host))
    sockets.udp(7103)


def test_a_dump_reads_back_as_the_listing_was(sockq, both_families, saved):
    assert not sockq("-tam", "-D", saved).stdout
    replayed = sockq("-tanem", env={"TCPDIAG_FILE": saved})
    assert replayed.stdout == sockq("-tanem").stdout and "[::1]:7102" in replayed.stdout


def test_the_selection_and_the_filter_apply(sockq, both_families, saved):
    sockq("-l", "-D", saved, "sport = :7102 or sport = :7103")
    assert [row[3] for row in sockq("-Htan", env={"TCPDIAG_FILE": saved}).rows] == ["[::1]:7102"]


def test_ss_reads_all_of_our_dump(sockq, ss, both_families, saved):
    saved.write_bytes(sockq("-tai", "-D", "-").raw)
    assert len(compare.assert_same(sockq, ss, "-Htani", env={"TCPDIAG_FILE": saved})) == 6


def test_we_read_both_halves_of_a_dump_by_ss(sockq, ss, both_families, saved):
    ss("-ta", "-D", saved)
    assert sorted(sockq("-tan", env={"TCPDIAG_FILE": saved}).lines) == sorted(sockq("-tan").lines)


def test_a_dump_cut_anywhere_is_an_error(sockq, sockets, saved):
    sockets.listen(7101)
    whole = sockq("-tl", "-D", "-").raw
    for size in (*range(0, len(whole), 9), len(whole) - 20, len(whole) - 1):
        saved.write_bytes(whole[:size])
        assert "cut short" in sockq("-tan", env={"TCPDIAG_FILE": saved}, status=1).stderr


def test_a_dump_never_overwrites_its_own_source(sockq, both_families, saved):
    sockq("-ta", "-D", saved)
    before = saved.read_bytes()
    assert "overwrite" in sockq("-ta", "-D", saved, env={"TCPDIAG_FILE": saved}, status=1).stderr
    assert saved.read_bytes() == before


def test_a_dump_needs_tcp(sockq, saved):
    assert "TCP" in sockq("-u", "-D", saved, status=255).stderr and not saved.exists()


@pytest.mark.parametrize("path, cause", [("/dev/full", "No space"), ("/none/x", "No such file")])
def test_a_dump_that_cannot_be_written_is_an_error(sockq, path, cause):
    assert cause in sockq("-t", "-D", path, status=1).stderr
