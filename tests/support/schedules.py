"""Seeded random schedules of the simulated controllers, on which our wait and the guide's are both judged."""

import random

from support.pools import FLAVOR, Site, pool

COUNT = 220
EDITS = {
    "new pool": {},
    "reserved CPUs": {"profile": {"reserved_count": 4}},
    "page count": {"profile": {"hugepages": [{"size": "1G", "count": 2, "node": 0}]}},
    "kernel argument removed": {"profile": {"additional_kernel_args": []}},
    "kubelet setting removed": {"profile": {"kubelet_config": {}}},
    "policy and argument": {"profile": {"topology_policy": "restricted", "additional_kernel_args": ["audit=1"]}},
    "power management": {"profile": {"per_pod_power_management": True, "topology_policy": "restricted"}},
    "live only": {"profile": {"globally_disable_irq_load_balancing": True}},
    "flavor and profile": {"flavor": {**FLAVOR, "name": "nfv-2"}, "profile": {"reserved_count": 4}},
    "more nodes": {"replicas": 3},
    "no change": {},
}
BEFORE = {"additional_kernel_args": ["audit=0"], "kubelet_config": {"maxPods": 99}}


def prepared(seed):
    """A site just before the seed's edit, the edited pool, and the edit's name."""
    dice = random.Random(seed)
    name = list(EDITS)[seed % len(EDITS)]
    site = Site(seed, dice.random() < 0.3, release=dice.choice(["4.20", "4.22"]))
    kind = {"upgrade_type": "InPlace" if dice.random() < 0.25 and "flavor" not in name else "Replace"}
    size = {"replicas": None, "autoscaling": {"min": 2, "max": 4}} if dice.random() < 0.2 else {}
    if name != "new pool":
        site.deploy(pool(profile=BEFORE, **kind, **size))
        assert site.world.tuned("a"), site.world.shortfall("a")
        site.world.settle()
    site.reboots_before = site.world.reboots("a")
    edit = {**kind, **({} if name == "more nodes" else size), **EDITS[name]}
    return site, pool(**{**edit, "profile": {**BEFORE, **edit.get("profile", {})}}), name


def _shortfall(site, edited):
    # On OpenShift, TuneD runs before the kubelet at boot. The simulator's comes later, and a reboot in place leaves no
    # trace of that in the API, so only there it is not asked for.
    rebooted = edited["upgrade_type"] == "InPlace" and site.world.reboots("a") > site.reboots_before
    return site.world.shortfall("a", live=not rebooted)


def our_shortfall(seed):
    """What was still untuned when our wait returned, or None. A wait that hangs raises."""
    site, edited, _name = prepared(seed)
    site.deploy(edited, allow=True)
    return _shortfall(site, edited)


def guide_outcome(seed):
    """Makes the same edit at once, and follows it with the guide's three `oc wait` commands and their time limits."""
    site, edited, name = prepared(seed)
    site.write_at_once(edited)

    def holds(kind, status):
        live = site.node_pool()
        found = next((each for each in live.get("status", {}).get("conditions", []) if each["type"] == kind), {})
        # kubectl ignores a condition of an earlier generation.
        return found.get("status") == status and found["observedGeneration"] >= live["metadata"]["generation"]

    for kind, status, minutes in (
        ("UpdatingConfig", "True", 5),
        ("UpdatingConfig", "False", 30),
        ("AllNodesHealthy", "True", 5),
    ):
        if not site.world.run_until(lambda kind=kind, status=status: holds(kind, status), minutes * 60):
            return name, "timed out"
    return name, "returned early" if _shortfall(site, edited) else "right"
