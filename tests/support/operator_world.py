"""Runs the OLM and SR-IOV code against the simulators in memory, on a virtual clock."""

from dataclasses import dataclass

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.options import check_options
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure, Problems
from ansible_collections.cnf.tuning.plugins.module_utils._core.task import Task
from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import Waiter
from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import Client, Response
from ansible_collections.cnf.tuning.plugins.module_utils._model.networks import check_networks
from ansible_collections.cnf.tuning.plugins.module_utils._model.operators import OLM_OPTIONS
from ansible_collections.cnf.tuning.plugins.module_utils._model.sriov import Attached, AttachedNetwork, check_sriov
from ansible_collections.cnf.tuning.plugins.module_utils._stages.base import converge
from ansible_collections.cnf.tuning.plugins.module_utils._stages.operator import OperatorInstall, OperatorRemoval
from ansible_collections.cnf.tuning.plugins.module_utils._stages.sriov.input import SriovSpec
from ansible_collections.cnf.tuning.plugins.module_utils._stages.sriov.removal import SriovRemoval
from ansible_collections.cnf.tuning.plugins.module_utils._stages.sriov.stage import Sriov
from lab.sim import olm, samples, sriov
from lab.sim.kinds import BY_PATH, NAMESPACE, NODE, NODE_POOL
from lab.sim.objects import dig, name_of
from lab.sim.world import World
from support.stages import context

HOME = "openshift-sriov-network-operator"
OLD, NEW = olm.PACKAGES[sriov.PACKAGE].csvs
IDS = {"n3": "33333333-0000-4000-8000-000000000000", "n6": "66666666-0000-4000-8000-000000000000"}


class Killed(BaseException):
    pass


def pool_manifest(name, replicas, networks, release_image, ids=IDS):
    ports = [{"network": {"id": ids[network]}, "vnicType": "direct"} for network in networks]
    return samples.node_pool(
        name,
        release_image,
        "m1.xlarge.nfv",
        replicas=replicas,
        nodeLabels={f"network.cnf.tuning/{network}": "true" for network in networks},
        platform={"openstack": {"additionalPorts": ports}} if ports else {},
    )


@dataclass
class Run:
    result: dict
    task: Task
    writes: list
    seconds: float
    error: str = ""

    @property
    def changes(self):
        return [str(change) for change in self.task.plan.changes]

    @property
    def warnings(self):
        return " ".join(map(str, self.task.problems.warnings))


class _Wire:
    def __init__(self, transport, kill_after):
        self.host, self.writes = transport.host, []
        self._transport, self._kill_after = transport, kill_after

    def send(self, method, target, body, headers):
        status, answer = self._transport.send(method, target, body, headers)
        if method != "GET" and status < 300 and "dryRun" not in target:
            self.writes.append(f"{method} {target.partition('?')[0]}")
            if len(self.writes) == self._kill_after:
                raise Killed
        return Response(status, answer)


class Guest:
    """A guest with the pool `cnf`, whose nodes have a port on each of `networks`."""

    def __init__(self, replicas=2, networks=("n3",), seed=None, release="4.20", **knobs):
        self.world = World(seed, release, stall=False, extra=("olm", "sriov"))
        self.api, self.knobs, self.pools, self.said = self.world.guest, self.world.knobs, {}, []
        self.knobs.set(**knobs)
        self.add_pool("cnf", replicas, networks)

    def add_pool(self, name, replicas, networks):
        self.world.management.create(NODE_POOL, pool_manifest(name, replicas, networks, self.world.release_image))
        self.pools[name] = (replicas, networks)
        assert self.world.run_until(lambda: self.world.tuned(name))
        self.world.sleep(30)

    def edit_pool(self, name, **spec):
        self.world.management.patch(NODE_POOL, name, "clusters", {"spec": spec})

    def mark_nodes(self, labels=None, taints=None):
        for name in self.names(NODE):
            self.api.patch(NODE, name, None, {"metadata": {"labels": labels or {}}, "spec": {"taints": taints}})
        self.world.sleep(30)

    def add(self, kind, name, namespace=HOME, **content):
        """Somebody else's object."""
        if kind.namespaced:
            self.api.ensure(NAMESPACE, NAMESPACE.new(namespace))
        return self.api.create(kind, kind.new(name, namespace if kind.namespaced else None, **content))

    def subscribe(self, name="theirs", package=sriov.PACKAGE, namespace=HOME, **spec):
        """Somebody else's installation."""
        if not self.api.list(olm.OPERATOR_GROUP, namespace):
            self.add(olm.OPERATOR_GROUP, "legacy", namespace, spec={"targetNamespaces": [namespace]})
        usual = {"name": package, "source": "redhat-operators", "sourceNamespace": olm.MARKETPLACE, "channel": "stable"}
        workers = {"nodeSelector": {"node-role.kubernetes.io/worker": ""}}
        self.add(olm.SUBSCRIPTION, name, namespace, spec={**usual, "config": workers, **spec})
        self.world.sleep(10)

    def names(self, kind):
        return sorted(map(name_of, self.api.list(kind)))

    def allocatable(self, resource="n3"):
        return [dig(node, "status", "allocatable", f"openshift.io/{resource}") for node in self.api.list(NODE)]

    def inventory(self):
        """Every object but the pods, with the spec of those that users write."""
        return {
            (kind.kind, obj["metadata"].get("namespace"), name_of(obj)): obj.get("spec")
            for kind in BY_PATH.values()
            if kind.kind not in ("Pod", "InstallPlan", "Event")
            for obj in self.api.list(kind)
        }

    def operator(self, state="present", package=sriov.PACKAGE, namespace=HOME, how=None, **options):
        checked = {**check_options(OLM_OPTIONS, options, "", Problems()), "package": package, "namespace": namespace}
        kind = OperatorRemoval if state == "absent" else OperatorInstall
        return self._run(lambda task: converge(kind(task, kind.parse(task, checked))), **(how or {}))

    def sriov(self, state="present", settings=None, networks=None, pools=None, purge=False, **how):
        """`networks` maps a name to its options, and `pools` a name to its node count and networks."""
        pools = pools or self.pools
        given = networks or {name: {} for _count, names in pools.values() for name in names}

        def work(task):
            entries = [{"name": name, "id": IDS.get(name), **options} for name, options in given.items()]
            attached = []
            for network in check_networks(entries, "cnf_networks", task.problems):
                users = {pool: Attached(names.count(network.name), count) for pool, (count, names) in pools.items()}
                if users := {pool: each for pool, each in users.items() if each.ports}:
                    attached.append(AttachedNetwork(**vars(network), pools=users))
            spec = SriovSpec(check_sriov(settings, "cnf_sriov", task.problems), attached, list(pools), purge)
            return converge((SriovRemoval if state == "absent" else Sriov)(task, spec))

        return self._run(work, **how)

    def _run(self, work, check=False, fails=False, kill_after=None, earlier=(), timeout=400, **settings):
        waiter = Waiter(self.world.now, self.world.sleep, self.said.append)
        wire, started = _Wire(self.world.transport("guest"), kill_after), self.world.now()
        task = context(Client(wire, waiter=waiter), timeout, check, waiter=waiter, earlier=list(earlier), **settings)
        result, error = {}, ""
        if fails or kill_after:
            with pytest.raises(Killed if kill_after else Failure) as caught:
                work(task)
            error = str(caught.value)
        else:
            result = work(task)
        return Run(result, task, wire.writes, self.world.now() - started, error)
