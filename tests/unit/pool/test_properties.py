"""Seeded properties of a deploy, judged by the simulators' insides."""

import random

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import ValidationError
from lab.sim.kinds import CONFIG_MAP, NODE, NODE_POOL, RUNTIME_CLASS
from support.needs import ALL_EDITS, sample
from support.pools import FLAVOR, Site, pool

FLAVORS = [FLAVOR, {**FLAVOR, "name": "other"}, {**FLAVOR, "name": "large", "vcpus": 12}]
POOL_CHOICES = {
    "replicas": [0, 1, 2, 3],
    "flavor": FLAVORS,
    "image": ["one", "two"],
    "availability_zone": ["az1", "az2"],
    "networks": [[], ["n3"]],
    "labels": [{}, {"x": "1"}, {"x": "2", "y": "1"}],
    "taints": [[], [{"key": "k"}]],
    "node_drain_timeout": ["1m", "60s", "5m"],
}
PROFILE_CHOICES = {
    "reserved_count": [2, 4],
    "offlined_count": [None, 2],
    "hugepages": [[{"size": "1G", "count": count, "node": 0}] for count in (2, 4)],
    "additional_kernel_args": [[], ["audit=0", "quiet"], ["quiet", "audit=0"]],
    "kubelet_config": [{}, {"maxPods": 99}],
    "topology_policy": [None, "best-effort", "restricted"],
    "user_level_networking": [None, True],
    "globally_disable_irq_load_balancing": [None, True],
}


def random_site(dice):
    site = Site(deny_control_plane=dice.random() < 0.3, release=dice.choice(["4.20", "4.22"]))
    site.world.cloud.add_flavor("large", 12, extra_specs={"hw:cpu_policy": "dedicated", "hw:cpu_threads": "2"})
    return site


def edited(dice, entry):
    entry = {**entry, "profile": dict(entry["profile"] or pool()["profile"])}
    for key in dice.sample([*POOL_CHOICES, *PROFILE_CHOICES], dice.randint(1, 4)):
        holder, choices = (entry, POOL_CHOICES) if key in POOL_CHOICES else (entry["profile"], PROFILE_CHOICES)
        holder[key] = dice.choice(choices[key])
    return {**entry, "profile": None} if dice.random() < 0.1 else entry


def boots_of(site):
    return {node.boot_id for node in site.world.cluster.nodes.values() if node.pool == "a"}


@pytest.mark.parametrize("seed", sample(range(30), 3))
def test_the_nodes_that_the_preview_counts_are_the_nodes_that_are_replaced(seed):
    dice = random.Random(seed)
    site, entry = random_site(dice), pool(upgrade_type=dice.choice(["Replace", "Replace", "InPlace"]))
    # A node takes longer to start than the operators take to render, as on any real cloud.
    site.world.knobs.set(delays={"machine.join": 5, "inplace.start": 3})
    site.deploy(entry)
    for _edit in range(3):
        wanted = edited(dice, entry)
        site.world.settle()
        before, ran = boots_of(site), set()
        try:
            (preview,) = site.deploy(wanted, check=True)["impacts"]
            run_once = site.world.engine.run_once
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(site.world.engine, "run_once", lambda: (ran.update(boots_of(site)), run_once())[1])  # noqa: B023
                (done,) = site.deploy(wanted, allow=True)["impacts"]
                site.world.settle()
        except ValidationError:
            assert site.writes == []
            continue
        entry, after = wanted, boots_of(site)
        assert done == preview
        assert (preview["nodes_before"], preview["nodes_after"]) == (len(before), len(after))
        replaced = preview["nodes"] if preview["effect"] in ("replace", "reboot") else 0
        assert len(before & after) == min(len(before), len(after)) - replaced, preview
        if replaced and len(before) <= len(after):
            # Up to 4.21 the configs come before the arguments, and the first new machine may catch only those.
            in_between = len(ran - before - after)
            assert in_between - replaced * (preview["rounds"] - 1) in (0, 1), preview


def patch_pool(patch):
    return lambda site: site.patch_pool(patch)


def patch_machine(**changes):
    return patch_pool({"spec": {"platform": {"openstack": changes}}})


def patch_config_map(patch):
    return lambda site: site.world.management.patch(CONFIG_MAP, "a-tuning", "clusters", patch)


def replace_in_profile(old, new):
    return lambda site: site.edit_tuning(site.config_map()["data"]["tuning"].replace(old, new))


def patch_node(patch):
    return lambda site: site.world.guest.patch(NODE, site.nodes()[0]["metadata"]["name"], None, patch)


BY_HAND = {
    "delete the NodePool": lambda site: site.world.management.delete(NODE_POOL, "a", "clusters"),
    "delete the ConfigMap": lambda site: site.world.management.delete(CONFIG_MAP, "a-tuning", "clusters"),
    "delete the RuntimeClass": lambda site: site.world.guest.delete(RUNTIME_CLASS, "performance-a"),
    "scale up": patch_pool({"spec": {"replicas": 3}}),
    "scale to zero": patch_pool({"spec": {"replicas": 0}}),
    "autoscale": patch_pool({"spec": {"replicas": None, "autoScaling": {"min": 1, "max": 3}}}),
    "pause": patch_pool({"spec": {"pausedUntil": "true"}}),
    "change the flavor": patch_machine(flavor="other"),
    "change the image": patch_machine(imageName="theirs"),
    "drop the ports": patch_machine(additionalPorts=None),
    "unlist the ConfigMap": patch_pool({"spec": {"tuningConfig": None}}),
    "drop the labels": patch_pool({"spec": {"nodeLabels": None}}),
    "change the taints": patch_pool({"spec": {"taints": [{"key": "k", "value": "2", "effect": "NoSchedule"}]}}),
    "drop the pool's annotation": patch_pool({"metadata": {"annotations": {"cnf.tuning/pool": None}}}),
    "drop the pool's label": patch_pool({"metadata": {"labels": None}}),
    "drop the ConfigMap's label": patch_config_map({"metadata": {"labels": None}}),
    "empty the ConfigMap": patch_config_map({"data": None}),
    "garble the ConfigMap": patch_config_map({"data": {"tuning": "{"}}),
    "change the pages": replace_in_profile("count: 4", "count: 2"),
    "overlap the CPUs": replace_in_profile("2-7", "1-7"),
    "unlabel a node": patch_node({"metadata": {"labels": {"x": None}}}),
    "untaint a node": patch_node({"spec": {"taints": None}}),
}
_REFUSED = {
    "delete the NodePool",
    "pause",
    "drop the pool's annotation",
    "drop the ConfigMap's label",
    "drop the ports",
}


# Each edit has two seeds, with and without time for the controllers. The sample has one of them, in turns.
@pytest.mark.parametrize("seed", [seed for seed in range(2 * len(BY_HAND)) if ALL_EDITS or seed % 4 in (0, 3)])
def test_after_an_edit_by_hand_one_deploy_restores_the_site_or_refuses_before_its_first_write(seed):
    dice, name = random.Random(seed), list(BY_HAND)[seed // 2]
    entry = pool(image="one", networks=["n3"], labels={"x": "1"}, taints=[{"key": "k"}])
    site = random_site(dice)
    site.deploy({**entry, "upgrade_type": dice.choice(["Replace", "Replace", "InPlace"])})
    entry["upgrade_type"] = site.node_pool()["spec"]["management"]["upgradeType"]
    site.world.settle()
    state = site.state()
    BY_HAND[name](site)
    site.world.sleep(600 * (seed % 2))
    before = boots_of(site)
    try:
        (impact,) = site.deploy(entry, allow=True, timeout=1000)["impacts"]
    except ValidationError:
        assert (site.writes, name in _REFUSED) == ([], True)
        return
    assert site.world.shortfall("a") is None
    site.world.settle()
    assert site.state() == state
    if impact["effect"] not in ("replace", "reboot"):
        assert len(before & boots_of(site)) >= min(len(before), impact["nodes_before"], 2)
