"""The live view's memory while connections come and go."""

import collections
import os
import signal
import socket
import struct
import tempfile
import time

from .load import descriptor_limit, new_namespace
from .report import Report, size
from .sampling import HISTORY_BYTES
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
        # The history grows until it is full. It holds the same bytes as a recording of the run.
        with tempfile.TemporaryDirectory() as directory, \
                View(f"-W -tn --record {directory}/r") as view:
            histories, others = [], []
            for _ in range(10):
                view.watch(60)
                histories.append(min(os.path.getsize(f"{directory}/r"), HISTORY_BYTES))
                others.append(view.peak() - histories[-1])
    finally:
        os.kill(pid, signal.SIGKILL)
        ran_to_the_end = os.WIFSIGNALED(os.waitpid(pid, 0)[1])
    name = f"{PER_SECOND:,} new connections a second"
    growth = others[-1] - others[4]
    report.figure(name, "History after ten minutes", size(histories[-1]))
    report.figure(name, "Other memory after each minute", ", ".join(map(size, others)))
    report.figure(name, "Its growth in the last five minutes", f"{growth / 1e6:.2f} MB",
                  "none: under 1 MB", growth < 1e6 and ran_to_the_end)
