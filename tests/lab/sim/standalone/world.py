"""A standalone cluster and a cloud in memory, on a virtual clock. A seed fixes every delay."""

from ..cluster import DEFAULT_RELEASE
from ..engine import discover
from ..kinds import NODE
from ..knobs import MemoryKnobs
from ..memory import MemoryStore
from ..rest import Transport
from ..world import Clocked
from . import install
from .cluster import Host, StandaloneCluster
from .provider import FakeProvider
from .truth import shortfall

HOST = "https://standalone.invalid"
_OWN = ("machine_api", "machine_config", "node_tuning", "tuning", "kubelet")


class _Transport(Transport):
    """The API server runs on the masters, so it is away while none of them is up."""

    def _connect(self):
        cluster = self._cluster
        if not any(cluster.nodes[name].running for name, host in cluster.hosts.items() if "master" in host.roles):
            raise ConnectionRefusedError(111, "Connection refused")

    def send(self, *request, **options):
        self._connect()
        return super().send(*request, **options)

    def exec(self, *request):
        self._connect()
        return super().exec(*request)


class StandaloneWorld(Clocked):
    """An installed cluster, at rest. `seed`, `release`, `stall` and `extra` are as for a World.

    `topology` is "ha", "compact" or "single", and `masters` holds Host's fields for them. `workers` is the worker
    MachineSet's size, by default 2 in "ha" and otherwise 0. Without `machine_api` the workers are bare metal.
    """

    def __init__(
        self,
        seed=None,
        release=DEFAULT_RELEASE,
        stall=True,
        extra=(),
        topology="ha",
        workers=None,
        machine_api=True,
        masters=None,
    ):
        super().__init__()
        chosen = [c for c in discover("standalone") if c.in_memory and c.__module__.split(".")[3] in (*_OWN, *extra)]
        self.api = self.management = self.guest = MemoryStore(self.engine)
        self.cloud, self.knobs = FakeProvider(self.engine), MemoryKnobs(self.engine)
        self.cloud.add_flavor(**install.WORKER_FLAVOR)
        self.cluster = StandaloneCluster(self.engine, "clusters/demo", self.api, self.cloud)
        workers = 2 * (topology == "ha") if workers is None else workers
        for kind, manifest in install.manifests(
            release + ".0" * (release.count(".") == 1), topology, workers, machine_api
        ):
            created = self.api.create(kind, manifest)
            self.api.set_status(kind, created, manifest.get("status", {}))
        hosts = install.masters(topology, **(masters or {}))
        if not machine_api:
            self.cluster.absent_groups += ("machine.openshift.io",)
            hosts += [Host(f"worker-{index}") for index in range(workers)]
        for host in hosts:
            self.cluster.add_host(host)
        for cls in chosen:
            self.engine.add(cls(self.cluster))
        self.settle()
        self.cluster.counts.clear()
        self.seed_delays(seed, chosen, stall)

    def transport(self, _which="guest", deny_control_plane=False):
        """It takes a World's arguments, though there is only one API. ConnectionRefusedError means that it is away."""
        return _Transport(self.cluster, self.api, HOST)

    def add_node(self, name, labels=None, **hardware):
        """A bare-metal worker with no Machine, once it has joined. `hardware` holds Host's fields."""
        self.cluster.add_host(Host(name, **hardware))
        assert self.run_until(lambda: name in self.cluster.nodes and self.cluster.nodes[name].tuning)
        self.api.patch(NODE, name, None, {"metadata": {"labels": labels or {}}})

    def fail_machine(self, name):
        """Its server is deleted behind the machine API's back."""
        self.cluster.instances[name].vanished = True
        self.cloud.servers.pop(name, None)
        self.cluster.power_off(name)
        self.cluster.nodes_changed()

    def degrade_node(self, target, reason="unexpected on-disk state"):
        """The daemon of a node, or of a pool's nodes, reports this and updates nothing. None ends it."""
        reasons = {**self.engine.knob("degraded_node", {}), target: reason}
        self.knobs.set(degraded_node={key: value for key, value in reasons.items() if value})

    def shortfall(self, pool, live=False):
        return shortfall(self.cluster, pool, live)

    def tuned(self, pool, live=False):
        """The wanted nodes run the final config, and no rollout will come. `live`: TuneD has applied it too."""
        return self.shortfall(pool, live) is None

    def boots(self, machine_set):
        return self.cluster.counts["boots", machine_set]

    def reboots(self, pool):
        return self.cluster.counts["reboots", pool]

    def node_reboots(self, node):
        """Also of a node that is gone."""
        return self.cluster.counts["node reboots", node]

    def node_boots(self, node):
        return self.cluster.nodes[node].boots
