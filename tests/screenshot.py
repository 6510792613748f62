"""Stages a small host in trouble, and saves sockq's live view of it as SVG.

Run it through scripts/screenshot, which gives it namespaces of its own.
"""

import ctypes
import html
import itertools
import math
import os
import random
import signal
import socket
import subprocess
import sys
import time

from support.program import environment
from support.terminal import Terminal

COLUMNS, LINES = 150, 39
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 18, 14
FOREGROUND, BACKGROUND = "d8dbe0", "14161b"
PR_SET_PDEATHSIG, PR_SET_NAME = 1, 15
HOST = "10.0.0.4"
BARS = "▁▂▃▄▅▆▇█"


def process(name, work, *held, strangers=()):
    """Fork a process called name, which takes over the sockets and calls work(*held)."""
    if not os.fork():
        try:
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            ctypes.CDLL(None).prctl(PR_SET_NAME, name.encode())
            for sock in strangers:
                sock.close()
            work(*held)
            signal.pause()
        finally:
            os._exit(0)
    for sock in held:
        sock.close()


def stream(server, port, client, rate, pauses=(), source=HOST):
    """The server sends rate(second) bytes a second; the client reads, but not during pauses."""
    start = time.monotonic()

    def send(sock, _listener):
        while True:
            sock.sendall(bytes(int(rate(time.monotonic() - start) / 50)))
            time.sleep(0.02)

    def receive(sock):
        while sock.recv(1 << 20):
            for since, until in pauses:
                if since <= (now := time.monotonic() - start) < until:
                    time.sleep(until - now)

    listener = socket.create_server((HOST, port))
    near = socket.socket()
    near.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 131072)
    near.bind((source, 0))
    near.connect((HOST, port))
    process(client, receive, near, strangers=[listener])
    process(server, send, listener.accept()[0], listener)


def lossy_statistics():
    def read_slowly(sock):
        while sock.recv(2048):
            time.sleep(0.01)

    def flood():
        sock = socket.socket(type=socket.SOCK_DGRAM)
        time.sleep(9)
        while sock.sendto(bytes(1000), (HOST, 8125)):
            time.sleep(0.002)

    receiver = socket.socket(type=socket.SOCK_DGRAM)
    receiver.bind((HOST, 8125))
    process("statsd", read_slowly, receiver)
    process("api", flood)


def stage():
    subprocess.run(f"ip link set lo up; ip address add {HOST}/24 dev lo", shell=True, check=True)
    socket.sethostname("web-1")
    stream("sse", 8080, "curl", lambda _: 1.2e6 * random.uniform(0.6, 1.2), [(7, 12), (19, 999)])
    stream("nginx", 443, "wget", lambda at: 6e6 * (1.2 + math.sin(at / 2)), source="10.0.0.21")
    stream("postgres", 5432, "api", lambda at: 4e4 * (1 + int(at) * 7 % 5), source="10.0.0.9")
    lossy_statistics()
    process("sshd", lambda _: None, socket.create_server(("0.0.0.0", 22)))


def colours(cell):
    front = FOREGROUND if cell.fg == "default" else cell.fg
    back = BACKGROUND if cell.bg == "default" else cell.bg
    return (back, front) if cell.reverse else (front, back)


def box(x, y, width, height, colour):
    return (f'<rect x="{x * CELL_WIDTH:.1f}" y="{y * CELL_HEIGHT:.1f}" '
            f'width="{width * CELL_WIDTH:.1f}" height="{height * CELL_HEIGHT:.1f}" '
            f'fill="#{colour}"/>')


def shapes_of_run(x, y, text, front, bold):
    """Bars and rules are drawn, since fonts disagree about them."""
    if text[0] in BARS:
        height = (BARS.index(text[0]) + 1) / len(BARS)
        return box(x, y + 1 - height, len(text), height, front)
    if text[0] == "─":
        return box(x, y + 0.5, len(text), 1 / CELL_HEIGHT, front)
    places = " ".join(f"{(x + i) * CELL_WIDTH:.1f}" for i in range(len(text)))
    weight = ' font-weight="bold"' if bold else ""
    return (f'<text x="{places}" y="{(y + 0.76) * CELL_HEIGHT:.1f}" fill="#{front}"{weight}>'
            f'{html.escape(text)}</text>')


def runs(cells, key):
    x = 0
    for kind, members in itertools.groupby(cells, key):
        text = "".join(cell.data for cell in members)
        yield x, text, kind
        x += len(text)


def svg(screen):
    def look(cell):
        return colours(cell)[0], cell.bold, cell.data if cell.data in BARS + "─ " else ""

    shapes = []
    for y in range(screen.lines):
        cells = [screen.buffer[y][x] for x in range(screen.columns)]
        shapes += [box(x, y, len(text), 1, back)
                   for x, text, back in runs(cells, lambda cell: colours(cell)[1])
                   if back != BACKGROUND]
        shapes += [shapes_of_run(x, y, text, front, bold)
                   for x, text, (front, bold, _) in runs(cells, look) if text.strip()]
    width = screen.columns * CELL_WIDTH + 2 * MARGIN
    height = screen.lines * CELL_HEIGHT + 2 * MARGIN
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" '
        'font-family="Menlo, \'DejaVu Sans Mono\', Consolas, monospace" font-size="14">',
        "<title>sockq's live view: a reader has stopped, and both queues are full</title>",
        f'<rect width="100%" height="100%" rx="8" fill="#{BACKGROUND}"/>',
        f'<g transform="translate({MARGIN} {MARGIN})" shape-rendering="crispEdges">',
        *shapes, "</g></svg>\n"])


def main(binary, path):
    stage()
    view = Terminal([binary, "-W"], COLUMNS, LINES, env=environment({"TERM": "xterm-256color"}))
    try:
        view.press("n", "n")
        view.wait_for("history 28s", timeout=60)
        view.press("g")
        view.read(0.2)
        with open(path, "w") as file:
            file.write(svg(view.screen))
        view.resize(80, 24)
        view.read(0.5)
        print(view.text)
    finally:
        view.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
