"""The traps that the other tests rely on are really set."""

import pytest
from lab.sim.sriov import CONFIG, NODE_STATE, POLICY
from lab.sim.store import ApiError
from support.operator_world import HOME, IDS, Guest

SPEC = {
    "resourceName": "n3",
    "deviceType": "vfio-pci",
    "numVfs": 1,
    "nodeSelector": {"network.cnf.tuning/n3": "true"},
    "nicSelector": {"netFilter": f"openstack/NetworkID:{IDS['n3']}"},
}


@pytest.fixture
def guest():
    guest = Guest(1)
    guest.subscribe()
    guest.add(CONFIG, "default", spec={"enableOperatorWebhook": True})
    guest.world.sleep(10)
    return guest


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"resourceName": "n-3"}, "invalid characters"),
        ({"isRdma": True}, "conflicts with 'isRdma: true'"),
        ({"numVfs": 2}, "exceed the maximum"),
        ({"nodeSelector": {"no": "node"}}, "no matched node"),
        ({"nicSelector": {"vendor": "15b3"}}, "no supported NIC"),
    ],
)
def test_the_webhook_refuses_what_upstream_does(guest, change, said):
    with pytest.raises(ApiError, match=said):
        guest.add(POLICY, "by-hand", spec={**SPEC, **change})


def test_a_wrong_uuid_is_admitted_and_even_gives_an_allocatable_device(guest):
    guest.add(POLICY, "by-hand", spec={**SPEC, "nicSelector": {"netFilter": "openstack/NetworkID:wrong"}})
    guest.world.sleep(10)
    assert (guest.api.list(NODE_STATE, HOME)[0]["spec"], guest.allocatable()) == ({}, ["1"])


def test_succeeded_is_stale_after_a_write(guest):
    guest.add(POLICY, "by-hand", spec=SPEC)
    assert guest.world.run_until(lambda: guest.api.list(NODE_STATE, HOME)[0]["spec"])
    assert (guest.api.list(NODE_STATE, HOME)[0]["status"]["syncStatus"], guest.allocatable()) == ("Succeeded", [None])


def test_policies_of_one_resource_name_are_merged():
    guest = Guest(1, ("n3", "n6"))
    guest.sriov()
    guest.api.patch(POLICY, "cnf-n6", HOME, {"spec": {"resourceName": "n3"}})
    guest.world.sleep(10)
    assert guest.allocatable() == ["2"]


@pytest.mark.parametrize(("release", "driver"), [("4.21", "vfio-pci"), ("4.22", "iavf")])
def test_a_released_nic_gets_its_driver_back_only_from_4_22(release, driver):
    guest = Guest(1, release=release)
    guest.sriov()
    guest.api.delete(POLICY, "cnf-n3", HOME)
    guest.world.sleep(10)
    assert guest.api.list(NODE_STATE, HOME)[0]["status"]["interfaces"][1]["driver"] == driver
