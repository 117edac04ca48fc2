"""Separate hosts on one machine. Each is a network namespace, with no link to the machine's own."""

import contextlib
import os
import shutil
import subprocess
import uuid
from dataclasses import dataclass

SUBNET, PRIVATE_SUBNET = "10.77.0", "10.78.0"
# Debian keeps ip and nft out of an ordinary user's PATH.
PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"


def ip(*arguments, text=None):
    command = [shutil.which("ip", path=PATH), *map(str, arguments)]
    done = subprocess.run(command, input=text, text=True, capture_output=True)
    if done.returncode:
        raise OSError(f"{' '.join(command)}: {done.stderr.strip()}")


@dataclass
class Host:
    namespace: str
    address: str = ""

    def ip(self, command):
        ip("-netns", self.namespace, *command.split())

    def run(self, *command, text=None):
        ip("netns", "exec", self.namespace, *command, text=text)

    def set(self, setting, value):
        """Changes one of this namespace's own network settings."""
        self.run("tee", f"/proc/sys/net/{setting}", text=value)

    def add_rule(self, kind, hook, rule):
        chain = f"chain {hook} {{ type {kind} hook {hook} priority 0; {rule}; }}"
        self.run(
            shutil.which("nft", path=PATH), "-f", "-", text=f"table ip {kind} {{ {chain}; }}\n"
        )

    def cut_off(self):
        """Drops every packet, in both directions, and tells nobody."""
        self.add_rule("filter", "input", "drop")
        self.add_rule("filter", "output", "drop")


class Network(contextlib.ExitStack):
    """Hosts on a bridge. On exit, its processes are killed and its namespaces are deleted."""

    def __init__(self):
        super().__init__()
        self._prefix = f"gramian-{uuid.uuid4().hex[:8]}"
        self._switch = None
        self._count = 0

    def add_host(self):
        if self._switch is None:
            self._switch = self._add_namespace()
            self._switch.ip("link add name switch type bridge")
            self._switch.ip("link set switch up")
        host = self._add_namespace()
        self._wire(self._switch, cable := f"host{self._count}", host, f"{SUBNET}.{self._count}")
        self._switch.ip(f"link set {cable} master switch")
        return host

    def add_host_behind_nat(self, forwarded_ports):
        """Gives the router, whose address is the public one, and the host behind it."""
        router, host = self.add_host(), self._add_namespace()
        self._wire(router, "inside", host, f"{PRIVATE_SUBNET}.2")
        router.ip(f"address add {PRIVATE_SUBNET}.1/24 dev inside")
        host.ip(f"route add {SUBNET}.0/24 via {PRIVATE_SUBNET}.1")
        router.set("ipv4/ip_forward", "1")
        router.add_rule("nat", "postrouting", 'oifname "eth0" masquerade')
        forward = f'iifname "eth0" tcp dport {{ {forwarded_ports} }} dnat to {host.address}'
        router.add_rule("nat", "prerouting", forward)
        return router, host

    def start(self, host, *command, **options):
        """ip replaces itself with the command, so the process is the command's own."""
        whole = [shutil.which("ip", path=PATH), "netns", "exec", host.namespace, *map(str, command)]
        process = self.enter_context(subprocess.Popen(whole, **options))
        self.callback(process.kill)
        return process

    def _add_namespace(self):
        self._count += 1
        host = Host(f"{self._prefix}-{self._count}")
        ip("netns", "add", host.namespace)
        self.callback(ip, "netns", "delete", host.namespace)
        host.ip("link set lo up")
        return host

    @staticmethod
    def _wire(upstream, cable, host, address):
        # Both ends are made inside the namespaces, so the machine's own network never has either.
        upstream.ip(f"link add {cable} type veth peer name eth0 netns {host.namespace}")
        upstream.ip(f"link set {cable} up")
        host.ip(f"address add {address}/24 dev eth0")
        host.ip("link set eth0 up")
        host.address = address


def why_unavailable():
    """The reason why no hosts can be made here, or None."""
    if missing := [name for name in ("ip", "nft") if not shutil.which(name, path=PATH)]:
        return f"{' and '.join(missing)} not found; install iproute2 and nftables"
    try:
        with Network() as network:
            network.add_host().cut_off()
    except OSError as error:
        return f"network namespaces with firewalls cannot be made here: {error}"
    return None
