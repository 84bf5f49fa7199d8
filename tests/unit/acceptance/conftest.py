"""A cluster whose pods play back recorded logs, on a virtual clock."""

import copy
import json
from pathlib import Path

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._acceptance.stage import accept
from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import Waiter
from support.returns import as_documented
from support.stages import context
from support.workloads import plan


def _recorded(name):
    return (Path(__file__).parent / "recorded" / name).read_bytes().decode()


def _pinned(name, cpus):
    """The log as a node of 8 CPUs would have begun it."""
    return f"cnf.tuning: CPUs {cpus} of 0-7\n" + _recorded(name).partition("\n")[2]


class Cluster:
    """`statuses` and `logs` are by the container's name. A pod ends 5 s after its start, unless it is a forwarder."""

    retry_timeout = 0

    def __init__(self):
        self.time, self.said, self.objects, self.made, self.deadlines = 0, [], {}, [], []
        self.plan, self.others, self.statuses, self.refusals = plan(), [], {}, {}
        self.nodes = [self.node(name) for name in "ab"]
        self.logs = {"latency": _pinned("oslat.log", "2-5"), "forwarder": _pinned("forwarder-start.log", "2-3")}
        self.forward("clean")

    def forward(self, run):
        self.logs.update(generator=_pinned(f"{run}-generator.log", "2-3"), tail=_recorded(f"{run}-forwarder.log"))

    def node(self, name):
        allocatable = {"cpu": "6", "memory": "10Gi", "hugepages-1Gi": "4Gi", "openshift.io/n3": "1"}
        status = {"allocatable": allocatable, "conditions": [{"type": "Ready", "status": "True"}]}
        return {"metadata": {"name": name, "labels": self.plan["node_selector"]}, "spec": {}, "status": status}

    def run(self, *tests, check=False, **options):
        def sleep(seconds):
            self.time += seconds

        self.ctx = context(self, check=check, waiter=Waiter(lambda: self.time, sleep, self.said.append))
        entries = [{"name": f"t{index}", "pool": "demo-cnf", **test} for index, test in enumerate(tests)]
        usual = {"tests": entries, "pools": [self.plan], "baseline": None, "fail_on_findings": False}
        result = json.loads(json.dumps(accept(self.ctx, {**usual, **options})))
        return as_documented("acceptance", {"changes": [], **result})

    def create(self, resource, manifest):
        if resource.kind in self.refusals:
            raise self.refusals[resource.kind]
        made = copy.deepcopy(manifest)
        made["metadata"].update(uid=str(len(self.made)), at=self.time)
        self.made.append(made)
        self.objects[resource.kind, made["metadata"]["name"]] = made
        return self.get(resource, made["metadata"]["name"])

    def get(self, resource, name, namespace=None):
        found = self.objects.get((resource.kind, name))
        if not found or resource.kind != "Pod":
            return found
        role = found["spec"]["containers"][0]["name"]
        phase = "Succeeded" if role != "forwarder" and self.time - found["metadata"]["at"] >= 5 else "Running"
        return {**found, "status": {"phase": phase, "qosClass": "Guaranteed", **self.statuses.get(role, {})}}

    def find(self, resource, namespace=None, fields=None):
        own = [self.get(resource, name) for kind, name in self.objects if kind == resource.kind]
        return self.nodes if resource.kind == "Node" else own

    def stream(self, resource, fields):
        return self.others

    def patch(self, resource, name, namespace, patch):
        self.deadlines.append((self.time, patch["spec"]["activeDeadlineSeconds"]))

    def delete(self, resource, name, namespace):
        del self.objects[resource.kind, name]

    def request(self, method, path, body=None, query=(), retry_timeout=None):
        if method == "DELETE":
            return self.objects.clear()
        return self.logs["tail" if query else path.split("-")[-2]].encode()


@pytest.fixture
def cluster():
    return Cluster()


@pytest.fixture
def recorded():
    return _recorded
