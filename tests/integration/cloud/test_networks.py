"""nfv_network against the real Neutron."""

from urllib.parse import unquote

from support.clouds import LOGINS, NETWORK, networks
from support.running import succeed

MODULE = "nfv_network"
DPDK = {"name": "t6 & <ü>", "kind": "dpdk", "physical_network": "dpdk0", "mtu": 8000, "cidr": "2001:DB8::/64"}


def test_check_mode_predicts_every_write_and_the_project_gets_its_ports(cloud, quiet):
    both = {**LOGINS, "networks": [NETWORK, DPDK]}
    predicted = quiet(MODULE, both, check=True)
    assert not predicted["ready"]
    assert succeed(MODULE, both)["changes"] == predicted["changes"]
    assert quiet(MODULE, both, check=True)["ready"]
    assert quiet(MODULE, both)["networks"][0]["id"] == cloud.network().id
    # With DHCP and a gateway the VF would get a default route, and the device plugin would skip it.
    assert (cloud.subnet().gateway_ip, cloud.subnet().is_dhcp_enabled) == (None, False)
    flat = cloud.network(DPDK["name"])
    assert cloud.network().project_id == cloud.subnet().project_id == cloud.projects["tenant"]
    assert (cloud.network().provider_segmentation_id, flat.provider_network_type, flat.mtu) == (703, "flat", 8000)
    port = cloud.make_port()
    assert port.is_port_security_enabled is False
    cloud.admin.network.delete_port(port)
    succeed(MODULE, {**both, "state": "absent"})
    assert cloud.is_as_at_start()
    assert quiet(MODULE, {**both, "state": "absent"}, check=True)["ready"]


def test_an_unused_network_of_ours_changes_in_place_but_never_moves(cloud, refused):
    made = succeed(MODULE, networks())["networks"][0]
    for change in ({"vlan": 704}, {"vlan": None}, {"physical_network": "sriov1"}):
        assert "exists on VLAN 703 of sriov0" in refused(MODULE, networks(change))
    wanted = {"mtu": 1500, "port_security": True, "cidr": "203.0.113.0/24", "dhcp": True}
    succeed(MODULE, networks(wanted))
    assert "device plugin" in succeed(MODULE, networks({**wanted, "gateway": "203.0.113.9"}))["warnings"][0]
    network, subnet = cloud.network(), cloud.subnet()
    assert (network.id, network.mtu, network.is_port_security_enabled) == (made["id"], 1500, True)
    assert (subnet.cidr, subnet.gateway_ip) == ("203.0.113.0/24", "203.0.113.9")
    cloud.make_port()
    assert "ports would not follow" in refused(MODULE, networks({**wanted, "cidr": NETWORK["cidr"]}))
    succeed(MODULE, networks(wanted))
    assert cloud.subnet().gateway_ip is None


def test_a_foreign_network_keeps_its_policy_and_gets_back_to_what_it_was(cloud, refused):
    made = cloud.make_network(subnet=False)
    policy = cloud.share(made, "other")
    cloud.admin.network.set_tags(made, ["theirs"])
    before = cloud.state()
    assert "somebody else made it" in refused(MODULE, networks({"mtu": 1500}))
    succeed(MODULE, networks())
    assert (cloud.shared_with(), cloud.subnet().cidr) == ({"tenant", "other"}, NETWORK["cidr"])
    assert cloud.admin.network.get_rbac_policy(policy).target_project_id == cloud.projects["other"]
    succeed(MODULE, networks(state="absent"))
    assert cloud.state() == before


def test_a_shared_network_goes_with_its_last_user(cloud, refused):
    users = [{}, {"cluster": {"name": "second"}}, {"cloud": "other"}]
    for user in users:
        succeed(MODULE, networks(**user))
    assert "clusters/second" in refused(MODULE, networks({"mtu": 1500}))
    for user in users[:2]:
        succeed(MODULE, networks(**user, state="absent"))
        assert cloud.shared_with() == {"tenant", "other"}
    policy = cloud.share(cloud.network(), "tenant")
    assert "somebody added a policy" in succeed(MODULE, networks(cloud="other", state="absent"))["warnings"][0]
    cloud.admin.network.delete_rbac_policy(policy)
    succeed(MODULE, networks(cloud="other", state="absent"))
    assert cloud.is_as_at_start()


def test_networks_of_the_same_name_in_another_project_are_left_alone(lab, cloud, refused):
    theirs = lab.cloud("other").network.create_network(name="t3")
    ours = succeed(MODULE, networks())["networks"][0]["id"]
    assert ours != theirs.id
    lab.cloud("other").network.delete_network(theirs)
    second = succeed(MODULE, networks({"vlan": 704}, cloud="other"))["networks"][0]["id"]
    assert second != ours
    twin = cloud.tenant.network.create_network(name="t3")
    for arguments in (networks(), {**LOGINS, "networks": [{"name": "t3"}]}):
        message = refused(MODULE, arguments)
        assert ours in message and twin.id in message
    succeed(MODULE, {**LOGINS, "networks": [], "state": "absent", "purge": True})
    assert {each.id for each in cloud.admin.network.networks(name="t3")} == {second, twin.id}


def test_a_taken_vlan_or_an_unknown_physical_network_stops_the_whole_list(cloud, refused):
    cloud.make_network(subnet=False)
    entries = [DPDK, {**NETWORK, "name": "t4"}, {**NETWORK, "name": "t5", "physical_network": "sirov1"}]
    message = refused(MODULE, {**LOGINS, "networks": entries})
    assert "belongs to the network 't3'" in message and "Write 'sriov1'" in message


def test_without_an_administrator_or_a_definition_a_network_is_only_checked(cloud, refused, quiet):
    made = cloud.make_network(is_dhcp_enabled=True, gateway_ip="198.51.100.1")
    assert "Set admin_cloud" in refused(MODULE, networks(admin_cloud=None))
    assert "no administrator" in refused(MODULE, networks(admin_cloud="other"))
    cloud.share(made, "tenant")
    for admin in (None, "admin"):
        message = refused(MODULE, networks(admin_cloud=admin))
        assert "].gateway" in message and "].dhcp" in message
    agreeing = networks({"dhcp": True, "gateway": "198.51.100.1"}, admin_cloud=None)
    assert any("is unknown" in warning for warning in quiet(MODULE, agreeing)["warnings"])
    for entry in ({"name": "t3"}, {"name": "alias", "id": made.id}):
        result = quiet(MODULE, {**LOGINS, "networks": [entry]})
        assert result["networks"][0]["id"] == made.id and "device plugin skips" in result["warnings"][0]
    assert quiet(MODULE, networks(state="absent"))["ready"]


def test_tags_fit_wallaby_whatever_the_clusters_name(lab, cloud):
    arguments, mark = networks(cluster={"name": "x" * 40, "namespace": "hosted-clusters"}), lab.requests.mark()
    succeed(MODULE, arguments)
    succeed(MODULE, {**arguments, "state": "absent"})
    tags = [unquote(write.path.partition("/tags/")[2]) for write in lab.requests.writes_since(mark)]
    assert max(map(len, tags)) in range(50, 61)
    assert cloud.is_as_at_start()


def test_of_two_networks_that_first_runs_made_at_once_the_one_in_use_is_kept(cloud):
    ours = succeed(MODULE, networks())["networks"][0]["id"]
    settings = {"name": "t3", "description": cloud.network().description, "project_id": cloud.projects["tenant"]}
    cloud.admin.network.create_network(provider_network_type="flat", provider_physical_network="dpdk0", **settings)
    assert succeed(MODULE, networks())["networks"][0]["id"] == ours == cloud.network().id


def test_a_dual_stack_network_gives_ports_an_address_from_each_allocation_pool(cloud, quiet, refused):
    pools = [{"start": "198.51.100.10", "end": "198.51.100.19"}]
    ipv6 = {"cidr": "2001:DB8:3::/64", "allocation_pools": [{"start": "2001:db8:3::A", "end": "2001:db8:3::a"}]}
    succeed(MODULE, networks())
    early = cloud.make_port(fixed_ips=[{"ip_address": "198.51.100.200"}])
    dual = networks({"allocation_pools": pools, "ipv6": ipv6})
    predicted, result = quiet(MODULE, dual, check=True), succeed(MODULE, dual)
    assert result["changes"] == predicted["changes"] and "leave out 198.51.100.200" in result["warnings"][0]
    port = cloud.make_port()
    four, six = sorted(each["ip_address"] for each in port.fixed_ips)
    assert pools[0]["start"] <= four <= pools[0]["end"] and six == "2001:db8:3::a"
    halves = [{**pools[0], "start": "198.51.100.15"}, {**pools[0], "end": "198.51.100.14"}]
    quiet(MODULE, networks({"allocation_pools": halves, "ipv6": ipv6}))
    narrower = networks({"allocation_pools": halves[:1], "ipv6": {"cidr": "2001:db8:4::/64"}})
    assert "ports would not follow" in refused(MODULE, narrower)
    message = refused(MODULE, {**narrower, "admin_cloud": None})
    assert "has 198.51.100.10 to 198.51.100.19, not" in message and "].ipv6.cidr" in message
    assert "while ports hold 2001:db8:3::a" in quiet(MODULE, networks())["warnings"][0]
    cloud.admin.network.delete_port(port)
    succeed(MODULE, networks())
    assert cloud.subnet().allocation_pools == pools and cloud.tenant.network.get_port(early).fixed_ips


def test_only_a_network_that_is_ours_alone_is_renamed_and_it_keeps_its_id(cloud, quiet, refused):
    made, renamed = succeed(MODULE, networks())["networks"][0]["id"], networks({"name": "u3"})
    cloud.make_port()
    assert "keeps its cidr" in refused(MODULE, networks({"name": "u3", "cidr": "203.0.113.0/24"}))
    assert "belongs to the network 't3'" in refused(MODULE, {**renamed, "cluster": {"name": "second"}})
    assert "still has" in refused(MODULE, {**LOGINS, "networks": [*renamed["networks"], {"name": "t3"}]})
    predicted = quiet(MODULE, renamed, check=True)
    assert predicted["networks"][0]["id"] == made
    assert succeed(MODULE, renamed)["changes"] == predicted["changes"]
    assert quiet(MODULE, renamed)["networks"][0]["id"] == made
    assert [subnet.name for subnet in cloud.admin.network.subnets(network_id=made)] == ["u3"]
    succeed(MODULE, {**renamed, "cluster": {"name": "second"}})
    assert "this cluster alone" in refused(MODULE, networks())
