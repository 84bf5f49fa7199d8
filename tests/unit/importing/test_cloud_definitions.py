"""A definition lets a deploy write to a flavor or a network, so an import gives one only if it says what is there."""

from types import SimpleNamespace

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._openstack import ownership
from ansible_collections.cnf.tuning.plugins.module_utils._platform.ownership import PoolAnnotation
from ansible_collections.cnf.tuning.plugins.module_utils._site.importing.flavors import import_flavors
from ansible_collections.cnf.tuning.plugins.module_utils._site.importing.found import FoundPool, LeftOut, Port
from ansible_collections.cnf.tuning.plugins.module_utils._site.importing.networks import import_networks
from ansible_collections.cnf.tuning.plugins.module_utils._site.importing.sriov import Devices
from support.clouds import FLAVOR, NETWORK, SPECS
from support.pools import N3

HOLDER = ownership.holder_of("tenant", "clusters/demo")
OUR_TAG = {ownership.user(HOLDER): "true"}
ON_SRIOV = {"aggregate_instance_extra_specs:sriov": "true"}
# Neutron's defaults for a subnet that is made without a gateway.
SUBNET = {"cidr": NETWORK["cidr"], "ip_version": 4, "gateway_ip": None, "enable_dhcp": False}
SUBNET["allocation_pools"] = [{"start": "198.51.100.1", "end": "198.51.100.254"}]


def cloud(stored, listed=(), has_admin=True):
    """It has one flavor or network. `listed` are the aggregates, or the subnets."""
    admin = SimpleNamespace(get=lambda *_: stored, find=lambda *_: list(listed))
    return SimpleNamespace(
        flavors=lambda: [stored],
        networks=lambda: [stored],
        project=SimpleNamespace(project_id="tenant"),
        admin=admin if has_admin else None,
        has_admin=has_admin,
        admin_variable="admin_cloud",
    )


def reasons(left):
    return "\n".join(one["reason"] for one in left)


def flavor_of(specs, aggregates=(), has_admin=True, ours=None, named=FLAVOR["name"], **fields):
    stored = {**{key: FLAVOR[key] for key in ("name", "vcpus", "ram", "disk")}, "extra_specs": specs, **fields}
    pool, left = FoundPool({"name": "a", "flavor": named}, ours, [], {}), LeftOut()
    import_flavors(cloud(stored, aggregates, has_admin), HOLDER, [pool], left)
    return pool.entry["flavor"], reasons(left)


def aggregate(name, value="true"):
    return {"name": name, "hosts": ["nfv-1"], "metadata": {"sriov": value}}


def test_a_flavor_comes_back_as_its_definition_without_our_tags():
    assert flavor_of({**SPECS, **OUR_TAG}, ours=PoolAnnotation()) == (FLAVOR, "")
    assert flavor_of(SPECS, swap=512) == (FLAVOR, "a site has no key for swap")


@pytest.mark.parametrize(
    ("specs", "how", "words"),
    [
        (SPECS, {"ours": PoolAnnotation()}, ""),
        ({}, {}, "a definition would set hw:cpu_policy and hw:mem_page_size"),
        (SPECS, {"disk": 0}, "a deploy would refuse it"),
        ({**SPECS, **OUR_TAG, ownership.added("aggregate", "x"): "true"}, {"has_admin": False}, "without admin_cloud"),
        ({**SPECS, **OUR_TAG}, {"named": "other"}, "no pool uses it"),
    ],
)
def test_a_flavor_that_no_definition_fits_is_only_named(specs, how, words):
    flavor, said = flavor_of(specs, **how)
    assert flavor == how.get("named", FLAVOR["name"]) and words in said and bool(said) == bool(words)


def test_an_aggregate_is_defined_only_if_it_is_clear_which():
    specs = {**SPECS, **ON_SRIOV}
    # Nova's filter splits an aggregate's value at commas.
    assert flavor_of(specs, [aggregate("x", "false"), aggregate("y", "maybe, true")])[0]["aggregate"] == aggregate("y")
    assert flavor_of(specs, [aggregate("x"), aggregate("y")])[0] == {**FLAVOR, "extra_specs": ON_SRIOV}
    tagged = {**specs, **OUR_TAG, ownership.added("aggregate", "y"): "true"}
    assert flavor_of(tagged, [aggregate("x"), aggregate("y")])[0]["aggregate"] == aggregate("y")


def network_of(subnets=(SUBNET,), has_admin=True, ours=None, **fields):
    """On a direct port without port security, of a pool that has no nodes."""
    stored = {"id": N3, "name": "t3", "project_id": "tenant", "shared": False, "mtu": 1500}
    stored.update({"provider:physical_network": "sriov0", "provider:segmentation_id": 703, **fields})
    policy = {"metadata": {"name": "t3"}, "spec": {"resourceName": "t3", "deviceType": "vfio-pci"}}
    policy["spec"]["nicSelector"] = {"netFilter": f"openstack/NetworkID:{N3}"}
    pool, left = FoundPool({"name": "a"}, ours, [], {}, [Port(N3, "direct", True)]), LeftOut()
    devices = Devices(SimpleNamespace(client=SimpleNamespace(find=lambda *_: [], get=lambda *_: None)), left)
    devices.policy_for = lambda *_: policy
    (network,) = import_networks(cloud(stored, subnets, has_admin), HOLDER, [pool], devices, left)
    assert pool.entry["networks"] == ["t3"]
    return network, reasons(left)


def test_a_network_comes_back_with_one_subnet_for_each_ip_version():
    assert network_of() == (NETWORK, "")
    second = {**SUBNET, "cidr": "203.0.113.0/24"}
    ipv6 = {**SUBNET, "cidr": "2001:db8::/64", "ip_version": 6, "gateway_ip": "2001:db8::1"}
    ipv6["allocation_pools"] = [{"start": "2001:db8::2", "end": "2001:db8::ffff:ffff:ffff:ffff"}]
    assert network_of([ipv6, second, SUBNET], mtu=9000) == (
        {**NETWORK, "mtu": 9000, "ipv6": {"cidr": "2001:db8::/64", "gateway": "2001:db8::1"}},
        "a site has one subnet for each IP version",
    )


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"ours": PoolAnnotation()}, ""),
        ({"has_admin": False}, "cannot be seen without admin_cloud"),
        ({"provider:physical_network": None}, "only a flat or VLAN network"),
        ({"subnets": []}, "with one segment and a subnet"),
        ({"project_id": "other"}, "would share it with the cluster's project"),
    ],
)
def test_a_network_that_no_definition_fits_is_only_named(how, words):
    network, said = network_of(**how)
    assert network == {"name": "t3"} and words in said and bool(said) == bool(words)


def test_unfiltered_ports_on_a_filtered_network_stay_unfiltered():
    network, said = network_of(port_security_enabled=True)
    assert network == {"name": "t3", "port_security": False} and "these differ" in said
