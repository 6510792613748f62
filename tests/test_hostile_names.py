"""Process names and socket paths are chosen by other users, and must stay one harmless row."""

import re
import socket
import unicodedata

import pytest

HOSTILE = [b"two words", b'say "hi"', b"a)b(c", b"x) S 1 (y", b"back\\slash", b"new\nline",
           b"tab\there", b"cr\rlf", b"\x1b[2J\x1b]0;x\x07", b"del\x7f", b"\xff\xfe", b"cut\xe2\x82",
           b"\xc2\x9b31m", b"\xc0\xaf", b"\xed\xa0\x80", b'",pid=1,fd=1)', b"%s%n"]
USERS = re.compile(r'users:\(\("((?:[^"\\]|\\.)*)",pid=(\d+),fd=(\d+)\)\)$')


def only_row(result):
    """The one line of output, which must be valid UTF-8 without control characters."""
    row = result.raw.decode().removesuffix("\n")
    assert row and not [char for char in row if unicodedata.category(char) == "Cc"], row
    return row


def unescape(text):
    def byte(match):
        code = match[1]
        if code[:1] == b"x":
            return bytes([int(code[1:], 16)])
        return bytes([int(code, 8)]) if code.isdigit() else \
            {b"n": b"\n", b"t": b"\t", b"r": b"\r"}.get(code, code)

    return re.sub(rb"\\(x[0-9a-fA-F]{2}|[0-7]{3}|.)", byte, text.encode())


@pytest.mark.parametrize("name", HOSTILE)
def test_process_name(sockq, sockets, holder, name):
    owner = holder(name, sockets.listen(80))
    shown, pid, fd = USERS.search(only_row(sockq("-Htlnp"))).groups()
    assert (unescape(shown), int(pid), int(fd)) == (name, owner.pid, owner.fds[0])


@pytest.mark.parametrize("name", HOSTILE + [b"nul\0inside", b"\0\0", b"\x01" * 107])
def test_abstract_name(sockq, sockets, name):
    sockets.unix(b"\0" + name)
    assert re.fullmatch(r"u_str LISTEN 0 +128 +@.* \d+ +\* 0", only_row(sockq("-Hxln")))


@pytest.mark.parametrize("name", HOSTILE)
def test_path(sockq, sockets, public_dir, name):
    sockets.unix(bytes(public_dir) + b"/" + name.replace(b"/", b"_"))
    assert f" {public_dir}/" in only_row(sockq("-Hxln"))


def test_netlink_address_holds_a_process_name(sockq, holder):
    setup = f"import socket; kept = socket.socket({socket.AF_NETLINK:d}, 3); kept.bind((0, 0))"
    owner = holder(b"a\n\x1b[2Jb", setup=setup)
    row = only_row(sockq("-H", "-f", "netlink", f"src rtnl:{owner.pid}"))
    assert f"b/{owner.pid}" in row


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_valid_utf8_stays(sockq, sockets, holder, locale):
    holder("café-服务", sockets.unix("\0naïve-套接字"))
    row = only_row(sockq("-Hxlnp", env={"LC_ALL": locale}))
    assert "@naïve-套接字 " in row and '(("café-服务",' in row


def test_a_terminal_is_sent_none_of_their_codes(sockq, sockets, holder):
    holder(b"\x1b]0;owned\x07", sockets.unix(b"\0\x1b[?1049h\x1b]0;owned\x07"))
    for args in "-xlp", "-xl -C path,process":
        terminal = sockq.terminal(*args.split(), columns=200).wait()
        assert terminal.text.count("owned") == 2
        assert terminal.restored and terminal.screen.title == ""
