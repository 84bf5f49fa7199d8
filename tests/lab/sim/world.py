"""A management cluster, one guest and a cloud in memory, on a virtual clock. A seed fixes every delay."""

import math
import random

from .cloud import FakeCloud
from .cluster import DEFAULT_RELEASE, Cluster
from .engine import Engine, discover
from .formats import b64, dump
from .kinds import HOSTED_CLUSTER, NAMESPACE, NODE_POOL, SECRET
from .knobs import MemoryKnobs
from .memory import MemoryStore
from .objects import dig, merged
from .rest import Transport
from .store import ApiError
from .truth import shortfall

EPOCH = 1_800_000_000
HOSTS = {"management": "https://management.invalid", "guest": "https://guest.invalid"}
_OWN = ("hypershift", "tuning", "kubelet")
_STALLS = 2
_ROLLING = {"strategy": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}


class Schedule:
    """Each step has a pace of its own, and each occurrence varies. In half the worlds one step stalls for minutes."""

    def __init__(self, seed, steps, stall):
        self._random = random.Random(seed)
        self._pace = {step: math.exp(self._random.uniform(-1.5, 3)) for step in steps}
        drawn = self._random.choice(steps) if self._random.random() < 0.5 else None
        self.stalled = drawn if stall is True else stall or None
        self._stalls_left = _STALLS

    def draw(self, step, default):
        if step == self.stalled and self._stalls_left and self._random.random() < 0.6:
            self._stalls_left -= 1
            return self._random.uniform(60, 600)
        return (default or 0.05) * self._pace.get(step, 1) * self._random.uniform(0.5, 2)


def _admit_pool(new, old):
    """The CRD's defaults, and the rules that a client can trip over."""
    spec = merged({"arch": "amd64", "management": {"autoRepair": False}}, new["spec"])
    spec["management"].setdefault("replace", _ROLLING)
    faults = []
    if "replicas" in spec and "autoScaling" in spec:
        faults.append("Both replicas or autoScaling should not be set")
    if "rollingUpdate" in spec["management"]["replace"] and spec["management"]["replace"].get("strategy") == "OnDelete":
        faults.append("The 'rollingUpdate' field can only be set when 'strategy' is 'RollingUpdate'")
    for path in (("clusterName",), ("release", "image"), ("management", "upgradeType"), ("platform", "type")):
        if not dig(spec, *path):
            faults.append(f"spec.{'.'.join(path)}: Required value")
        elif old and path[0] != "release" and dig(spec, *path) != dig(old["spec"], *path):
            faults.append(f"spec.{'.'.join(path)} is immutable")
    if faults:
        raise ApiError(422, "Invalid", f'NodePool "{new["metadata"]["name"]}" is invalid: {", ".join(faults)}')
    return {**new, "spec": spec}


class Clocked:
    """An engine on a virtual clock."""

    def __init__(self):
        self._now = EPOCH
        self.engine = Engine(self.now, strict=True)
        self.stalled = None

    def seed_delays(self, seed, controllers, stall):
        if seed is not None:
            schedule = Schedule(seed, sorted(step for cls in controllers for step in cls.delays), stall)
            self.engine.draw, self.stalled = schedule.draw, schedule.stalled

    def now(self):
        return self._now

    def sleep(self, seconds):
        self.run_until(lambda: False, seconds)

    def run_until(self, reached, limit=7200):
        """Asks `reached` after every pass of the controllers. False if the limit, in seconds, comes first."""
        end, passes = self._now + limit, 0
        while not reached():
            wake_at = self.engine.run_once()
            passes = passes + 1 if wake_at <= self._now else 0
            assert passes < 1000, "the controllers keep waking each other"
            if wake_at > self._now and reached():
                break
            if wake_at > end:
                self._now = end
                return False
            self._now = max(self._now, wake_at)
        return True

    def settle(self):
        """Runs until no controller has anything left to do."""
        assert self.run_until(lambda: self.engine.next_run() > self._now + 10**6, 10**5), "the world never came to rest"


class World(Clocked):
    """`seed` None gives the lab's default delays. `stall` is a step's name, False, or True to let the seed choose.

    `extra` names further modules of controllers/ to run; `hosted_cluster` is merged into the HostedCluster's spec.
    """

    def __init__(self, seed=None, release=DEFAULT_RELEASE, stall=True, extra=(), hosted_cluster=None):
        chosen = [cls for cls in discover() if cls.in_memory and cls.__module__.split(".")[3] in (*_OWN, *extra)]
        super().__init__()
        self.seed_delays(seed, chosen, stall)
        self.management, self.guest = MemoryStore(self.engine), MemoryStore(self.engine)
        self.management.admission[NODE_POOL.key] = _admit_pool
        self.cloud, self.knobs = FakeCloud(self.engine), MemoryKnobs(self.engine)
        self.cluster = Cluster(self.engine, "clusters/demo", self.management, self.guest, self.cloud)
        self.release_image = f"registry.invalid/ocp-release:{release}{'.0' * (release.count('.') == 1)}-x86_64"
        self._found(hosted_cluster or {})
        for cls in chosen:
            self.engine.add(cls(self.cluster))

    def _found(self, changes):
        for name in ("clusters", self.cluster.control_plane):
            self.management.create(NAMESPACE, NAMESPACE.new(name))
        spec = {
            "infraID": "demo-x7k2p",
            "release": {"image": self.release_image},
            "pullSecret": {"name": "pull-secret"},
            "platform": {
                "type": "OpenStack",
                "openstack": {"identityRef": {"name": "cloud", "cloudName": "openstack"}},
            },
        }
        hosted = self.management.create(
            HOSTED_CLUSTER, HOSTED_CLUSTER.new("demo", "clusters", spec=merged(spec, changes))
        )
        release = {"image": self.release_image, "version": self.cluster.version}
        version = {"desired": release, "history": [{**release, "state": "Completed"}]}
        status = {"kubeconfig": {"name": "demo-admin-kubeconfig"}, "version": version}
        self.management.set_status(HOSTED_CLUSTER, hosted, status)
        self.management.create(
            SECRET, SECRET.new("demo-admin-kubeconfig", "clusters", data={"kubeconfig": _KUBECONFIG})
        )

    def transport(self, which, deny_control_plane=False):
        denied = self.cluster.control_plane if deny_control_plane and which == "management" else None
        return Transport(self.cluster, getattr(self, which), HOSTS[which], denied)

    def shortfall(self, pool, live=False):
        return shortfall(self.cluster, pool, live)

    def tuned(self, pool, live=False):
        """The wanted nodes run the final config, and no rollout will come. `live`: TuneD has applied it too."""
        return self.shortfall(pool, live) is None

    def boots(self, pool):
        return self.cluster.counts["boots", pool]

    def reboots(self, pool):
        return self.cluster.counts["reboots", pool]

    def rollouts(self, pool):
        """How often the pool's machines were given a new target."""
        return self.cluster.counts["rollouts", pool]


_KUBECONFIG = b64(
    dump(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "admin",
            "clusters": [{"name": "demo", "cluster": {"server": HOSTS["guest"]}}],
            "users": [{"name": "admin", "user": {"token": "in-memory"}}],
            "contexts": [{"name": "admin", "context": {"cluster": "demo", "user": "admin"}}],
        }
    )
)
