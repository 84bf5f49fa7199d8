"""Runs the collection's pool logic against the simulated controllers, in process and on a virtual clock."""

import copy
import json
import os
from dataclasses import replace
from unittest import mock
from urllib.parse import parse_qs, urlsplit

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.waiting import Waiter
from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import Client, Response
from ansible_collections.cnf.tuning.plugins.module_utils._model.resources import HOSTED_CLUSTER
from ansible_collections.cnf.tuning.plugins.module_utils._platform.hosted import pools as hosted_pools
from ansible_collections.cnf.tuning.plugins.module_utils._platform.hosted.cluster import Cluster, Hosted
from ansible_collections.cnf.tuning.plugins.module_utils._platform.hosted.view import View
from ansible_collections.cnf.tuning.plugins.module_utils._site.manifests import manifests_of
from ansible_collections.cnf.tuning.plugins.module_utils._stages.base import Context, converge
from ansible_collections.cnf.tuning.plugins.module_utils._stages.pools.resolve import resolve_pools
from ansible_collections.cnf.tuning.plugins.module_utils._stages.pools.stage import PoolRemoval, Pools
from lab.sim.cloud import ServerFault
from lab.sim.kinds import CONFIG_MAP, NODE, NODE_POOL, RUNTIME_CLASS
from lab.sim.store import ApiError
from lab.sim.world import World

N3 = "33333333-3333-4333-8333-333333333333"
FLAVOR = {"name": "nfv", "vcpus": 8, "ram": 16384, "disk": 100, "threads_per_core": 2}
PROFILE = {"reserved_count": 2, "hugepages": [{"size": "1G", "count": 4, "node": 0}]}


def pool(name="a", profile=(), **changes):
    """A pool of the site. `profile` is merged into the usual one; None stands for no profile."""
    tuning = None if profile is None else {**PROFILE, **dict(profile)}
    return {"name": name, "replicas": 2, "flavor": FLAVOR, "profile": tuning, **changes}


class Killed(BaseException):
    pass


class _Exec:
    """The frames of a finished exec, in the manner of a websocket-client connection."""

    def __init__(self, stdout, status):
        causes = [{"reason": "ExitCode", "message": str(status)}]
        ending = {"status": "Failure", "details": {"causes": causes}} if status else {"status": "Success"}
        self._frames = [b"\x01" + stdout.encode(), b"\x03" + json.dumps(ending).encode()]

    def recv_data(self):
        return 2, self._frames.pop(0)

    def close(self, timeout):
        pass


class Transport:
    def __init__(self, site, inner):
        self._site, self._inner, self.host = site, inner, inner.host

    def send(self, method, target, body, headers):
        status, answer = self._inner.send(method, target, body, headers)
        self._site.requests.append((method, target))
        if method != "GET" and status < 300:
            self._site.writes.append((method, target.partition("?")[0]))
            if len(self._site.writes) == self._site.kill_after:
                raise Killed
        return Response(status, answer)

    def websocket(self, target, _protocols, _timeout):
        address = urlsplit(target)
        self._site.requests.append(("GET", target))
        _root, _api, _v1, _namespaces, namespace, _pods, name, _exec = address.path.split("/")
        try:
            return _Exec(*self._inner.exec(namespace, name, parse_qs(address.query)["command"]))
        except ApiError as error:
            return _Exec(error.message, 126)


class _Nova:
    """The two listings that a wait asks the cloud for, made from the simulated machines."""

    def __init__(self, world):
        self._world, self.project, self.uploads = world, self, []

    def find(self, service, *_request):
        if service == "image":
            return self.uploads
        machines = [machine for pool in self._world.cluster.deployments.values() for machine in pool.machines]
        return [
            {"name": each.name, "status": "ERROR", "fault": {"message": str(each.fault)}}
            if each.fault
            else {"name": each.name, "status": "ACTIVE" if each.server else "BUILD"}
            for each in machines
            if not each.fault or isinstance(each.fault, ServerFault)
        ]


def _stage(kind):
    return lambda task, params: converge(kind(task, kind.parse(task, params)))


class Site:
    """`writes`, `requests`, `said`, `warnings` and `took` are those of the last run."""

    def __init__(self, seed=None, deny_control_plane=False, **settings):
        self.world, self._denied, self.kill_after = World(seed, **settings), deny_control_plane, None
        self.networks = [{"name": "n3", "id": N3}]
        self.nova = _Nova(self.world)

    def deploy(self, *pools, **how):
        with mock.patch.object(hosted_pools, "View", lambda cluster, _cloud, now: View(cluster, self.nova, now)):
            return self._run(_stage(Pools), pools, **how)

    def teardown(self, *pools, **how):
        return self._run(_stage(PoolRemoval), pools, **how)

    def write_at_once(self, entry):
        """Applies a pool's manifests with no plan and no wait, as `oc apply` would."""

        def work(task, params):
            (target,) = resolve_pools(Pools.parse(task, params), task.problems, task.platform)
            target.pool = replace(target.pool, release_image=self.world.release_image)
            for item in reversed(manifests_of(task, target, "demo", "clusters")):
                kind, name = (NODE_POOL if item["kind"] == "NodePool" else CONFIG_MAP), item["metadata"]["name"]
                if self.world.management.get(kind, name, "clusters") is None:
                    self.world.management.create(kind, item)
                else:
                    unset = {"spec": {"replicas": None, "autoScaling": None, **item["spec"]}} if "spec" in item else {}
                    self.world.management.patch(kind, name, "clusters", {**item, **unset})
            return {}

        self._run(work, [entry])

    def _run(self, work, pools, allow=False, check=False, timeout=7200, earlier=()):
        self.writes, self.requests, self.said, started = [], [], [], self.world.now()
        waiter = Waiter(self.world.now, self.world.sleep, self.said.append, self.world.now)
        params = {"pools": copy.deepcopy(list(pools)), "networks": self.networks}
        task = Context(check, allow, timeout, waiter=waiter, earlier=list(earlier))
        try:
            task.platform = self._platform(waiter)
            result = work(task, params)
            task.problems.raise_errors()
            return {**result, "changes": [str(change) for change in task.plan.changes]}
        finally:
            self.took = self.world.now() - started
            self.warnings = [str(warning) for warning in task.problems.warnings if warning.subject != "openstack"]

    def _platform(self, waiter):
        management, guest = (
            Client(Transport(self, self.world.transport(which, self._denied)), 0, waiter)
            for which in ("management", "guest")
        )
        platform = Hosted({"hosted_cluster": {"name": "demo"}})
        platform.cluster = Cluster(management, guest, management.get(HOSTED_CLUSTER, "demo", "clusters"))
        return platform

    def node_pool(self, name="a"):
        return self.world.management.get(NODE_POOL, name, "clusters")

    def patch_pool(self, patch, name="a"):
        self.world.management.patch(NODE_POOL, name, "clusters", patch)

    def config_map(self, name="a-tuning"):
        return self.world.management.get(CONFIG_MAP, name, "clusters")

    def nodes(self, name="a"):
        return self.world.guest.list(NODE, None, {"hypershift.openshift.io/nodePool": name})

    def edit_tuning(self, text, name="a-tuning"):
        self.world.management.patch(CONFIG_MAP, name, "clusters", {"data": {"tuning": text}})

    def meanwhile(self, seconds, action):
        """Calls `action` once, so many seconds into the next wait."""
        sleep, due, actions = self.world.sleep, self.world.now() + seconds, [action]

        def sleep_then_act(interval):
            sleep(interval)
            if actions and self.world.now() >= due:
                actions.pop()()

        self.world.sleep = sleep_then_act

    def state(self):
        """What users see in both clusters, less the names and versions that differ from run to run."""
        listed = [(self.world.management, kind, "clusters") for kind in (NODE_POOL, CONFIG_MAP)]
        listed += [(self.world.guest, kind, None) for kind in (NODE, RUNTIME_CLASS)]
        found = []
        for store, kind, namespace in listed:
            for item in store.list(kind, namespace):
                notes, labels = (dict(item["metadata"].get(key) or {}) for key in ("annotations", "labels"))
                labels.pop("kubernetes.io/hostname", None)
                ours = {key: value for key, value in notes.items() if key.startswith("cnf.tuning/")}
                content = [item["spec"].get("taints") or []] if kind is NODE else [item.get("spec"), item.get("data")]
                found.append(json.dumps([kind.kind, labels, ours, content], sort_keys=True))
        return sorted(found)


def finished_after_kills(prepared, action, entry, step=1):
    """Yields a site whose deploy or teardown was killed and run again, one that ran whole, and the last write's number.

    It kills after one write in `step`, or after each with CNF_ALL_KILLS=1.
    """
    whole = prepared()
    getattr(whole, action)(entry, allow=True)
    assert len(whole.writes) >= 3
    for write in range(1, len(whole.writes) + 1, 1 if os.environ.get("CNF_ALL_KILLS") else step):
        site = prepared()
        site.kill_after = write
        with pytest.raises(Killed):
            getattr(site, action)(entry, allow=True)
        site.kill_after = None
        getattr(site, action)(entry, allow=True)
        yield site, whole, write


def deployed(*pools, **settings):
    site = Site(**settings)
    site.deploy(*(pools or [pool()]))
    site.world.settle()
    return site
