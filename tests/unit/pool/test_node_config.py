"""A pool's node config on both platforms, judged by what the simulated nodes make of the delivered objects."""

import copy
import os
import random
from unittest import mock

import pytest
import yaml
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure, ValidationError
from lab.sim import kinds
from support.node_configs import ALL, CHRONY, FROM_DOCS, PAGES, by_hand, machine_config, stored, tuned
from support.pools import FLAVOR, Site, finished_after_kills, pool
from support.standalone import StandaloneSite, existing

MANY = bool(os.environ.get("CNF_ALL_EDITS"))
PLATFORMS = [(Site, "4.20"), (StandaloneSite, "4.22"), *([(Site, "4.22"), (StandaloneSite, "4.20")] if MANY else [])]
SOMAXCONN = "net.core.somaxconn"


@pytest.fixture(params=PLATFORMS, ids=lambda pair: f"{pair[0].__name__}-{pair[1]}")
def new_site(request):
    def make(*pools, seed=None):
        site = request.param[0](seed, release=request.param[1])
        if pools:
            site.deploy(*pools)
            site.world.settle()
        return site

    return make


def nodes(site, name="a"):
    return [node for node in site.world.cluster.nodes.values() if node.pool == name]


def boots(site):
    return {(node.name, node.boots) for node in nodes(site)}


def run(site, entry, **how):
    """Its impact, and how many boots there were until everything had settled. Nothing may be left to do at its end."""
    seen = boots(site)
    before = len(seen)
    with watching(site, lambda: seen.update(boots(site))):
        (impact,) = site.deploy(entry, **how)["impacts"]
    at_end = boots(site), facts(site)
    assert [line for line in site.warnings if "Look at the operators" in line] == []
    site.world.settle()
    assert (boots(site), facts(site)) == at_end
    return impact, len(seen) - before


def watching(site, look):
    """Calls `look` after every pass of the controllers."""
    return mock.patch.object(site.world, "sleep", lambda seconds: site.world.run_until(look, seconds))


def facts(site):
    """Of each node, all that the tests' node configs set."""
    return [
        {
            "somaxconn": node.kernel.sysctls[SOMAXCONN],
            "max_map_count": node.kernel.sysctls["vm.max_map_count"],
            "modules": sorted(node.kernel.modules & {"sctp", "ip_gre"}),
            "allowed": node.kubelet_config.get("allowedUnsafeSysctls"),
            "kdump": node.kernel.crash_loaded,
            "pids": [text.split()[-1] for path, text in node.settings.files.items() if "ctrcfg-pids" in path],
            "chrony": node.settings.files.get("/etc/chrony.conf"),
            "pinned": node.kubelet_config.get("cpuManagerPolicy") == "static",
            "isolated": any(word.startswith("isolcpus=") for word in node.settings.kernel_args),
            "pages": "hugepages=50" in node.settings.kernel_args,
        }
        for node in nodes(site)
    ]


def with_all(tuned_too):
    return {
        "somaxconn": "8192",
        "max_map_count": "1048576",
        "modules": ["ip_gre", "sctp"],
        "allowed": ["net.ipv6.conf.all.accept_ra"],
        "kdump": True,
        "pids": ["4096"],
        "chrony": "pool ntp.example.com\n",
        "pinned": tuned_too,
        "isolated": tuned_too,
        "pages": False,
    }


@pytest.mark.parametrize("profile", [(), None], ids=["profile", "no profile"])
def test_a_new_pool_gets_everything_for_at_most_one_more_boot_and_its_teardown_leaves_nothing(new_site, profile):
    site, entry = new_site(), pool(profile=profile, node_config=ALL)
    site.world.settle()
    before = site.state()
    _impact, booted = run(site, entry)
    assert facts(site) == [with_all(profile is not None)] * 2
    assert booted == (2 if profile is None else 3)
    again = site.deploy(entry, check=True)
    assert (again["changes"], again["ready"]) == ([], True)
    assert {node.tuning.profile for node in nodes(site)} == {again["pools"][0]["node_config"]["tuned_profile"]}
    site.teardown(entry)
    site.world.settle()
    assert site.state() == before


@pytest.mark.parametrize("profile", [(), None], ids=["profile", "no profile"])
def test_sysctls_come_change_and_go_live_and_the_run_waits_for_the_nodes(new_site, profile):
    site = new_site(pool(profile=profile))
    state, plain = site.state(), facts(site)
    for value in (8192, 1024, None):
        entry = pool(profile=profile, node_config=value and {"sysctls": {SOMAXCONN: value}})
        assert site.deploy(entry, check=True)["impacts"][0]["summary"] == "a: applies live: node_config.sysctls"
        assert run(site, entry)[1] == 0
        assert facts(site) == [{**one, "somaxconn": str(value or one["somaxconn"])} for one in plain]
    assert site.state() == state


@pytest.mark.parametrize("key", [key for key in ALL if key != "sysctls"] if MANY else ["allowed_unsafe_sysctls"])
@pytest.mark.parametrize("profile", [(), None], ids=["profile", "no profile"])
def test_any_other_key_is_announced_needs_allow_disruption_rolls_once_and_can_be_taken_out(new_site, profile, key):
    site = new_site(pool(profile=profile, replicas=1))
    state, plain = site.state(), facts(site)
    for config in ({key: ALL[key]}, None):
        entry = pool(profile=profile, replicas=1, node_config=config)
        with pytest.raises(ValidationError, match=f"(replaces|reboots) 1 node because of node_config.{key}"):
            site.deploy(entry)
        assert site.writes == []
        assert run(site, entry, allow=True)[1] == 1
        assert (facts(site) == plain) == (config is None)
    assert site.state() == state


def test_a_profile_and_all_node_config_change_in_one_rollout_and_back(new_site):
    site = new_site(pool())
    state, plain = site.state(), facts(site)
    impact, booted = run(site, pool(profile={"reserved_count": 4}, node_config=ALL), allow=True)
    assert (booted, impact["rounds"], impact["live"]) == (2, 1, ["node_config.sysctls"])
    assert (facts(site), site.world.shortfall("a")) == ([with_all(True)] * 2, None)
    assert run(site, pool(), allow=True)[1] == 2
    assert (facts(site), site.state()) == (plain, state)


def test_a_new_flavor_joins_that_rollout_on_a_hosted_cluster():
    site = Site()
    site.deploy(pool())
    entry = pool(profile={"reserved_count": 4}, node_config=ALL, flavor={**FLAVOR, "name": "nfv-2"})
    assert run(site, entry, allow=True)[1] == 2
    assert facts(site) == [with_all(True)] * 2


@pytest.mark.parametrize("surge", [1, 0] if MANY else [1])
@pytest.mark.parametrize("seed", range(6) if MANY else [None])
def test_a_new_flavor_joins_that_rollout_on_a_standalone_cluster_but_for_one_reboot(seed, surge):
    site = StandaloneSite(seed, release=("4.20", "4.22")[(seed or 0) % 2])
    site.deploy(pool(replicas=3))
    site.world.settle()
    draw = site.world.engine.draw
    site.world.engine.draw = lambda step, default: draw(step, default) + 30 * step.endswith("reboot")
    entry = pool(
        profile={"reserved_count": 4},
        node_config=ALL,
        flavor={**FLAVOR, "name": "nfv-2"},
        replicas=3,
        rollout={"max_surge": surge},
    )
    assert run(site, entry, allow=True)[1] == 3 + 1
    assert (facts(site), site.node_pool()["spec"]["paused"]) == ([with_all(True)] * 3, False)


def test_a_profile_comes_and_goes_beside_a_patch_in_one_rollout_each(new_site):
    config = {"sysctls": {SOMAXCONN: 8192}}
    site = new_site(pool(profile=None, node_config=config))
    for profile in ((), None):
        assert run(site, pool(profile=profile, node_config=config), allow=True)[1] == 2
        assert [(one["somaxconn"], one["isolated"]) for one in facts(site)] == [("8192", profile is not None)] * 2
    # HyperShift hashes the empty MachineConfig that the operator keeps for as long as there is a patch.
    impact, booted = run(site, pool(profile=None), allow=True)
    assert (impact["effect"], booted) == (("live", 0) if isinstance(site, StandaloneSite) else ("replace", 2))


def test_kernel_arguments_in_a_tuned_are_known_to_roll(new_site):
    site, entry = new_site(), pool(profile=None, node_config={"manifests": [{"definition": PAGES}]})
    assert run(site, entry)[1] == 3
    assert [one["pages"] for one in facts(site)] == [True, True]
    impact, booted = run(site, pool(profile=None, node_config={"kernel_modules": ["sctp"]}), allow=True)
    assert (booted, "node_config.manifests (Tuned)" in impact["causes"]) == (2, True)
    assert [(one["pages"], one["modules"]) for one in facts(site)] == [(False, ["sctp"])] * 2


def test_a_sysctl_that_the_kernel_lacks_fails_the_run_and_its_removal_repairs_the_pool(new_site):
    site = new_site(pool(profile=None, replicas=1))
    with pytest.raises(Failure, match=r"TunedError.*allow_degraded_tuned"):
        site.deploy(pool(profile=None, replicas=1, node_config={"sysctls": {"net.core.somaxcon": 1}}))
    assert site.took < 200
    run(site, pool(profile=None, replicas=1, node_config={"sysctls": {SOMAXCONN: 1}}))
    assert facts(site)[0]["somaxconn"] == "1"


def test_a_sysctl_of_a_module_comes_with_that_module(new_site):
    site = new_site(pool())
    run(site, pool(node_config={"kernel_modules": ["sctp"], "sysctls": {"net.sctp.auth_enable": 1}}), allow=True)
    assert [node.kernel.sysctls["net.sctp.auth_enable"] for node in nodes(site)] == ["1", "1"]


def test_objects_made_by_hand_that_mean_the_same_are_adopted_as_they_are(new_site):
    site = new_site(pool(replicas=1))
    by_hand(site, *FROM_DOCS)
    before, theirs = facts(site), stored(site)
    config = {key: ALL[key] for key in ("kdump", "container_runtime", "manifests")}
    config.update(sysctls={SOMAXCONN: 8192}, kernel_modules=["sctp"])
    for adopt in (False, True):
        impact, booted = run(site, pool(replicas=1, node_config=config, adopt=adopt))
        assert (impact["effect"], booted, stored(site)) == ("none", 0, theirs)
    (plan,) = site.deploy(pool(replicas=1, node_config=config))["pools"]
    assert (plan["node_config"]["tuned_profile"], site.writes) == ("by-hand", [])
    edited = {**config, "sysctls": {SOMAXCONN: 2048}, "kernel_modules": ["ip_gre"]}
    assert run(site, pool(replicas=1, node_config=edited), allow=True)[1] == 1
    assert facts(site) == [{**before[0], "somaxconn": "2048", "modules": ["ip_gre"]}]


def test_other_peoples_objects_stay_and_none_of_their_settings_is_lost(new_site):
    site = new_site(pool(replicas=1))
    by_hand(site, *FROM_DOCS)
    before, theirs = facts(site), stored(site)
    for config, adopt, reason in (
        ({"sysctls": {"vm.swappiness": 1}}, True, f"lacks {SOMAXCONN} of the Tuned by-hand.*only one Tuned patch"),
        ({"sysctls": {SOMAXCONN: 1}}, False, "differs from the Tuned by-hand.*adopt: true"),
        ({"container_runtime": {"logLevel": "debug"}}, True, "lacks pidsLimit of the ContainerRuntimeConfig"),
    ):
        with pytest.raises(ValidationError, match=reason):
            site.deploy(pool(replicas=1, node_config=config, adopt=adopt), allow=True)
        assert site.writes == []
    site.deploy(pool(replicas=1, node_config={"kernel_modules": ["sctp", "ip_gre"]}), allow=True)
    assert facts(site)[0]["modules"] == ["ip_gre", "sctp"]
    site.deploy(pool(replicas=1), allow=True)
    site.world.settle()
    assert (facts(site), stored(site)) == (before, theirs)


def test_keep_stands_for_the_stored_object(new_site):
    site = new_site(pool(profile=None, replicas=0, node_config={"manifests": [{"definition": CHRONY}]}))
    ((_kind, name),) = stored(site)
    assert site.deploy(pool(profile=None, replicas=0, node_config={"manifests": [{"keep": name}]}))["changes"] == []
    with pytest.raises(ValidationError, match="is not an object that this pool has"):
        site.deploy(pool(profile=None, replicas=0, node_config={"manifests": [{"keep": "other"}]}))


def test_two_pools_share_a_manifest_and_keep_their_own_sysctls(new_site):
    def entry(name, value):
        config = {
            "sysctls": {SOMAXCONN: value},
            "manifests": ALL["manifests"],
            "container_runtime": {"pidsLimit": value},
        }
        return pool(name, None, replicas=1, node_config=config)

    site = new_site(entry("a", 100), entry("b", 200))
    site.teardown(entry("a", 100))
    site.world.settle()
    (node,) = nodes(site, "b")
    assert (node.kernel.sysctls[SOMAXCONN], "/etc/chrony.conf" in node.settings.files) == ("200", True)
    assert site.deploy(entry("b", 200))["changes"] == []


def test_the_manifests_for_gitops_give_the_same_nodes(new_site):
    site = new_site()
    site.write_at_once(pool(replicas=1, node_config=ALL))
    site.world.settle()
    assert facts(site) == [with_all(True)]
    impact, booted = run(site, pool(replicas=1, node_config=ALL, adopt=True))
    assert (impact["effect"], booted) == ("none", 0)


@pytest.mark.parametrize("first", [None, {}, ALL] if MANY else [{}], ids=lambda first: str(first and len(first)))
def test_a_run_that_is_killed_after_any_write_is_finished_by_the_next(new_site, first):
    def prepared():
        return new_site() if first is None else new_site(pool(replicas=1, node_config=first))

    config = {"sysctls": {SOMAXCONN: 1}, "kernel_modules": ["ip_gre"]} if first else ALL
    wanted = pool(replicas=1, node_config=config)
    for site, whole, write in finished_after_kills(prepared, "deploy", wanted, 1 if MANY else 4):
        assert (facts(site), site.state()) == (facts(whole), whole.state()), write


@pytest.mark.parametrize("seed", range(10 if MANY else 1))
def test_edits_do_what_their_preview_says_and_end_where_a_new_pool_would(new_site, seed):
    choose = random.Random(seed)
    other = {
        "sysctls": {SOMAXCONN: 77},
        "kernel_modules": ["sctp"],
        "container_runtime": {"pidsLimit": 999},
        "manifests": [{"definition": machine_config("99-chrony", {"/etc/chrony.conf": "server a\n"})}],
    }
    profile = choose.choice([(), None])

    def any_entry():
        config = {key: choose.choice([ALL, other]).get(key) for key in ALL if choose.random() < 0.6}
        return pool(
            profile=None if profile is None else {"reserved_count": choose.choice([2, 2, 4])}, node_config=config
        )

    site = new_site(any_entry(), seed=seed)
    for entry in [any_entry() for _ in range(4 if MANY else 2)]:
        (preview,) = site.deploy(entry, check=True)["impacts"]
        assert run(site, entry, allow=True) == (preview, preview["nodes"] * preview["rounds"]), entry
    assert facts(site) == facts(new_site(entry))


def test_a_config_map_that_was_deleted_is_put_back_or_taken_off_the_pool():
    site, entry = Site(), pool(profile=None, replicas=1, node_config={"sysctls": {SOMAXCONN: 8192}})
    site.deploy(entry)
    for wanted, value in ((entry, "8192"), (pool(profile=None, replicas=1), "4096")):
        site.world.management.delete(kinds.CONFIG_MAP, "a-node-tuned", "clusters")
        site.deploy(wanted)
        site.world.settle()
        assert facts(site)[0]["somaxconn"] == value
    assert "tuningConfig" not in site.node_pool()["spec"]


def test_a_patch_that_is_overwritten_during_the_wait_ends_it():
    site = Site()
    site.deploy(pool(profile=None, replicas=1))
    site.meanwhile(0, lambda: site.edit_tuning(yaml.safe_dump(tuned("[main]\n")), "a-node-tuned"))
    with pytest.raises(Failure, match=r"overwritten.*a-node-tuned"):
        site.deploy(pool(profile=None, replicas=1, node_config={"sysctls": {SOMAXCONN: 8192}}))


def test_nodes_that_exist_reboot_once_into_their_node_config_and_once_out_of_it():
    site = StandaloneSite()
    site.world.settle()
    before, workers = site.state(), [node["metadata"]["name"] for node in site.nodes("worker")][:2]
    config = {key: value for key, value in ALL.items() if key != "allowed_unsafe_sysctls"}
    entry = existing(workers, profile=None, node_config=config)
    counts = {name: site.world.cluster.nodes[name].boots for name in workers}
    assert site.deploy(entry, allow=True)["impacts"][0]["effect"] == "reboot"
    assert facts(site) == [{**with_all(False), "allowed": None}] * 2
    assert site.teardown(entry, allow=True)["impacts"][0]["effect"] == "reboot"
    site.world.settle()
    assert site.state() == before
    assert {name: site.world.cluster.nodes[name].boots - 2 for name in workers} == counts


def test_the_teardown_of_an_adopted_standalone_pool_takes_away_what_we_added():
    site, entry = StandaloneSite(), pool(profile=None, replicas=1)
    site.write_at_once(entry)
    site.world.settle()
    plain, adopted = facts(site), {**entry, "adopt": True, "node_config": ALL}
    site.deploy(adopted, allow=True)
    site.teardown(adopted, allow=True)
    assert (facts(site), stored(site), site.node_pool()["spec"]["paused"]) == (plain, {}, False)


def test_a_profile_takes_over_the_allowed_sysctls_in_one_rollout(new_site):
    config = {"allowed_unsafe_sysctls": ALL["allowed_unsafe_sysctls"]}
    site = new_site(pool(profile=None, node_config=config))
    assert run(site, pool(node_config=config), allow=True)[1] == 2
    assert [(one["allowed"], one["pinned"]) for one in facts(site)] == [(ALL["allowed_unsafe_sysctls"], True)] * 2


def test_the_only_node_of_a_new_standalone_pool_has_its_sysctls_again_after_its_reboot():
    site = StandaloneSite(release="4.22")
    run(site, pool(replicas=1, node_config=ALL))
    assert facts(site) == [with_all(True)]


def test_a_pool_without_node_config_asks_for_nothing_that_it_needs():
    site = StandaloneSite()
    site.deploy(pool(replicas=1))
    assert [target for _method, target in site.requests if "containerruntimeconfigs" in target] == []
    assert [line for line in site.state() if "node-config" in line or "patch-edit" in line] == []


@pytest.mark.parametrize(
    ("rollout", "stored_as"),
    [({"max_surge": 0}, (0, 1)), ({"max_surge": 2}, (2, 0)), ({"max_unavailable": 1}, (1, 1))],
)
def test_a_hosted_pools_rollout_starts_none_and_bounds_the_next(rollout, stored_as):
    site = Site()
    site.deploy(pool(profile=None))
    impact, booted = run(site, pool(profile=None, rollout=rollout))
    assert (impact["summary"], booted) == ("a: applies live: rollout", 0)
    management = copy.deepcopy(site.node_pool()["spec"]["management"])
    assert management["replace"]["rollingUpdate"] == dict(zip(("maxSurge", "maxUnavailable"), stored_as))
    sizes = set()
    with watching(site, lambda: sizes.add(len(site.world.cloud.servers))):
        site.deploy(pool(profile=None, node_config={"kdump": True}), allow=True)
    assert (max(sizes), site.node_pool()["spec"]["management"]) == (2 + stored_as[0], management)


def test_a_rollout_never_ends_the_strategy_on_delete():
    site = Site()
    site.deploy(pool(profile=None, replicas=0))
    site.patch_pool({"spec": {"management": {"replace": {"strategy": "OnDelete", "rollingUpdate": None}}}})
    with pytest.raises(ValidationError, match="would end the pool's strategy OnDelete"):
        site.deploy(pool(profile=None, replicas=0, rollout={"max_surge": 0}))
