import itertools

import pytest
from lab.sim.knobs import Knobs
from support.running import run_module, succeed
from support.workloads import NETWORK, POOL

CLUSTER = {"name": "demo"}
_numbers = itertools.count()


@pytest.fixture(scope="package")
def pool(lab):
    """The plan of a pool of two simulated nodes."""
    with Knobs(lab.dir).using(fake_cloud=True, speed=10):
        entry = {**POOL, "taints": [{"key": "cnf"}]}
        (plan,) = succeed("nodepool", {"hosted_cluster": CLUSTER, "networks": [NETWORK], "pools": [entry]})["pools"]
        yield plan
    lab.reset()


class Tenant:
    """A namespace of a test's own, which somebody else made."""

    def __init__(self, lab, plan):
        self.guest, self.plan, self.name = lab.guest, plan, f"tenant-{next(_numbers)}"
        self.guest.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name}})

    def run(self, *entries, module="workload", check=False, env=None, **options):
        workloads = [{**entry, "namespace": self.name} for entry in entries]
        waits = {"timeout": 90} if module == "workload" else {}
        arguments = {"hosted_cluster": CLUSTER, "pools": [self.plan], "workloads": workloads, **waits, **options}
        return run_module(module, arguments, check=check, diff=True, env=env)

    def deploy(self, *entries, **options):
        result = self.run(*entries, **options)
        assert not result["failed"], result["msg"]
        return result

    def get(self, kind, name):
        return self.guest.get(kind, name, self.name)

    def label(self, labels):
        self.guest.patch("Namespace", self.name, {"metadata": {"labels": labels}})

    def metadata(self):
        found = self.guest.get("Namespace", self.name)["metadata"]
        return found["labels"], found.get("annotations")


@pytest.fixture
def tenant(lab, pool):
    # In place of the SR-IOV operator. A kubelet drops the VF whenever it publishes a new status.
    for node in lab.guest.list("Node", labels=f"hypershift.openshift.io/nodePool={POOL['name']}"):
        status = {side: {"openshift.io/n3": "1"} for side in ("capacity", "allocatable")}
        lab.guest.patch("Node", node["metadata"]["name"], {"status": status}, subresource="status")
    made = Tenant(lab, pool)
    yield made
    for kind in ("Deployment", "StatefulSet", "DaemonSet", "Job", "ReplicaSet", "Pod"):
        for item in lab.guest.list(kind, made.name):
            lab.guest.delete(kind, item["metadata"]["name"], made.name, propagationPolicy="Background")
