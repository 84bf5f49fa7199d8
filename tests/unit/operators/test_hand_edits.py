"""After one of our objects is deleted or edited by hand, one run restores it, or refuses before its first write."""

import json

import pytest
from lab.sim.kinds import NAMESPACE
from lab.sim.olm import CATALOG_SOURCE, CSV, OPERATOR_GROUP, SUBSCRIPTION
from lab.sim.sriov import ATTACHMENT, CONFIG, PACKAGE, POLICY
from support.operator_world import HOME, IDS, NEW, OLD, Guest

SITE = {
    "settings": {"catalog_image": "index:1", "approval": "Manual"},
    "networks": {"n3": {"attachments": [{"namespace": "upf"}]}, "n6": {}},
}
OBJECTS = {
    "subscription": (SUBSCRIPTION, PACKAGE, HOME),
    "version": (CSV, NEW, HOME),
    "group": (OPERATOR_GROUP, PACKAGE, HOME),
    "catalog": (CATALOG_SOURCE, f"{PACKAGE}-catalog", HOME),
    "config": (CONFIG, "default", HOME),
    "policy": (POLICY, "cnf-n3", HOME),
    "attachment": (ATTACHMENT, "n3", "upf"),
    "namespace": (NAMESPACE, "upf", None),
}
RESTORED = [
    *((name, None) for name in OBJECTS),
    ("subscription", {"spec": {"channel": "beta"}}),
    ("subscription", {"spec": {"name": "another"}}),
    ("subscription", {"spec": {"source": "nowhere"}}),
    ("subscription", {"spec": {"installPlanApproval": "Automatic"}}),
    ("subscription", {"spec": {"config": None}}),
    ("group", {"spec": {"targetNamespaces": None}}),
    ("group", {"spec": {"targetNamespaces": ["default"]}}),
    ("catalog", {"spec": {"image": "missing"}}),
    ("config", {"spec": {"enableOperatorWebhook": False}}),
    ("config", {"spec": {"disableDrain": True, "logLevel": 0}}),
    ("config", {"spec": {"configurationMode": "systemd"}}),
    ("policy", {"spec": {"deviceType": "netdevice"}}),
    ("policy", {"spec": {"nodeSelector": {"network.cnf.tuning/n3": None, "kubernetes.io/os": "linux"}}}),
    ("attachment", {"spec": {"config": json.dumps({"type": "macvlan"})}}),
    ("attachment", {"spec": {"config": "not JSON"}}),
    ("attachment", {"metadata": {"annotations": None}}),
]
RESTORED_WITH_CONSENT = [
    ("policy", {"spec": {"resourceName": "other"}}),
    ("policy", {"spec": {"resourceName": "n6"}}),
    ("policy", {"spec": {"nicSelector": {"netFilter": f"openstack/NetworkID:{IDS['n6']}"}}}),
]
CASES = [*((*case, False) for case in RESTORED), *((*case, True) for case in RESTORED_WITH_CONSENT)]


def spoil(guest, name, patch):
    kind, *place = OBJECTS[name]
    if patch:
        guest.api.patch(kind, *place, patch)
    else:
        guest.api.delete(kind, *place)
    guest.world.sleep(120)


def state(guest):
    attachment = guest.api.get(*OBJECTS["attachment"])
    return guest.inventory(), attachment["metadata"]["annotations"], guest.allocatable("n3"), guest.allocatable("n6")


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)), ids=str)
def test_one_run_restores_the_site_or_refuses_before_it_writes(seed, case):
    name, patch, may_refuse = case
    guest = Guest(1, ("n3", "n6"), seed=seed, release=("4.20", "4.22")[seed % 2])
    empty = guest.inventory()
    guest.sriov(**SITE)
    deployed = state(guest)
    spoil(guest, name, patch)
    preview = guest.sriov(check=True, **SITE)
    assert (bool(preview.changes), preview.result["ready"]) == (True, False)
    if preview.result["disruptions"]:
        assert may_refuse
        assert guest.sriov(fails=True, **SITE).writes == []
    run = guest.sriov(allow_disruption=may_refuse, **SITE)
    assert [change.split("/")[0] for change in run.changes] == [change.split("/")[0] for change in preview.changes]
    guest.world.sleep(120)
    assert state(guest) == deployed
    again = guest.sriov(**SITE)
    assert (again.writes, again.warnings) == ([], "")
    guest.sriov("absent", **SITE)
    assert guest.inventory() == empty


@pytest.mark.parametrize("kill_after", [None, 1])
def test_a_deleted_subscription_comes_back_with_no_reinstall_and_no_upgrade(kill_after):
    guest = Guest(1)
    guest.operator(starting_csv=OLD)
    installed = guest.api.get(CSV, OLD, HOME)["metadata"]["uid"]
    spoil(guest, "subscription", None)
    if kill_after:
        guest.operator(approval="Manual", how={"kill_after": kill_after})
        guest.world.sleep(60)
    guest.operator(approval="Manual")
    guest.world.sleep(60)
    run = guest.operator(approval="Manual")
    assert (run.writes, run.warnings, run.result["upgrade"]) == ([], "", NEW)
    assert [csv["metadata"]["uid"] for csv in guest.api.list(CSV)] == [installed]


def test_an_operator_whose_subscription_was_deleted_is_still_ours_to_remove():
    guest = Guest(1)
    empty = guest.inventory()
    guest.operator()
    spoil(guest, "subscription", None)
    guest.operator("absent")
    assert guest.inventory() == empty


def test_a_teardown_is_refused_while_the_operator_is_down_for_want_of_its_subscription():
    guest = Guest(1)
    guest.sriov()
    spoil(guest, "subscription", None)
    run = guest.sriov("absent", fails=True)
    assert ("has lost its Subscription" in run.error, run.writes) == (True, [])


def test_a_group_that_was_widened_for_an_operator_that_needs_it_is_left():
    guest = Guest(1)
    guest.operator()
    modes = [{"type": "OwnNamespace", "supported": False}, {"type": "AllNamespaces", "supported": True}]
    guest.api.patch(CSV, NEW, HOME, {"spec": {"installModes": modes}})
    guest.api.patch(*OBJECTS["group"], {"spec": {"targetNamespaces": None}})
    assert guest.operator(how={"check": True}).changes == []
