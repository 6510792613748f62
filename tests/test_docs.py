"""The commands in the docs work, their links lead somewhere, and the manual has every option."""

import contextlib
import os
import re
import signal
import subprocess

import pytest

from support import PROJECT, TIMEOUT, require
from support.program import Program, environment

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])
MANUAL = PROJECT / "docs/sockq.1.scd"

# Stands in for sockq.  A run that would go on for long is interrupted, as its user would do.
WRAPPER = r"""#!/bin/bash
endless='^(-[a-zA-Z46]*[WE][a-zA-Z46]*|--(watch|events|changes|duration|trace|record|wait).*)$'
limit={timeout}
for argument; do
    [[ $argument =~ $endless ]] && limit=3
done
[[ " $* " =~ \ --(duration\ [1-3]s|samples\ [1-3])\  ]] && limit={timeout}
timeout --foreground --signal=INT --kill-after={timeout} $limit {sockq} "$@"
status=$?
case $status/$limit in
124/3) exit 0 ;;
[023]/*) exit $status ;;
esac
echo "status $status: sockq $*" >>{failures}
exit $status
"""


def blocks(page):
    """The shell blocks of a page, less those that build or test the project."""
    found = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    building = re.compile(r"^(sudo )?(\.ci/|scripts/|meson |git |cd |apt|dpkg).*\n", re.MULTILINE)
    return [block for block in (building.sub("", block) for block in found) if block.strip()]


def manual_examples():
    section = MANUAL.read_text().partition("\n# EXAMPLES\n")[2].partition("\n# ")[0]
    return [block.replace("\\\\", "\\")
            for block in re.findall(r"^```\n(.*?)^```", section, re.MULTILINE | re.DOTALL)]


SCRIPTS = {page.name: blocks(page) for page in PAGES if blocks(page)}
SCRIPTS[MANUAL.name] = manual_examples()


def run_block(block, directory, env):
    """Return the exit status and stderr.  Nothing that the block starts outlives it."""
    with open(directory.parent / "stderr", "w+") as stderr:
        shell = subprocess.Popen(["bash", "-e", "-c", block], cwd=directory, env=env, stderr=stderr,
                                 stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                 start_new_session=True)
        try:
            status = shell.wait(4 * TIMEOUT)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
        stderr.seek(0)
        return status, stderr.read()


@pytest.mark.parametrize("page", SCRIPTS)
def test_commands(sockq, scenario, tmp_path, page):
    if any("--trace" in block for block in SCRIPTS[page]):
        probe = sockq("--trace", "--duration", "10ms", status=None)
        if probe.status:
            pytest.skip(probe.stderr)
    failures, commands, directory = tmp_path / "failures", tmp_path / "bin", tmp_path / "work"
    commands.mkdir()
    directory.mkdir()
    failures.touch()
    for name, text in {
        "sockq": WRAPPER.format(sockq=sockq.path, failures=failures, timeout=TIMEOUT),
        "sudo": '#!/bin/sh\nexec "$@"\n',
    }.items():
        (commands / name).write_text(text)
        (commands / name).chmod(0o755)
    env = environment({"PATH": f"{commands}:{os.environ['PATH']}"})

    scenario("stopped-reader")
    assert SCRIPTS[page]
    for block in SCRIPTS[page]:
        status, stderr = run_block(block, directory, env)
        answers = (0, 2, 3) if re.search(r" (-[a-z]*q|--quiet|--wait)", block) else (0,)
        assert status in answers and not failures.read_text(), \
            f"{block}\nended with {status}: {failures.read_text()}{stderr}"
        assert "Sanitizer" not in stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", page.read_text())
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_the_readme_lists_every_page():
    readme = (PROJECT / "README.md").read_text()
    pages = [f"docs/{page.name}" for page in PROJECT.glob("docs/*.md")]
    assert not [page for page in pages if page not in readme]


def test_the_manual_has_exactly_the_options_of_the_program(sockq):
    options = {line.split("\t")[0].rstrip("=") for line in sockq("--complete=options").lines}
    section = MANUAL.read_text().partition("\n# OPTIONS\n")[2].partition("\n# ")[0]
    headings = "\n".join(line for line in section.splitlines() if line.startswith("*-"))
    assert set(re.findall(r"\*(-[\w-]+)\*", headings)) == options


def test_the_manual_builds(cleanup):
    page = Program(require("scdoc"), cleanup)(input=MANUAL.read_text())
    assert '.TH "SOCKQ" "1"' in page.stdout and page.stderr == ""
