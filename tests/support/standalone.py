"""Runs the collection's pool logic against the simulated standalone cluster, in process and on a virtual clock."""

import json
from unittest import mock

from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import Client
from ansible_collections.cnf.tuning.plugins.module_utils._model.objects import merge_patch
from ansible_collections.cnf.tuning.plugins.module_utils._platform.standalone.cluster import Standalone
from ansible_collections.cnf.tuning.plugins.module_utils._site.manifests import manifests_of
from ansible_collections.cnf.tuning.plugins.module_utils._stages.pools.resolve import resolve_pools
from ansible_collections.cnf.tuning.plugins.module_utils._stages.pools.stage import Pools
from lab.sim import kinds
from lab.sim.standalone.world import StandaloneWorld
from support.pools import N3, Site, Transport, pool

ROLE = "node-role.kubernetes.io/"
MACHINE_NAMESPACE = "openshift-machine-api"


def existing(nodes, name="a", **changes):
    """A pool of nodes that exist."""
    return {**pool(name, **changes), "flavor": None, "replicas": None, "nodes": nodes}


class StandaloneSite(Site):
    def __init__(self, seed=None, **settings):
        self.world, self.kill_after, self.nova = StandaloneWorld(seed, **settings), None, None
        self.api, self.networks = self.world.api, [{"name": "n3", "id": N3}]

    def _platform(self, waiter):
        client = Client(Transport(self, self.world.transport()), 0, waiter)
        platform = Standalone({"hosted_cluster": {"name": "demo", "platform": "standalone"}})
        with mock.patch(f"{Standalone.__module__}.connect_management", return_value=client):
            assert platform.client is client
        return platform

    def write_at_once(self, entry):
        """Applies a pool's manifests with no plan and no wait, as `oc apply` would."""

        def work(task, params):
            (target,) = resolve_pools(Pools.parse(task, params), task.problems, task.platform)
            for item in manifests_of(task, target, "demo", "", self.api.list(kinds.MACHINE_SET)):
                kind = next(kind for kind in kinds.BY_PATH.values() if kind.kind == item["kind"])
                if live := self.api.current(kind, item):
                    self.api.update(
                        kind, live, {"spec": merge_patch(live["spec"], item["spec"])} if "cpu" in item["spec"] else item
                    )
                else:
                    self.api.create(kind, item)
            return {}

        self._run(work, [entry])

    def node_pool(self, name="a"):
        return self.api.get(kinds.MACHINE_CONFIG_POOL, name)

    def machine_set(self, name="a"):
        return self.api.get(kinds.MACHINE_SET, f"demo-x7k2p-{name}", MACHINE_NAMESPACE)

    def nodes(self, name="a"):
        return self.api.list(kinds.NODE, None, {ROLE + name: ""})

    def state(self):
        """What users see, less the names and versions that differ from run to run."""
        found = []
        for kind in (
            kinds.MACHINE_CONFIG_POOL,
            kinds.PERFORMANCE_PROFILE,
            kinds.KUBELET_CONFIG,
            kinds.MACHINE_SET,
            kinds.NODE,
            kinds.RUNTIME_CLASS,
            kinds.RUNTIME_CONFIG,
            kinds.TUNED,
            kinds.MACHINE_CONFIG,
        ):
            for item in self.api.list(kind):
                if kind is kinds.MACHINE_CONFIG and "cnf.tuning/managed" not in item["metadata"].get("labels", {}):
                    continue
                notes, labels = (dict(item["metadata"].get(key) or {}) for key in ("annotations", "labels"))
                labels.pop("kubernetes.io/hostname", None)
                ours = {key: value for key, value in notes.items() if key.startswith("cnf.tuning/")}
                spec = {key: value for key, value in item.get("spec", {}).items() if value and key != "providerID"}
                found.append(json.dumps([kind.kind, labels, ours, spec], sort_keys=True))
        return sorted(found)
