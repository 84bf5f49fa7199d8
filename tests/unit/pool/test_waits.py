import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Failure
from lab.sim.kinds import HOSTED_CLUSTER, NODE_POOL, TUNED_PROFILE
from lab.sim.knobs import FOREVER
from support.pools import FLAVOR, Site, deployed, pool

MORE_RESERVED = {"reserved_count": 4}
NO_SMT = {"reserved_count": 1, "disable_smt": True}


@pytest.mark.parametrize("denied", [False, True])
@pytest.mark.parametrize("release", ["4.20", "4.22"])
def test_a_new_pool_of_n_nodes_takes_n_plus_one_boots(release, denied):
    site = Site(release=release, deny_control_plane=denied)
    site.deploy(pool(replicas=4))
    assert site.world.tuned("a", live=True)
    assert site.world.boots("a") == 5


def test_the_first_node_waits_for_a_slow_operator():
    site = Site()
    site.world.knobs.set(delays={"nto.machine_config": 100})
    site.deploy(pool(replicas=4))
    assert site.world.boots("a") == 5


def test_pools_roll_out_side_by_side():
    times = []
    for names in ("a", "abc"):
        site = Site()
        site.world.knobs.set(delays={"machine.join": 300})
        site.deploy(*map(pool, names))
        assert all(map(site.world.tuned, names))
        times.append(site.took)
    assert times[1] < times[0] * 1.1


def test_conditions_of_an_old_generation_do_not_count():
    site = deployed()
    site.world.knobs.set(delays={"hypershift.notice": 200})
    site.deploy(pool(flavor={**FLAVOR, "name": "other"}), allow=True)
    assert site.world.tuned("a")
    assert any("has not reported" in line and "for generation" in line for line in site.said)


@pytest.mark.parametrize("denied", [False, True])
@pytest.mark.parametrize("step", ["hypershift.notice", "nto.machine_config", "nto.kernel_args"])
@pytest.mark.parametrize("release", ["4.20", "4.22"])
def test_an_edit_of_the_config_map_alone_is_followed_to_its_last_rollout(release, step, denied):
    site = deployed(release=release, deny_control_plane=denied)
    generation = site.node_pool()["metadata"]["generation"]
    site.world.knobs.set(delays={step: 900})
    site.deploy(pool(profile=MORE_RESERVED), allow=True)
    assert site.world.tuned("a", live=True)
    assert site.node_pool()["metadata"]["generation"] == generation
    assert site.warnings == []


def test_one_edit_can_bring_several_rollouts():
    site = deployed()
    before = site.world.rollouts("a")
    site.world.knobs.set(delays={"nto.kernel_args": 300})
    site.deploy(pool(profile=MORE_RESERVED), allow=True)
    assert site.world.rollouts("a") - before == 2
    assert site.world.tuned("a")


@pytest.mark.parametrize("step", ["nto.guest_tuned", "nto.profile", "tuned.apply"])
def test_a_live_edit_is_waited_for_and_replaces_nothing(step):
    site = deployed()
    boots = site.world.boots("a")
    site.world.knobs.set(delays={step: 100})
    edited = {"profile": {"user_level_networking": True}}
    site.deploy(pool(**edited), timeout=200)
    assert site.world.tuned("a", live=True)
    assert (site.world.boots("a"), site.warnings) == (boots, [])
    profiles = site.world.guest.list(TUNED_PROFILE)
    assert all(each["status"]["observedGeneration"] < each["metadata"]["generation"] for each in profiles)
    assert site.deploy(pool(**edited), timeout=0)["changes"] == []
    site.world.knobs.clear()
    site.deploy(pool(**edited, replicas=3), timeout=200)
    assert site.world.tuned("a", live=True)


@pytest.mark.parametrize("kind", ["Replace", "InPlace"])
@pytest.mark.parametrize(
    ("release", "profile"),
    [("4.20", NO_SMT), ("4.22", NO_SMT), ("4.22", {"offlined_count": 2})],
)
def test_a_new_pool_with_cpus_switched_off_is_followed_to_its_last_rollout(release, profile, kind):
    site = Site(release=release)
    site.world.knobs.set(delays={"nto.resync": 600, "nto.kernel_args": 20})
    site.deploy(pool(profile=profile, replicas=3, upgrade_type=kind))
    assert (site.world.shortfall("a"), site.warnings) == (None, [])
    assert site.world.boots("a") + site.world.reboots("a") == 5


@pytest.mark.parametrize("release", ["4.20", "4.22"])
def test_reserved_cpus_are_recognised_as_rendered_in_any_spelling(release):
    site, spelt = Site(release=release), {"reserved_count": None, "reserved": "1,0", "isolated": "2-7"}
    site.deploy(pool(profile=spelt), timeout=60)
    site.edit_tuning(site.config_map()["data"]["tuning"].replace("0-1", "1,0"))
    site.world.settle()
    edited = pool(profile={**spelt, "additional_kernel_args": ["audit=0"]}, image="new")
    site.deploy(edited, allow=True, timeout=60)
    assert "1,0" in site.config_map()["data"]["tuning"]
    assert site.world.tuned("a")


def test_an_empty_pool_is_done_when_it_is_accepted_and_scales_through_one_node():
    site = deployed(pool(replicas=0))
    assert site.world.boots("a") == 0
    site.deploy(pool(replicas=3))
    assert (site.world.tuned("a"), site.world.boots("a")) == (True, 4)
    site.deploy(pool(replicas=0))
    assert site.nodes() == []


def test_a_pool_moves_between_replicas_and_autoscaling():
    site = deployed(pool(replicas=None, autoscaling={"min": 3, "max": 5}))
    assert (len(site.nodes()), site.world.boots("a")) == (3, 4)
    site.deploy(pool(replicas=1))
    assert (len(site.nodes()), "autoScaling" in site.node_pool()["spec"]) == (1, False)
    site.deploy(pool(replicas=None, autoscaling={"min": 2, "max": 2}))
    assert (len(site.nodes()), "replicas" in site.node_pool()["spec"]) == (2, False)


def test_an_unchanged_pool_beside_a_changed_one_is_untouched():
    site = deployed(pool("a"), pool("b"))
    before = site.node_pool("b"), site.config_map("b-tuning"), site.world.boots("b")
    site.deploy(pool("a", MORE_RESERVED), pool("b"), allow=True)
    assert (site.node_pool("b"), site.config_map("b-tuning"), site.world.boots("b")) == before
    assert [name for name in "ab" if any(f" {name}: " in line for line in site.said)] == ["a"]


def test_a_degraded_node_of_another_pool_does_not_stop_this_one():
    site = deployed(pool("a"), pool("b"))
    site.world.knobs.set(degraded_profile={"b": "sysctl failed"}, delays={"nto.kernel_args": 60})
    site.deploy(pool("a", MORE_RESERVED), allow=True)
    assert site.world.tuned("a")


@pytest.mark.parametrize(
    ("knobs", "kind", "words"),
    [
        ({"inplace_failure": {"a": "disk full"}}, "InPlace", "InplaceUpgradeFailed.*disk full"),
        ({"degraded_profile": {"a": "sysctl failed"}}, "Replace", "TunedProfileDegraded.*sysctl failed"),
        ({"no_valid_host": ["a"]}, "Replace", "No valid host"),
        ({"invalid_payload": {"a": "bad unit"}}, "Replace", "InvalidConfig.*bad unit"),
        (
            {"huge_pages_short": {"a": {"node": 0, "count": 2}}},
            "Replace",
            "node a-.*hugepages.1G.node0: wanted 4, found 2",
        ),
    ],
)
def test_a_failure_that_needs_a_person_ends_the_wait_early_and_costs_one_node(knobs, kind, words):
    site = Site()
    site.world.knobs.set(**knobs)
    with pytest.raises(Failure, match=f"The pool a cannot go on: .*{words}"):
        site.deploy(pool(replicas=5, upgrade_type=kind))
    assert site.took < 240
    assert site.node_pool()["spec"]["replicas"] <= 1


def test_a_node_with_another_topology_than_planned_stops_the_pool_at_one_node():
    site = Site()
    site.world.cloud.add_flavor("nfv", extra_specs={"hw:cpu_policy": "dedicated"})
    with pytest.raises(Failure, match=r"topology\.cores: wanted \(0-1\)"):
        site.deploy(pool(replicas=5))
    assert site.node_pool()["spec"]["replicas"] == 1


def test_invalid_tuning_ends_the_wait_with_upstreams_reason():
    site = deployed()
    site.patch_pool({"spec": {"tuningConfig": [{"name": "a-tuning"}, {"name": "gone"}]}})
    with pytest.raises(Failure, match=r"ValidTuningConfig is False \(ValidationFailed: .*gone"):
        site.deploy(pool())
    assert site.took < 30


def test_a_failure_that_the_write_mends_is_given_time_to_clear():
    site = deployed()
    broken = site.config_map()["data"]["tuning"].replace("2-7", "1-7")
    site.edit_tuning(broken)
    site.world.sleep(60)
    site.world.knobs.set(delays={"hypershift.notice": 60})
    site.deploy(pool(), allow=True)
    assert site.world.tuned("a")
    assert any("ValidTuningConfig is False" in line for line in site.said)


@pytest.mark.parametrize("kind", [NODE_POOL, HOSTED_CLUSTER])
def test_a_pause_is_refused_before_any_write_to_any_pool(kind):
    site = deployed()
    site.world.management.patch(
        kind, "a" if kind is NODE_POOL else "demo", "clusters", {"spec": {"pausedUntil": "true"}}
    )
    with pytest.raises(Failure, match="is paused"):
        site.deploy(pool(), pool("b"))
    assert site.writes == []


def test_a_pause_ends_a_wait():
    site = deployed()
    site.meanwhile(0, lambda: site.patch_pool({"spec": {"pausedUntil": "true"}}))
    with pytest.raises(Failure, match="cannot go on: ReconciliationPaused"):
        site.deploy(pool(replicas=3))
    assert site.took < 30


@pytest.mark.parametrize("broken", ["${CPU_ISOLATED}", "7-2"])
def test_a_stored_profile_that_cannot_be_parsed_is_corrected(broken):
    site = deployed()
    site.edit_tuning(site.config_map()["data"]["tuning"].replace("2-7", broken))
    site.world.sleep(60)
    site.deploy(pool(), allow=True)
    assert site.world.tuned("a")


@pytest.mark.parametrize(
    ("knobs", "words"),
    [
        ({"delays": {"nto.kernel_args": FOREVER}}, "node a-.*: kernel_args: lacks .*isolcpus=managed_irq,2-7"),
        ({"not_ready": ["a"]}, "node a-.* is not Ready"),
        ({"unreachable": ["a"]}, "node a-.*no route to host"),
    ],
)
def test_a_time_out_says_what_was_missing_on_which_node(knobs, words):
    site = Site()
    site.world.knobs.set(**knobs)
    with pytest.raises(Failure, match=f"Timed out after 300 s.*{words}"):
        site.deploy(pool(), timeout=300)
    assert len(site.said) >= 5


@pytest.mark.parametrize("slow", ["machine.join", "nto.kernel_args", "hypershift.notice", "hypershift.labels"])
def test_a_wait_sends_at_most_one_request_a_second(slow):
    site = Site()
    site.world.knobs.set(delays={slow: 300})
    site.deploy(pool())
    assert len(site.requests) / site.took <= 1
