"""The requests that users sent, from the servers' own logs. The simulators' and the `lab` clients' are left out."""

import json
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

_METHODS = {"create": "POST", "update": "PUT", "patch": "PATCH", "delete": "DELETE", "deletecollection": "DELETE"}
_STORE_NOTHING = ("/apis/authorization.k8s.io/", "/apis/authentication.k8s.io/", "/v3/auth/tokens")


def is_write(method, uri):
    """Dry runs, execs, access reviews and the issue of tokens store nothing."""
    address = urlsplit(uri)
    steps = address.path.split("/")
    passing = len(steps) == 8 and (steps[5], steps[7]) in (("pods", "exec"), ("serviceaccounts", "token"))
    harmless = passing or address.path.startswith(_STORE_NOTHING) or "dryRun" in parse_qs(address.query)
    return method in _METHODS.values() and not harmless


@dataclass(frozen=True)
class Request:
    time: float
    service: str  # "management", a guest's "namespace/name", "nova", "neutron", "keystone", "glance" or "placement"
    method: str
    uri: str
    status: int  # 0 while there is no answer yet
    user: str

    @property
    def path(self):
        return urlsplit(self.uri).path

    @property
    def is_write(self):
        return is_write(self.method, self.uri)


@dataclass(frozen=True)
class Boot:
    name: str
    flavor_id: str
    ports: tuple  # each as Neutron made it: id, network_id, binding:vnic_type and so on


class RequestLog:
    def __init__(self, run_dir):
        self._run_dir = run_dir

    def mark(self):
        return {path: path.stat().st_size for kind in ("audit", "access") for path in self._run_dir.glob(f"*.{kind}")}

    def _entries(self, path, mark):
        with open(path, "rb") as log:
            log.seek(mark.get(path, 0))
            return [json.loads(line) for line in log if line.endswith(b"\n")]

    def _kubernetes(self, path, mark):
        # An arrival is logged before the request is handled, its status perhaps only after the client has the answer.
        events = self._entries(path, mark)
        statuses = {event["auditID"]: event.get("responseStatus", {}).get("code", 0) for event in events}
        for event in events:
            if event["stage"] == "RequestReceived":
                time = datetime.fromisoformat(event["requestReceivedTimestamp"]).timestamp()
                service, method = path.stem.replace("_", "/"), _METHODS.get(event["verb"], "GET")
                user = event["user"].get("username", "")
                yield Request(time, service, method, event["requestURI"], statuses[event["auditID"]], user)

    def _openstack(self, path, mark):
        for entry in self._entries(path, mark):
            if not entry["internal"]:
                yield Request(entry["time"], path.stem, entry["method"], entry["uri"], entry["status"], entry["user"])

    def since(self, mark):
        readers = {".audit": self._kubernetes, ".access": self._openstack}
        found = [request for path in self.mark() for request in readers[path.suffix](path, mark)]
        return sorted(found, key=lambda request: request.time)

    def writes_since(self, mark):
        """Every attempt, refused ones too."""
        return [request for request in self.since(mark) if request.is_write]

    def boots_since(self, mark):
        """The servers that Nova accepted from anybody, including those that are gone again."""
        made = (entry.get("port") for entry in self._entries(self._run_dir / "neutron.access", {}))
        ports = {port["id"]: port for port in made if port}
        asked = (entry.get("server") for entry in self._entries(self._run_dir / "nova.access", mark))
        return [
            Boot(server["name"], server["flavorRef"], tuple(ports[id] for id in _port_ids(server) if id in ports))
            for server in asked
            if server
        ]


def _port_ids(server):
    networks = server.get("networks")
    return [network.get("port") for network in networks] if isinstance(networks, list) else []
