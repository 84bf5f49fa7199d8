import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.networks import check_networks

N3 = {"name": "n3", "physical_network": "sriov0", "vlan": 103, "cidr": "198.51.100.0/24"}


def pools(*ranges):
    return {"allocation_pools": [{"start": f"198.51.100.{a}", "end": f"198.51.100.{b}"} for a, b in ranges]}


def checked(*networks):
    problems = Problems()
    return check_networks(list(networks), "cnf_networks", problems), problems


@pytest.mark.parametrize(
    ("given", "vnic_type", "device_type", "rdma"),
    [
        ({}, "direct", "vfio-pci", False),
        ({"nic": "mellanox"}, "direct", "netdevice", True),
        ({"kind": "dpdk"}, "normal", "vfio-pci", False),
        ({"device_type": "netdevice"}, "direct", "netdevice", False),
    ],
)
def test_the_device_follows_from_the_kind_and_the_nic(given, vnic_type, device_type, rdma):
    (network,), problems = checked({**N3, **given})
    assert (network.vnic_type, network.device_type, network.rdma) == (vnic_type, device_type, rdma)
    assert not problems.errors


def test_a_data_plane_subnet_has_no_gateway_and_no_dhcp():
    (network,), _problems = checked(N3)
    assert (network.gateway, network.dhcp, network.port_security) == (None, False, False)


def test_a_resource_name_has_no_hyphen():
    (network,), _problems = checked({"name": "Edge net-1"})
    assert (network.resource, network.defined) == ("openshift.io/Edge_net_1", False)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"vlna": 3}, "cnf_networks[0].vlna: is not a known key. Write 'vlan'"),
        ({"vlan": 5000}, "must be 1 to 4094"),
        ({"vlan": "a"}, "must be a whole number"),
        ({"kind": "SRIOV"}, "Write 'sriov'"),
        ({"cidr": "198.51.100.7/24"}, "has host bits set"),
        ({"cidr": None}, "cidr: is required"),
        ({"gateway": "203.0.113.1"}, "is outside 198.51.100.0/24"),
        ({"gateway": "198.51.100.0"}, "is the subnet's own or its broadcast address"),
        ({"gateway": "198.51.100.255"}, "is the subnet's own or its broadcast address"),
        ({"cidr": "198.51.100.0/31", "dhcp": True}, "Neutron serves no DHCP on"),
        ({"cidr": "2001:db8::/127", "dhcp": True}, "Neutron serves no DHCP on"),
        ({"cidr": "224.0.0.0/24", "dhcp": True}, "Neutron serves no DHCP on"),
        ({"cidr": "0.0.0.0/0"}, "is no subnet that Neutron takes"),
        ({"cidr": "::/64"}, "is no subnet that Neutron takes"),
        ({"cidr": "2001:db8::/64", "mtu": 1200}, "must be at least 1280 for IPv6"),
        ({"ipv6": {"cidr": "2001:db8::/64"}, "mtu": 1200}, "must be at least 1280 for IPv6"),
        ({"ipv6": {"cidr": "203.0.113.0/24"}}, "must be IPv6, and cidr IPv4"),
        ({"ipv6": {"cidr": "2001:db8::/64"}, "cidr": None}, "For IPv6 alone"),
        ({"ipv6": {"cidr": "2001:db8::/64", "gateway": "198.51.100.1"}}, "ipv6.gateway = '198.51.100.1': is outside"),
        ({"ipv6": {"cidr": "2001:db8::/64", **pools((1, 2))}}, "is outside 2001:db8::/64"),
        ({"ipv6": "2001:db8::/64"}, "Its keys are cidr"),
        (pools(), "is empty"),
        (pools((9, 3)), "ends before it starts"),
        (pools((1, 255)), "its broadcast address"),
        (pools((1, 256)), "is not an IP address"),
        (pools((20, 30), (1, 20)), "is in two pools"),
        ({**pools((1, 9)), "gateway": "198.51.100.1"}, "holds the gateway"),
        ({"physical_network": None}, "physical_network: is required to define"),
        ({"rdma": True}, "cannot be combined with vfio-pci"),
        ({"nic": "mellanox", "device_type": "vfio-pci"}, "Use netdevice"),
        ({"nic": "virtio"}, "does not fit the kind"),
        ({"resource_name": "n-3"}, "letters, digits and inner '_'"),
        ({"name": False}, "Put it in quotes"),
        ({"attachments": [{"namespace": "Bad NS"}]}, "is not a valid Kubernetes name"),
    ],
)
def test_a_fault_is_named(change, words):
    _networks, problems = checked({**N3, **change})
    assert words in "\n".join(map(str, problems.errors))


@pytest.mark.parametrize(
    "change",
    [
        {"cidr": "198.51.100.0/31"},
        {"cidr": "198.51.100.0/30", "dhcp": True},
        {"cidr": "2001:db8::/64", "gateway": "2001:db8::", "mtu": 1280},
    ],
)
def test_what_neutron_just_takes_passes(change):
    assert checked({**N3, **change})[1].errors == []


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (N3, "is given 2 times"),
        ({**N3, "name": "n6"}, "the same segment of 'sriov0'"),
        ({"name": "N3"}, "is used by 2 networks"),
    ],
)
def test_networks_must_not_clash(other, words):
    _networks, problems = checked(N3, other)
    assert words in "\n".join(map(str, problems.errors))


def test_one_network_cannot_have_two_names():
    uuid = "0b9c1f6e-3d0a-4c57-9a41-6f2d8e7b5c10"
    _networks, problems = checked({"name": "a", "id": uuid}, {"name": "b", "id": uuid.upper()})
    assert [error.subject for error in problems.errors] == ["cnf_networks[].id"]


@pytest.mark.parametrize(
    ("ipam", "words"),
    [
        ({"range": "198.51.100.128/25", "range_start": "198.51.100.130", "routes": [{"dst": "0.0.0.0/0"}]}, None),
        ({"range": "198.51.100.10-198.51.100.20/24"}, None),
        ({"ipRanges": [{"range": "2001:db8::/64"}]}, None),
        ({"range": "198.51.0.0/16"}, "ipam.range = '198.51.0.0/16': is outside 198.51.100.0/24"),
        ({"ranges": [[{"subnet": "192.0.2.0/24"}]]}, "ipam.ranges[0][0].subnet = '192.0.2.0/24': is outside"),
        ({"addresses": [{"address": "198.51.100/24"}]}, "is not an address or a range"),
    ],
)
def test_an_attachments_addresses_are_compared_with_the_cidr(ipam, words):
    network = {"name": "n3", "physical_network": "sriov0", "cidr": "198.51.100.0/24"}
    check_networks([{**network, "attachments": [{"namespace": "a", "ipam": ipam}]}], "networks", found := Problems())
    assert [words in str(warning) for warning in found.warnings] == [True] * bool(words)


@pytest.mark.parametrize(
    ("ipam", "words"),
    [
        ({"range": "198.51.100.0/24"}, "has 198.51.100.10, which is in cnf_networks[0].allocation_pools"),
        ({"range": "198.51.100.0/24", "range_start": "198.51.100.50"}, None),
        ({"range": "198.51.100.0/24", "exclude": ["198.51.100.0/27", "198.51.100.32/27"]}, None),
        ({"range": "198.51.100.0/24", "exclude": ["198.51.100.0/27"]}, "has 198.51.100.32"),
        ({"range": "198.51.100.49-198.51.100.60/24"}, "has 198.51.100.49"),
        ({"ranges": [[{"subnet": "198.51.100.0/24", "rangeEnd": "198.51.100.9"}]]}, None),
        ({"addresses": [{"address": "198.51.100.9/24"}]}, None),
        ({"addresses": [{"address": "198.51.100.11/24"}]}, "has 198.51.100.11"),
        ({"ipRanges": [{"range": "2001:db8::/80"}]}, None),
        ({"ipRanges": [{"range": "2001:db9::/64"}]}, "is outside 2001:db8::/64"),
    ],
)
def test_an_attachment_must_keep_out_of_the_allocation_pools(ipam, words):
    more = {"ipv6": {"cidr": "2001:db8::/64"}, "attachments": [{"namespace": "a", "ipam": ipam}]}
    _networks, found = checked({**N3, **pools((10, 49)), **more})
    assert [words in str(warning) for warning in found.warnings] == [True] * bool(words)
