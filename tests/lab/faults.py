"""Puts a proxy that injects faults between the collection and every server. The simulators bypass it."""

import contextlib
import json
import math
import random
import ssl
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from . import hosted, kube
from .layout import DEMO, write_json
from .proxy import Proxy
from .request_log import is_write


@dataclass(frozen=True)
class Fault:
    status: int = 0  # 0 drops the connection
    after: bool = False  # the server handles the request first, and its answer is lost


DROP, DROP_AFTER = Fault(), Fault(after=True)
EVERY_KIND = (Fault(429), Fault(500), Fault(503), Fault(409), DROP, DROP_AFTER, Fault(504, after=True))


@dataclass(frozen=True)
class Call:
    service: str  # as in the request log
    method: str
    uri: str
    number: int  # among all calls, from 1

    @property
    def is_write(self):
        return is_write(self.method, self.uri)


def _fits(fault, call):
    """No server answers a read with a conflict."""
    return call.is_write or fault.status != 409


def first_try(fault, when=lambda call: True):
    """A schedule: each distinct request for which `when(call)` holds fails once."""
    seen = set()

    def schedule(call):
        request = (call.service, call.method, call.uri)
        if request in seen or not (when(call) and _fits(fault, call)):
            return None
        seen.add(request)
        return fault

    return schedule


def at_random(seed, rate=0.2, faults=EVERY_KIND):
    """A schedule: that share of the requests fails."""
    dice = random.Random(seed)

    def schedule(call):
        fault = dice.choice(faults)
        return fault if dice.random() < rate and _fits(fault, call) else None

    return schedule


class Cut:
    """A schedule that cuts a run off once `left` writes have gone through. It sends nothing after, as if killed."""

    left = math.inf

    def __call__(self, call):
        if not self.left:
            return DROP
        self.left -= call.is_write
        return None if self.left else DROP_AFTER


class Interposer:
    """`schedule(call)` gives a Fault or None. `after_write(count, call)` runs before a write's answer is passed on."""

    def __init__(self, schedule, after_write):
        self.schedule, self.after_write = schedule, after_write
        self.env = {}
        self.calls = []
        self.writes = []  # the calls that a server accepted
        self.injected = []  # (call, fault)
        self._lock = threading.Lock()

    def arrived(self, service, method, uri):
        with self._lock:
            call = Call(service, method, uri, len(self.calls) + 1)
            self.calls.append(call)
            fault = self.schedule and self.schedule(call)
            if fault:
                self.injected.append((call, fault))
            return call, fault

    def answered(self, call, status):
        if call.is_write and status < 400:
            with self._lock:
                self.writes.append(call)
                if self.after_write:
                    self.after_write(len(self.writes), call)


def _tls(layout, is_guest):
    """Toward the client and toward the server. A guest's clients must show a certificate, and act as its admin."""
    front = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    front.load_cert_chain(layout.pki / "server.crt", layout.pki / "server.key")
    back = ssl.create_default_context(cafile=layout.pki / "ca.crt")
    if is_guest:
        front.load_verify_locations(layout.pki / "ca.crt")
        front.verify_mode = ssl.CERT_REQUIRED
        back.load_cert_chain(layout.pki / "admin.crt", layout.pki / "admin.key")
    return front, back


@contextlib.contextmanager
def interpose(layout, schedule, after_write):
    interposer, lab, moved = Interposer(schedule, after_write), layout.read(), {}
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=layout.run)))

        def stand_before(service, url, tls=None):
            moved[url] = stack.enter_context(Proxy(service, url, interposer, moved, tls)).url
            return moved[url]

        def repointed(path):
            text = path.read_text()
            for url, proxy in moved.items():
                text = text.replace(url, proxy)
            return str(write_json(folder / path.name, json.loads(text)))

        for service, url in lab.get("endpoints", {}).items():
            stand_before(service, url)
        interposer.env = {**layout.environment(), "OS_CLIENT_CONFIG_FILE": repointed(layout.clouds_file)}
        if lab["management"]:
            management = kube.client(lab["management"])
            stand_before("management", management.server, _tls(layout, is_guest=False))
            for key, entry in lab["guests"].items():
                proxy = stand_before(key, entry["server"], _tls(layout, is_guest=True))
                stack.callback(management.apply, hosted.kubeconfig_secret(layout, key, entry["server"]))
                management.apply(hosted.kubeconfig_secret(layout, key, proxy))
        elif lab["guests"]:
            stand_before(DEMO, lab["guests"][DEMO]["server"], _tls(layout, is_guest=True))
        if lab["guests"]:
            interposer.env["KUBECONFIG"] = repointed(layout.kubeconfig(layout.first_cluster))
            interposer.env["LAB_GUEST_KUBECONFIG"] = repointed(layout.kubeconfig(DEMO))
        yield interposer
