"""Seeded random schedules of the simulated standalone cluster, on which our wait and `oc wait mcp` are both judged."""

import random

from support.pools import pool
from support.schedules import BEFORE, EDITS
from support.standalone import StandaloneSite, existing

COUNT = 220
_METAL = ["worker-0", "worker-1"]


def prepared(seed):
    """A site just before the seed's edit, the edited pool, and the edit's name."""
    dice, name = random.Random(seed), list(EDITS)[seed % len(EDITS)]
    edit = {**EDITS[name], "profile": {**BEFORE, **EDITS[name].get("profile", {})}}
    metal = dice.random() < 0.3 and not {"flavor", "replicas"} & edit.keys() and name != "new pool"
    site = StandaloneSite(seed, release=dice.choice(["4.20", "4.22"]), machine_api=not metal)
    entry = (lambda **changes: existing(_METAL, **changes)) if metal else pool
    if name != "new pool":
        (plan,) = site.deploy(entry(profile=BEFORE), allow=True)["pools"]
        assert site.world.tuned("a", live=False), site.world.shortfall("a")
        site.world.settle()
        if metal:  # for the manifests, which are made without reading the nodes
            rows = (f"{cpu['cpu']},{cpu['core']},{cpu['socket']},{cpu['node']}" for cpu in plan["topology"]["cpus"])
            edit["profile"]["topology"] = "\n".join(["# CPU,Core,Socket,Node", *rows])
    site.reboots_before = site.world.reboots("a")
    return site, entry(**edit), name


def _shortfall(site):
    # On OpenShift, TuneD runs before the kubelet at boot. The simulator's comes later, and a reboot leaves no trace of
    # that in the API, so only then it is not asked for.
    return site.world.shortfall("a", live=site.world.reboots("a") == site.reboots_before)


def our_outcome(seed):
    """What was still untuned when our wait returned, or None, and the reboots. A wait that hangs raises."""
    site, edited, _name = prepared(seed)
    site.deploy(edited, allow=True)
    shortfall = _shortfall(site)
    site.world.settle()
    return shortfall, site.world.reboots("a") - site.reboots_before


def oc_wait_outcome(seed):
    """Makes the same edit at once, and follows it with `oc wait mcp --for=condition=Updated` for 30 minutes."""
    site, edited, name = prepared(seed)
    site.write_at_once(edited)

    def updated():
        conditions = site.node_pool().get("status", {}).get("conditions", [])
        return any((each["type"], each["status"]) == ("Updated", "True") for each in conditions)

    if not site.world.run_until(updated, 1800):
        return name, "timed out"
    return name, "returned early" if _shortfall(site) else "right"


def reboots_of_a_new_pool(seed, ours):
    """Of 4 nodes. The usual way scales the pool up, and then applies the profile."""
    site = StandaloneSite(seed, release=("4.20", "4.22")[seed % 2])
    if ours:
        site.deploy(pool(replicas=4))
    else:
        site.write_at_once(pool(replicas=4, profile=None))
        site.world.settle()
        site.write_at_once(pool(replicas=4))
    site.world.settle()
    assert site.world.tuned("a"), site.world.shortfall("a")
    return site.world.reboots("a")
