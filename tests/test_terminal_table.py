"""The listing on a terminal: made for reading, with the same cells as on a pipe."""

import re

import pytest

SGR = re.compile(rb"\x1b\[[0-9;]*m")


@pytest.fixture
def served(sockets, holder):
    listener = sockets.listen(8080)
    client, server = sockets.connect(listener, 40000)
    client.sendall(b"unread")
    holder("web", listener, server)
    holder("curl", client)


def plain_lines(terminal):
    return SGR.sub(b"", terminal.raw).decode().splitlines()


@pytest.mark.parametrize("args", ["-tan", "-tuan", "-ta", "-tln"])
def test_rows_fit_80_columns(sockq, served, args):
    terminal = sockq.terminal(args, columns=80).wait()
    assert [line.split() for line in terminal.text.splitlines()] == sockq(args).rows


@pytest.mark.parametrize("args", ["-tanp", "-tanoemi", "-xa"])
@pytest.mark.parametrize("columns", [40, 80, 200])
def test_nothing_is_padded_past_the_last_cell(sockq, served, args, columns):
    lines = plain_lines(sockq.terminal(args, columns=columns).wait())
    assert lines and not [line for line in lines if line.endswith(" ")]


def test_headings_stand_apart_and_over_their_cells(sockq, served):
    header, *rows = plain_lines(sockq.terminal("-tanp").wait())
    assert header.split() == "State Recv-Q Send-Q Local Address:Port Peer Address:Port Process" \
        .split()
    assert [row.index(":") for row in rows] == [header.index(":")] * 3
    assert [row.index("users:") for row in rows] == [header.index("Process")] * 3


@pytest.mark.parametrize("args, env, coloured", [
    ([], {}, True), (["--color", "auto"], {}, True), (["--color=never"], {}, False),
    ([], {"NO_COLOR": "1"}, False), ([], {"NO_COLOR": ""}, True), ([], {"TERM": "dumb"}, False),
    (["--color", "always"], {"NO_COLOR": "1"}, True),
])
def test_colour_on_a_terminal(sockq, served, args, env, coloured):
    terminal = sockq.terminal("-tanp", *args, env=env).wait()
    assert (b"\x1b" in terminal.raw) == coloured
    assert terminal.screen.cursor.attrs == terminal.screen.default_char


def test_colour_moves_no_cell(sockq, served):
    coloured, plain = (sockq.terminal("-tanp", "--color", when).wait()
                       for when in ("always", "never"))
    assert coloured.text == plain.text


def test_colour_on_a_pipe_only_when_forced(sockq, served):
    plain, forced = sockq("-tan").raw, sockq("-tan", "--color", "always").raw
    assert b"\x1b" not in plain and b"\x1b" in forced
    assert SGR.sub(b"", forced) == plain


@pytest.mark.parametrize("columns", [60, 80, 133])
@pytest.mark.parametrize("args", ["-tan", "-tuan"])
def test_columns_spreads_a_pipe_as_ss_spreads_a_terminal(sockq, ss, served, args, columns):
    """ss 6.1 ignores COLUMNS, but lays out a terminal of that width in the same way."""
    theirs = plain_lines(ss.terminal("-H", args, columns=columns).wait())
    assert sorted(sockq("-H", args, env={"COLUMNS": columns}).lines) == \
        sorted(line.rstrip() for line in theirs)


@pytest.mark.parametrize("value", ["", "0", "-5", "wide"])
def test_a_meaningless_columns_is_ignored(sockq, served, value):
    assert sockq("-tan", env={"COLUMNS": value}).stdout == sockq("-tan").stdout


def test_hidden_owners_are_mentioned_on_a_terminal_only(sockq, sockq_nobody, served):
    lines = plain_lines(sockq_nobody.terminal("-Htanp", columns=200).wait())
    notes = [line for line in lines if "127.0.0.1" not in line]
    assert len(lines) == 4 and len(notes) == 1 and re.search("root|sudo|privilege", notes[0])
    assert sockq_nobody("-Htanp").stderr == ""
    assert len(plain_lines(sockq_nobody.terminal("-Htan").wait())) == 3
    assert len(plain_lines(sockq.terminal("-Htanp").wait())) == 3


def test_a_missing_table_is_mentioned_only_if_named(sockq, netns):
    named = sockq.terminal("-Hda").wait().text
    if not named:
        pytest.skip("this kernel has DCCP")
    assert "dccp" in named.lower()
    assert "dccp" not in sockq.terminal("-Ha").wait().text.lower()
