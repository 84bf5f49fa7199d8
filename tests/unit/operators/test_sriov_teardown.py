"""SR-IOV's share of a site's teardown."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.plan import Change
from lab.sim.kinds import CONFIG_MAP, NAMESPACE, POD
from lab.sim.olm import CSV
from lab.sim.sriov import ATTACHMENT, POLICY
from support.operator_world import Guest

BOTH = {"n3": {"attachments": [{"namespace": "upf"}]}, "n6": {"attachments": [{"namespace": "dn"}]}}
OF_A_WORKLOAD = {"cnf.tuning/managed": "true", "cnf.tuning/workload": "upf", "cnf.tuning/workload-namespace": "upf"}


def deployed():
    guest = Guest(1, ("n3", "n6"))
    before = guest.inventory()
    guest.sriov(networks=BOTH)
    return guest, before


def site_with(*left):
    return {"networks": {name: BOTH[name] for name in left}, "pools": {"cnf": (1, left)}, "purge": True}


def deletion(item):
    metadata = item["metadata"]
    return Change(f"{item['kind']} {metadata['namespace']}/{metadata['name']}", item, None, lambda: None)


@pytest.mark.parametrize("still_attached", [True, False])
@pytest.mark.parametrize("left", [("n3",), ()])
def test_networks_that_left_the_site_go_too_and_then_the_operator(left, still_attached):
    guest, before = deployed()
    if not still_attached:
        guest.mark_nodes({f"network.cnf.tuning/{name}": None for name in BOTH if name not in left})
    preview, run = (guest.sriov("absent", check=check, **site_with(*left)) for check in (True, False))
    assert (preview.changes, preview.warnings, run.warnings) == (run.changes, "", "")
    assert guest.inventory() == before


def test_a_teardown_that_is_killed_at_any_write_forgets_nothing_that_left_the_site():
    writes = len(deployed()[0].sriov("absent", **site_with()).writes)
    for count in range(1, writes):
        guest, before = deployed()
        guest.sriov("absent", kill_after=count, **site_with())
        guest.sriov("absent", **site_with())
        assert guest.inventory() == before


def test_a_network_that_left_the_site_stays_for_a_pool_of_somebody_else():
    guest, _before = deployed()
    guest.add_pool("theirs", 1, ("n6",))
    run = guest.sriov("absent", **site_with())
    assert "cnf-n6: is kept for the pool theirs" in run.warnings
    assert (guest.names(POLICY), guest.names(ATTACHMENT), len(guest.names(CSV))) == (["cnf-n6"], ["n6"], 1)


def test_a_cluster_without_the_operator_is_left_at_once_with_no_word():
    guest = Guest(1, ())
    run = guest.sriov("absent", purge=True)
    assert (run.changes, run.warnings, run.seconds, guest.said) == ([], "", 0, [])
    assert (run.result["ready"], run.result["kept_for"]) == (True, [])


def test_the_preview_counts_what_the_workloads_take_along_as_gone():
    guest, _before = deployed()
    resource = {"k8s.v1.cni.cncf.io/resourceName": "openshift.io/n3"}
    going = [
        guest.add(CONFIG_MAP, "settings", "upf", labels=OF_A_WORKLOAD),
        guest.add(ATTACHMENT, "second", "upf", labels=OF_A_WORKLOAD, annotations=resource),
    ]
    pod = guest.add(POD, "upf-0", "upf", labels=OF_A_WORKLOAD, spec={"containers": []})
    held = guest.sriov("absent", check=True, **site_with("n3", "n6")).warnings
    assert "Namespace upf: is kept" in held
    assert "is kept for NetworkAttachmentDefinition upf/second" in held
    preview = guest.sriov("absent", check=True, earlier=map(deletion, going), **site_with("n3", "n6"))
    for kind, item in zip((CONFIG_MAP, ATTACHMENT, POD), (*going, pod)):
        guest.api.remove(kind, item)
    run = guest.sriov("absent", **site_with("n3", "n6"))
    assert (preview.changes, preview.warnings, run.warnings) == (run.changes, "", "")


def test_a_project_is_left_to_the_stage_of_the_projects():
    guest, _before = deployed()
    guest.api.patch(NAMESPACE, "upf", None, {"metadata": {"labels": {"cnf.tuning/tier": "cnf"}}})
    guest.add(CONFIG_MAP, "notes", "upf")
    assert guest.sriov("absent", **site_with("n3", "n6")).warnings == ""
    assert ("upf" in guest.names(NAMESPACE), guest.names(ATTACHMENT)) == (True, [])
