"""Real programs, healthy and broken, with a server in this namespace and a client in another."""

import os
import pathlib
import subprocess
import threading
import time
from typing import NamedTuple

from . import wire
from .verdicts import Outcome, ask, mark

NGINX_CONF = """daemon off; master_process off; pid /run/nginx.pid; error_log stderr;
events {} http { access_log off; sendfile on; server { root /run;
listen [::]:5000 ipv6only=off %s; location /paced { alias /run/big; limit_rate 700k; } } }"""
NGINX, REDIS = "nginx -c /run/nginx.conf", "redis-server --port 5000 --protected-mode no"
IPERF = "iperf3 -s -p 5000"
GET = "curl -gso /dev/null http://$URL"
SEND = "iperf3 -c $HOST -p 5000 -t 60"
BENCH = "redis-benchmark -h $HOST -p 5000 -n 100000000 -q"
STOP = "kill -STOP $SERVER"


def drop(hook: str, match: str) -> str:
    return (f"nft 'table inet t {{ chain c {{ type filter hook {hook} priority 0; {match} drop; }};"
            " }'")


class Trial(NamedTuple):
    """Commands are for sh.  `before` and `after` the client starts, they run beside the server."""

    server: str
    client: str
    both: str = ""  # the verdict with both namespaces in view
    at_server: str | None = None  # with one in view, where that differs; "" if it cannot tell
    at_client: str | None = None
    before: str = ":"
    after: str = ":"
    rtt: int = 0  # ms; 0 is a veth pair
    ipv6: bool = False
    cc: str = "cubic"
    listen: str = ""  # more of nginx's listen directive
    settle: float = 3  # seconds from `after` to the question


TRIALS = {
    "iperf3-unlimited": Trial(IPERF, SEND),
    "iperf3-unlimited-bbr-ipv6": Trial(IPERF, SEND + " -R", ipv6=True, cc="bbr"),
    "iperf3-parallel": Trial(IPERF, SEND + " -P 4 -b 50M"),
    "iperf3-paced-50ms": Trial(IPERF, SEND + " -b 5M", rtt=50),
    "iperf3-paced-8ms-bbr": Trial(IPERF, SEND + " --fq-rate 12M", rtt=8, cc="bbr"),
    "iperf3-shaped": Trial(IPERF, SEND + " -R", "local-queue", at_client="",
                           before="tc qdisc add dev link root tbf rate 4mbit burst 4k limit 44k"),
    "iperf3-udp": Trial(IPERF, SEND + " -u -b 2M"),
    "curl-paced-by-nginx": Trial(NGINX, GET + "/paced", rtt=30, ipv6=True),
    "curl-short-requests": Trial(NGINX, f"while {GET}/small; do sleep 0.02; done", rtt=6),
    "redis-requests": Trial(REDIS, BENCH + " -c 20 -t get,set", rtt=4),
    "redis-pipelined": Trial(REDIS, BENCH + " -c 4 -P 16 -d 2000 -t set", cc="bbr"),
    "redis-subscriber": Trial(REDIS, "redis-cli -h $HOST -p 5000 subscribe news"),

    "curl-output-blocked": Trial(NGINX, "curl -gs http://$URL/big | sleep 60", "reader-stopped",
                                 at_server="zero-window", ipv6=True),
    "curl-output-slow": Trial(
        NGINX, "curl -gs http://$URL/big | while head -c 16384 >/dev/null; do sleep 0.03; done",
        "reader-slow", at_server="peer-window", rtt=12, cc="bbr", settle=6),
    "curl-limit-rate": Trial(NGINX, GET + "/big --limit-rate 2M", "reader-slow",
                             at_server="peer-window", settle=6),
    "iperf3-server-stopped": Trial(IPERF, SEND + " -b 40M", "reader-stopped",
                                   at_client="zero-window", after=STOP, settle=5,
                                   before="sysctl net.ipv4.tcp_rmem='4096 131072 2000000'"),
    "iperf3-udp-server-stopped": Trial(IPERF, SEND + " -u -b 2M", "udp-drops", at_client="",
                                       after=STOP, ipv6=True),
    "nginx-stopped": Trial(NGINX, f"{GET}/small & {GET}/small", "accept-stalled", at_client="",
                           before=STOP, ipv6=True),
    "nginx-stopped-backlog-4": Trial(
        NGINX, f"for i in $(seq 12); do {GET}/small & sleep 0.05; done", "accept-queue-full",
        at_client="connect-unanswered", before=STOP, listen="backlog=4"),
    "nginx-sndbuf-48k": Trial(NGINX, GET + "/big", "sndbuf-small", at_client="", rtt=70,
                              listen="sndbuf=48k"),
    "iperf3-tcp-wmem-40k": Trial(IPERF, SEND + " -R", "sndbuf-small", at_client="", rtt=35,
                                 before="sysctl net.ipv4.tcp_wmem='4096 16384 40000'", cc="bbr",
                                 ipv6=True),
    "iperf3-tcp-rmem-96k": Trial(IPERF, SEND, "rcvbuf-small", at_client="peer-window", rtt=60,
                                 before="sysctl net.ipv4.tcp_rmem='4096 65536 96000'"),
    "iperf3-tcp-rmem-24k-bbr": Trial(IPERF, SEND, "rcvbuf-small", at_client="peer-window", rtt=15,
                                     before="sysctl net.ipv4.tcp_rmem='4096 24000 24000'",
                                     cc="bbr", ipv6=True),
    "iperf3-loss-2pct": Trial(IPERF, SEND, "loss", at_server="", rtt=10, ipv6=True,
                              before=drop("input", "numgen random mod 50 0")),
    "iperf3-loss-8pct-bbr": Trial(IPERF, SEND + " -b 6M", "loss", at_server="", rtt=40, cc="bbr",
                                  before=drop("input", "meta length 200-9000 numgen random mod "
                                                       "100 lt 8")),
    "redis-firewalled": Trial(REDIS, "redis-cli -h $HOST -p 5000 ping", "connect-unanswered",
                              at_server="", before=drop("input", "tcp dport 5000"), ipv6=True),
    "redis-vanishes": Trial(REDIS, BENCH + " -c 30 -t set", "peer-silent", rtt=4,
                            after=drop("input", "tcp dport 5000")),
    "redis-stopped": Trial(REDIS, BENCH + " -c 8 -t set", "reader-stopped", at_client="",
                           after=STOP, rtt=4, settle=5),
    "nginx-mtu-1300": Trial(NGINX, GET + "/big", "mtu-blackhole", at_client="", rtt=10,
                            before="ip netns exec client " + drop("input", "meta length gt 1300")),
    "nginx-output-dropped": Trial(NGINX, GET + "/paced", "local-drop", at_client="",
                                  after=drop("output", "tcp sport 5000"), settle=4),
}
NAMES = list(TRIALS)


def sh(command: str) -> None:
    subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL)


def start(*argv: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(argv, cwd="/run", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def build_network(trial: Trial) -> None:
    sh("mount -t tmpfs none /run && ip netns add client")
    if trial.rtt:
        ends = wire.open_device("link"), wire.open_device("far")
    else:
        sh("ip link add name link type veth peer name far")
    sh("ip link set dev far netns client")
    for ip, device, host in ("ip", "link", 1), ("ip -n client", "far", 2):
        sh(f"{ip} link set dev lo up && {ip} link set dev {device} up txqueuelen 10000")
        for network, options in (f"10.9.0.{host}/24", ""), (f"fd09::{host}/64", "nodad"):
            sh(f"{ip} address add {network} dev {device} noprefixroute {options}")
        for network in "10.9.0.0/24", "fd09::/64":
            sh(f"{ip} route add {network} dev {device} congctl {trial.cc}")
    if trial.rtt:
        threading.Thread(target=wire.carry, args=(*ends, trial.rtt / 2000), daemon=True).start()


def run(name: str) -> list[Outcome]:
    trial = TRIALS[name]
    build_network(trial)
    pathlib.Path("/run/nginx.conf").write_text(NGINX_CONF % trial.listen)
    pathlib.Path("/run/small").write_bytes(bytes(3000))
    sh("truncate -s 10G /run/big")
    server = start(*trial.server.split())
    os.environ.update(SERVER=str(server.pid), HOST="fd09::1" if trial.ipv6 else "10.9.0.1",
                      URL="[fd09::1]:5000" if trial.ipv6 else "10.9.0.1:5000")
    sh("$SOCKQ -tl --wait=30s :5000")
    sh(trial.before)
    start("ip", "netns", "exec", "client", "sh", "-c", trial.client)
    time.sleep(1.5)
    sh(trial.after)
    time.sleep(trial.settle)
    if not trial.both:  # silence means nothing if the client has not run
        sh("$SOCKQ -taq --all-netns 'dport = :5000'")
    views = [("both", ask("--all-netns"), trial.both), ("server", ask(), trial.at_server),
             ("client", ask("-N", "client"), trial.at_client)]
    return [mark(view, asked, trial.both if expected is None else expected)
            for view, asked, expected in views]
