"""The recording that stays for good, and the ways to name a time in it."""

import json
import struct
import zlib

import pytest

import recording_reader
from support import CASES

VERSION_1 = CASES / "version-1.sockq"
START = 1798898531_250000  # 2027-01-02 14:02:11.25 UTC


def retimed(times):
    """That recording's first frames, as if taken at these times."""
    data = bytearray(VERSION_1.read_bytes())
    starts = [frame.offset for frame in recording_reader.frames(bytes(data))]
    for at, time in zip(starts, times):
        struct.pack_into("<qq", data, at + 16, time - START + 1, time)
        struct.pack_into("<I", data, at + 48, zlib.crc32(data[at:at + 48]))
    return bytes(data[:starts[len(times)]])


@pytest.fixture(params=["file", "pipe"])
def replay(request, sockq, tmp_path):
    """replay(seconds, at) plays samples taken that long after START, and gives the one shown."""
    def run(seconds, at, status=0, zone="UTC"):
        data = retimed([START + round(second * 1e6) for second in seconds])
        (tmp_path / "r").write_bytes(data)
        result = sockq("--replay", "-" if request.param == "pipe" else tmp_path / "r", "--at", at,
                       "-tlH", "-Ctime", "--format=csv", input=data, status=status,
                       env={"TZ": zone})
        return result.stderr if status else round(float(result.lines[0]) - START / 1e6, 3)

    return run


SECONDS = [0, 30.001, 60.002, 90.003, 120]


@pytest.mark.parametrize("at, expected", [
    ("+0", 0), ("+90s", 90.003), ("+90", 90.003), (" + 1MIN ", 60.002), ("+44s", 30.001),
    ("-0s", 120), ("-30s", 90.003), ("14:02", 0), ("14:02:11", 0), ("14:02:41", 30.001),
    ("14:02:41.250", 0), ("14:02:41.251", 30.001), ("14:03", 30.001), ("14:04:11\r\n", 120),
    ("2027-01-02 14:03:11", 60.002), ("2027-01-02t14:03:11z", 60.002), ("14:03:11 UTC", 60.002),
    ("2027-01-02T15:03:11.252+01:00", 60.002), ("1798898591.252000", 60.002),
    ("@1798898591", 60.002)])
def test_spellings(replay, at, expected):
    assert replay(SECONDS, at) == expected


@pytest.mark.parametrize("at, reason", [
    ("+3min", "outside"), ("-3min", "outside"), ("14:01", "from 2027-01-02 14:02:11 to"),
    ("2027-01-03 14:03", "outside"), ("90", "+90s"), ("25:00", "bad time"), (" ", "bad time"),
    ("2027-02-30 14:03", "bad time"), ("14:03 pm", "bad time"), ("+1 parsec", "bad time")])
def test_bad_times(replay, at, reason):
    assert reason in replay(SECONDS, at, status=1)


def test_clock_times_are_local_and_cross_midnight(replay):
    assert replay(SECONDS, "23:03:11", zone="JST-9") == 60.002
    assert replay([0, 43200, 50000], "02:02:11") == 43200


def test_a_time_that_comes_twice_needs_a_date(replay):
    assert "needs a date" in replay([0, 3600, 100000], "15:02:11", status=1)


def test_the_hour_that_comes_twice_when_summer_time_ends(replay):
    """START is at 15:02:11 summer time.  Clocks go back at 16:00, or have just done so."""
    ends_later, has_ended = "WIN0SUM,M10.1.0,J2/16", "WIN0SUM,M10.1.0,J2/15"
    for day in "", "2027-01-02 ":
        assert replay([0, 60, 120], day + "15:03:11", zone=ends_later) == 60
        assert replay([0, 60, 120], day + "14:03:11", zone=has_ended) == 60
        assert "needs a zone" in replay([0, 60, 4000], day + "15:03:11", 1, zone=ends_later)
    assert replay([0, 60, 3660], "15:03:11+00:00", zone=ends_later) == 3660


def test_version_1_still_plays(sockq):
    """The lines are those that the version that made the file printed.  Neither may change."""
    columns = "-Cproto,state,sport,dport,recv_q,send_q,process,bytes_acked,rtt,last_data_sent,user"
    played = sockq("--replay", VERSION_1, "-Wtuxa", "--format=csv", columns + ",time,age").stdout
    assert played == (CASES / "version-1.csv").read_text()
    findings = json.loads(sockq("--replay", VERSION_1, "--why", "--json").stdout)
    assert [finding["verdict"] for finding in findings] == ["reader-stopped"]
