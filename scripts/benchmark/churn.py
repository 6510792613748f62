"""The live view's memory while connections come and go."""

import collections
import os
import signal
import socket
import struct
import time

from .load import descriptor_limit, new_namespace
from .report import Report, size
from .view import View

PER_SECOND = 1000
HELD = 1000  # every other connection lives for two seconds, so that samples see it


def _open_and_close(listener: socket.socket) -> None:
    held: collections.deque[tuple[socket.socket, socket.socket]] = collections.deque(maxlen=HELD)
    start = time.monotonic()
    number = 0
    while True:
        while number < (time.monotonic() - start) * PER_SECOND:
            client = socket.create_connection(listener.getsockname())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            server = listener.accept()[0]
            server.send(bytes(number % 1000 + 1))
            if number % 2:
                held.append((client, server))
            else:
                client.close()
                server.close()
            number += 1
        time.sleep(0.01)


def churn(report: Report, _count: int) -> None:
    """The live view over ten minutes of new connections"""
    new_namespace()
    descriptor_limit()
    with socket.create_server(("127.0.0.1", 8080)) as listener:
        if not (pid := os.fork()):
            try:
                _open_and_close(listener)
            finally:
                os._exit(1)
    try:
        # Ten samples a second fill the history early, after which nothing may grow.
        with View("-W -n -I 100ms") as view:
            peaks = []
            for _ in range(10):
                view.watch(60)
                peaks.append(view.peak())
    finally:
        os.kill(pid, signal.SIGKILL)
        ran_to_the_end = os.WIFSIGNALED(os.waitpid(pid, 0)[1])
    name = f"{PER_SECOND:,} new connections a second"
    growth = peaks[-1] / peaks[-3] - 1
    report.figure(name, "Peak memory after each minute", ", ".join(map(size, peaks)))
    report.figure(name, "Growth in the last two minutes", f"{growth:.1%}", "none: under 1%",
                  growth < 0.01 and ran_to_the_end)
