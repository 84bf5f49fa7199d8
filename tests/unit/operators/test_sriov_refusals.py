"""What cannot work is refused by a rehearsal, which runs before the pools change."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.plan import Change
from lab.sim.kinds import NODE
from lab.sim.sriov import CONFIG, POLICY
from support.operator_world import HOME, IDS, Guest

SWAPPED = {"n3": {"resource_name": "n6"}, "n6": {"resource_name": "n3"}}
TAINT = [{"key": "cnf", "effect": "NoSchedule"}]
TOLERANT = {"tolerations": [{"key": "cnf", "operator": "Exists"}]}
WITHOUT_WEBHOOKS = {**TOLERANT, "enable_webhook": False, "enable_injector": False}
REHEARSAL = {"check": True, "fails": True, "allow_disruption": True}


def change(target, before, after):
    return Change(target, before, after, lambda: None)


def new_pool(replicas=1, **spec):
    return change("NodePool clusters/new", None, {"spec": {"replicas": replicas, **spec}})


def retainting(guest, before, after):
    return [
        change(f"Node {name}", {"spec": {"taints": before}}, {"spec": {"taints": after}}) for name in guest.names(NODE)
    ]


def test_a_resource_name_that_a_policy_of_a_dropped_network_holds_is_refused_until_that_is_gone():
    guest = Guest(1, ("n3", "n6"))
    guest.sriov()
    moved = {"networks": {"n6": {"resource_name": "n3"}}, "pools": {"cnf": (1, ("n6",))}}
    for how in (REHEARSAL, {"fails": True, "allow_disruption": True}):
        run = guest.sriov(**moved, **how)
        assert "cnf_networks[0].resource_name = 'n3': is still offered by our policy cnf-n3" in run.error
        assert run.writes == []
    guest.api.delete(POLICY, "cnf-n3", HOME)
    guest.sriov(**moved, allow_disruption=True)
    assert (guest.allocatable("n3"), guest.allocatable("n6")) == (["1"], ["0"])


def test_a_network_with_a_new_name_and_the_resource_of_another_does_not_take_that_policy():
    guest = Guest(1, ("n3", "n6"))
    guest.sriov()
    networks = {"core": {"id": IDS["n6"], "resource_name": "n3"}}
    run = guest.sriov(networks=networks, pools={"cnf": (1, ("core",))}, **REHEARSAL)
    assert "is still offered by our policy cnf-n3" in run.error


def test_a_new_network_takes_over_the_policy_of_its_resource_with_allow_disruption_and_a_warning():
    guest = Guest(1)
    guest.sriov()
    run = guest.sriov(networks={"n6": {"resource_name": "n3"}}, pools={"cnf": (1, ("n6",))}, check=True)
    assert run.changes == [f"update SriovNetworkNodePolicy {HOME}/cnf-n3"]
    assert "drains 1 node" in run.result["disruptions"][0]
    assert "offers all its spare NICs as openshift.io/n3" in run.warnings


def test_two_networks_swap_their_resource_names_only_on_nodes_that_have_both():
    guest = Guest(1, ("n3", "n6"))
    guest.sriov()
    result = guest.sriov(networks=SWAPPED, allow_disruption=True).result
    assert [guest.api.get(POLICY, it["policy"], HOME)["spec"]["resourceName"] for it in result["networks"]] == [
        "n6",
        "n3",
    ]
    assert (guest.allocatable("n3"), guest.allocatable("n6")) == (["1"], ["1"])

    guest = Guest(1, ("n3",))
    guest.add_pool("edge", 1, ("n6",))
    guest.sriov()
    error = guest.sriov(networks=SWAPPED, **REHEARSAL).error
    assert "is still offered by our policy cnf-n6" in error
    assert "in a run of its own" in error


@pytest.mark.parametrize("settings", [None, TOLERANT])
def test_workers_that_are_all_tainted_are_refused_unless_the_webhooks_are_off(settings):
    guest = Guest(1)
    guest.mark_nodes(taints=TAINT)
    run = guest.sriov(settings=settings, fails=True)
    assert "every node is tainted (cnf:NoSchedule)" in run.error
    assert run.writes == []
    assert guest.sriov(settings=WITHOUT_WEBHOOKS).warnings == ""
    assert guest.allocatable() == ["1"]


def test_the_operator_and_the_injector_need_a_node_too():
    guest = Guest(1)
    guest.mark_nodes(taints=TAINT)
    run = guest.sriov(settings={**WITHOUT_WEBHOOKS, "tolerations": None}, fails=True)
    assert ("cnf_sriov.tolerations" in run.error, run.writes) == (True, [])
    assert "cnf_sriov.enable_injector" in guest.sriov(settings={**TOLERANT, "enable_webhook": False}).warnings


def test_a_rehearsal_judges_the_taints_that_the_pools_will_have():
    guest = Guest(1)
    assert "is tainted" in guest.sriov(earlier=retainting(guest, [], TAINT), **REHEARSAL).error
    guest.mark_nodes(taints=TAINT)
    for earlier in (retainting(guest, TAINT, []), [new_pool()]):
        assert guest.sriov(check=True, earlier=earlier).warnings == ""
    for earlier in ([new_pool(taints=TAINT)], [new_pool(replicas=0)]):
        assert "is tainted" in guest.sriov(earlier=earlier, **REHEARSAL).error
    assert (
        "is tainted" in Guest(0).sriov(pools={"new": (1, ("n3",))}, earlier=[new_pool(taints=TAINT)], **REHEARSAL).error
    )


def test_a_webhook_that_ran_before_the_taint_is_used_with_a_warning():
    guest = Guest(1)
    guest.sriov()
    guest.mark_nodes(taints=TAINT)
    run = guest.sriov(networks={"n3": {"device_type": "netdevice"}})
    assert len(run.writes) == 1
    assert "every node is tainted" in run.warnings


def test_a_webhook_that_lost_its_last_node_cannot_be_turned_off_and_the_message_knows_that():
    guest = Guest(1)
    guest.sriov(settings=TOLERANT)
    guest.mark_nodes(taints=[{"key": "cnf", "effect": "NoExecute"}])
    run = guest.sriov(settings=WITHOUT_WEBHOOKS, fails=True)
    assert ("also refuses the edit that would turn it off" in run.error, run.writes) == (True, [])
    assert guest.sriov(settings=TOLERANT).result["ready"]


def test_a_config_that_keeps_the_daemon_off_a_pool_is_refused_unless_the_pool_gets_that_label():
    guest = Guest(1)
    guest.sriov()
    guest.api.patch(CONFIG, "default", HOME, {"spec": {"configDaemonNodeSelector": {"role": "upf"}}})
    assert "runs the daemon only on nodes with role=upf" in guest.sriov(**REHEARSAL).error
    labelled = change(
        f"Node {guest.names(NODE)[0]}", {"metadata": {"labels": {}}}, {"metadata": {"labels": {"role": "upf"}}}
    )
    assert guest.sriov(check=True, earlier=[labelled]).changes == []
