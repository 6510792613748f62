"""The completions, by pressing Tab in the real shells."""

import pathlib

import pytest

from support import PROJECT, require
from support.program import Program

COMPLETIONS = PROJECT / "completions"
# Each shell's arguments and its first command.  The prompt is "ready>", which no echo spells.
SHELLS = {
    "bash": (["--norc", "--noprofile"], f"source {COMPLETIONS}/sockq.bash; PS1=rea''dy'> '"),
    "zsh": (["-f"], f"bindkey -e; fpath=({COMPLETIONS} $fpath); autoload compinit; compinit -uD; "
                    "PS1=rea''dy'> '"),
    "fish": (["--no-config"], f"source {COMPLETIONS}/sockq.fish; set fish_autosuggestion_enabled 0;"
                              " function fish_prompt; echo -n rea''dy'> '; end"),
}
COMPLETED = [
    ("--listen", "--listening"), ("-t --group", "-t --group-by"),
    ("--format prom", "--format prometheus"), ("--format=prom", "--format=prometheus"),
    ("--color nev", "--color never"), ("-f netl", "-f netlink"), ("-naf netl", "-naf netlink"),
    ("-A tcp,unix_seq", "-A tcp,unix_seqpacket"), ("--trace=state,ret", "--trace=state,retransmit"),
    ("-t state establ", "-t state established"), ("exclude time", "exclude time-wait"),
    ("state = close-w", "state = close-wait"), ("-t autob", "-t autobound"),
    ("--trace autob", "--trace autobound"), ("-t bytes_ack", "-t bytes_acked"),
    ("-C src,bytes_ack", "-C src,bytes_acked"), ("-C +bytes_ack", "-C +bytes_acked"),
    ("--sort -bytes_ack", "--sort -bytes_acked"), ("--sort=-bytes_ack", "--sort=-bytes_acked"),
    ("--replay nig", "--replay night.sockq"), ("--replay=nig", "--replay=night.sockq"),
    ("-N blu", "-N blue-green"),
    # Nothing fits these.
    ("-t nig", "-t nig"), ("--top autob", "--top autob"), ("-I autob", "-I autob"),
    ("--wait=autob", "--wait=autob"),
]


@pytest.mark.parametrize("shell", SHELLS)
def test_tab(sockq, cleanup, new_netns, tmp_path, shell):
    new_netns("blue-green")
    (tmp_path / "night.sockq").touch()
    args, setup = SHELLS[shell]
    path = f"{pathlib.Path(sockq.path).parent}:/usr/bin:/bin"
    terminal = Program(require(shell), cleanup).terminal(
        *args, cwd=tmp_path, env={"HOME": tmp_path, "PATH": path, "TERM": "vt100"})
    terminal.wait_for(lambda text: text)
    terminal.type(setup + "\r")
    terminal.wait_for("ready>")

    def command_line():
        return terminal.lines[terminal.screen.cursor.y].partition("ready> sockq ")[2]

    completed = []
    for number, (typed, _) in enumerate(COMPLETED):
        end = f"@{number}@"  # shows that the shell is past the Tab
        terminal.type(f"sockq {typed}\t{end}")
        terminal.wait_for(lambda _: command_line().endswith(end))
        completed.append((typed, command_line().removesuffix(end).strip()))
        terminal.press("Ctrl-U")
    assert completed == COMPLETED
