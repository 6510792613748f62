"""A link with latency between two TUN devices, for kernels without netem."""

import collections
import fcntl
import os
import select
import struct
import time

TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000


def open_device(name: str) -> int:
    fd = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(fd, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN | IFF_NO_PI))
    return fd


def carry(one: int, other: int, delay: float) -> None:
    """Pass packets both ways, each after delay seconds."""
    queue: collections.deque[tuple[float, int, bytes]] = collections.deque()
    while True:
        while queue and queue[0][0] <= time.monotonic():
            os.write(*queue.popleft()[1:])
        timeout = max(0, queue[0][0] - time.monotonic()) if queue else None
        for fd in select.select([one, other], [], [], timeout)[0]:
            queue.append((time.monotonic() + delay, one + other - fd, os.read(fd, 2048)))
