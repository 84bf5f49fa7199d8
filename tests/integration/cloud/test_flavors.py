"""nfv_flavor against the real Nova."""

from support.clouds import AGGREGATE, FLAVOR, LOGINS, SPECS, flavors, networks, unmarked
from support.running import succeed

MODULE = "nfv_flavor"
SELECTOR = "aggregate_instance_extra_specs:t-nfv"


def test_check_mode_predicts_every_write_also_for_a_shared_aggregate(cloud, quiet):
    both = {**LOGINS, "flavors": [{**FLAVOR, "name": name, "aggregate": AGGREGATE} for name in ("t.nfv", "t.two")]}
    predicted = quiet(MODULE, both, check=True)
    assert not predicted["ready"]
    assert predicted["changes"].count("create aggregate t-nfv") == 1
    assert set(succeed(MODULE, both)["changes"]) == set(predicted["changes"])
    assert (unmarked(cloud.flavor().extra_specs), cloud.access()) == ({**SPECS, SELECTOR: "true"}, {"tenant"})
    assert quiet(MODULE, both)["flavors"][0]["id"] == cloud.flavor().id

    assert "delete aggregate t-nfv" in quiet(MODULE, {**both, "state": "absent"}, check=True)["changes"]
    succeed(MODULE, flavors(state="absent"))
    assert (cloud.flavor(), cloud.aggregate().hosts) == (None, ["nfv-1"])
    succeed(MODULE, {**both, "state": "absent"})
    assert cloud.is_as_at_start()
    assert quiet(MODULE, {**both, "state": "absent"}, check=True)["ready"]


def test_a_server_boots_with_a_direct_port_and_holds_its_flavor_and_network(lab, cloud, refused, quiet):
    wanted = {"aggregate": AGGREGATE, "emulator_threads": "share"}
    succeed(MODULE, flavors(wanted))
    succeed("nfv_network", networks())
    mark, port = lab.requests.mark(), cloud.make_port()
    server = cloud.boot(port)
    assert (server.status, server.compute_host) == ("ACTIVE", "nfv-1")
    assert cloud.admin.network.get_port(port).binding_vif_type == "hw_veb"
    assert [each["binding:vnic_type"] for boot in lab.requests.boots_since(mark) for each in boot.ports] == ["direct"]

    for change in ({"page_size": "2MB"}, {"numa_nodes": 2}, {"emulator_threads": None}):
        message = refused(MODULE, flavors({**wanted, **change}))
        assert "t-server" in message and "new name" in message
    assert succeed(MODULE, flavors({**wanted, "extra_specs": {"trait:CUSTOM_NOISY": "forbidden"}}))["changed"]
    assert "ports would not follow" in refused("nfv_network", networks({"mtu": 1500}))

    leaving = ((MODULE, flavors(state="absent"), "t-server"), ("nfv_network", networks(state="absent"), "t-port"))
    for module, arguments, user in leaving:
        succeed(module, arguments)
        again = quiet(module, arguments)
        assert user in again["warnings"][0] and not again["ready"]
    assert (cloud.access(), cloud.shared_with(), cloud.aggregate().hosts) == ({"tenant"}, {"tenant"}, ["nfv-1"])
    cloud.delete(server)
    cloud.admin.network.delete_port(port)
    for module, arguments, _user in leaving:
        succeed(module, arguments)
    assert cloud.is_as_at_start()


def test_another_size_is_refused_and_the_flavor_stays(cloud, refused):
    made = cloud.make_flavor({**SPECS, "site:rack": "r7"})
    message = refused(MODULE, flavors({"vcpus": 12, "ram": 8192}))
    assert "vcpus = 12" in message and "ram = 8192" in message and "new name" in message
    assert (cloud.flavor().id, cloud.flavor().extra_specs["site:rack"]) == (made.id, "r7")


def test_a_foreign_flavor_and_aggregate_keep_all_that_they_had(cloud, refused, quiet):
    nova = cloud.admin.compute
    made = cloud.make_flavor({"hw:cpu_policy": "dedicated", "site:rack": "r7"}, description="by hand")
    nova.flavor_add_tenant_access(made, cloud.projects["other"])
    aggregate = nova.create_aggregate(name="t-nfv", availability_zone="edge")
    nova.add_host_to_aggregate(aggregate, "nfv-2")
    nova.set_aggregate_metadata(aggregate, {"ssd": "True"})
    before = cloud.state()
    assert "somebody else set" in refused(MODULE, flavors({"dedicated": False}))
    assert "has 'True'" in refused(MODULE, flavors({"aggregate": {**AGGREGATE, "metadata": {"ssd": True}}}))

    wanted = flavors({"aggregate": {"name": "t-nfv", "hosts": ["nfv-1"]}})
    succeed(MODULE, wanted)
    quiet(MODULE, wanted)
    assert (cloud.flavor().id, cloud.flavor().description, cloud.access()) == (made.id, "by hand", {"tenant", "other"})
    assert unmarked(cloud.flavor().extra_specs) == {**SPECS, "site:rack": "r7", SELECTOR: "true"}
    assert sorted(cloud.aggregate().hosts) == ["nfv-1", "nfv-2"]
    assert unmarked(cloud.aggregate().metadata) == {"availability_zone": "edge", "ssd": "True", "t-nfv": "true"}
    succeed(MODULE, {**wanted, "state": "absent"})
    assert cloud.state() == before


def test_what_the_input_drops_goes_and_what_others_added_stays(cloud):
    first = {"extra_specs": {"hw:pmu": False}, "aggregate": {"name": "t-nfv", "hosts": ["nfv-0", "nfv-1"]}}
    made = succeed(MODULE, flavors(first))["flavors"][0]
    assert made["extra_specs"]["hw:pmu"] == "false"
    cloud.admin.compute.create_flavor_extra_specs(made["id"], {"site:rack": "r7"})
    cloud.admin.compute.add_host_to_aggregate(cloud.aggregate(), "nfv-3")
    succeed(MODULE, flavors({"page_size": "2MB", "aggregate": AGGREGATE}))
    assert sorted(cloud.aggregate().hosts) == ["nfv-1", "nfv-3"]
    succeed(MODULE, flavors({"page_size": "2MB"}))
    assert cloud.flavor().id == made["id"]
    assert unmarked(cloud.flavor().extra_specs) == {**SPECS, "hw:mem_page_size": "2MB", "site:rack": "r7"}
    assert (cloud.aggregate().hosts, cloud.aggregate().metadata) == (["nfv-3"], {})


def test_what_a_stranger_relies_on_is_not_deleted(cloud):
    succeed(MODULE, flavors({"aggregate": AGGREGATE}))
    cloud.make_flavor({SELECTOR: "true"}, name="t.theirs")
    cloud.admin.compute.flavor_add_tenant_access(cloud.flavor(), cloud.projects["other"])
    assert "other projects" in succeed(MODULE, flavors(state="absent"))["warnings"][0]
    assert cloud.access() == {"other"}
    cloud.admin.compute.flavor_remove_tenant_access(cloud.flavor(), cloud.projects["other"])
    assert "t.theirs" in succeed(MODULE, flavors(state="absent"))["warnings"][0]
    assert (cloud.flavor(), cloud.aggregate().hosts) == (None, ["nfv-1"])


def test_a_change_of_our_aggregate_takes_nothing_from_a_strangers_flavor(cloud, refused, quiet):
    succeed(MODULE, flavors({"aggregate": {**AGGREGATE, "hosts": ["nfv-0", "nfv-1"]}}))
    theirs = cloud.make_flavor({SELECTOR: "true"}, name="t.theirs")
    assert "others may rely on" in refused(MODULE, flavors({"aggregate": {**AGGREGATE, "metadata": {"t-nfv": "yes"}}}))
    changed = flavors({"aggregate": {**AGGREGATE, "metadata": {"t-fast": "true"}}})
    succeed(MODULE, changed)
    assert "t.theirs" in quiet(MODULE, changed)["warnings"][0]
    assert (sorted(cloud.aggregate().hosts), cloud.aggregate().metadata["t-nfv"]) == (["nfv-0", "nfv-1"], "true")
    cloud.admin.compute.delete_flavor(theirs)
    assert succeed(MODULE, changed)["warnings"] == []
    assert (cloud.aggregate().hosts, unmarked(cloud.aggregate().metadata)) == (["nfv-1"], {"t-fast": "true"})


def test_flavors_that_want_two_values_of_an_aggregates_key_stop_before_any_write(cloud, refused):
    entries = [{**FLAVOR, "name": f"t.{rack}", "aggregate": {**AGGREGATE, "metadata": {"rack": rack}}} for rack in "ab"]
    assert "flavors[1].aggregate wants 'b'" in refused(MODULE, {**LOGINS, "flavors": entries})
    cloud.admin.compute.set_aggregate_metadata(cloud.admin.compute.create_aggregate(name="t-nfv"), {"rack": "a,b"})
    assert succeed(MODULE, {**LOGINS, "flavors": entries})["ready"]


def test_a_spec_that_is_spelt_differently_stays_as_it_is(cloud, quiet):
    stored = {**SPECS, "hw:mem_page_size": "1048576", "hw:vif_multiqueue_enabled": "True"}
    cloud.make_flavor(stored, is_public=True)
    wanted = {"extra_specs": {"hw:vif_multiqueue_enabled": True}}
    assert quiet(MODULE, flavors(wanted, admin_cloud=None))["ready"]
    succeed(MODULE, flavors(wanted))
    assert unmarked(cloud.flavor().extra_specs) == stored


def test_one_bad_entry_stops_the_whole_list(refused):
    misspelt = {**FLAVOR, "name": "t.two", "extra_specs": {"hw:cpu_polcy": "dedicated", "hw:cpu_policy": "dedicted"}}
    message = refused(MODULE, {**LOGINS, "flavors": [FLAVOR, misspelt]})
    assert "hw:cpu_polcy" in message and "dedicted" in message
    lost = {**FLAVOR, "name": "t.two", "aggregate": {"name": "t-nfv", "hosts": ["nfv-1", "nvf-0"]}}
    message = refused(MODULE, {**LOGINS, "flavors": [FLAVOR, lost, "m1.lrage"]})
    assert "Write 'nfv-0'" in message and "Write 'm1.large'" in message


def test_without_an_administrator_or_a_definition_a_flavor_is_only_checked(cloud, refused, quiet):
    assert "Set admin_cloud" in refused(MODULE, flavors(admin_cloud=None))
    assert "no administrator" in refused(MODULE, flavors(admin_cloud="other"))
    cloud.make_flavor(SPECS, is_public=True)
    assert quiet(MODULE, flavors(admin_cloud=None))["ready"]
    assert "lacks it" in refused(MODULE, flavors({"numa_nodes": 2}, admin_cloud=None))
    for state in ("present", "absent"):
        assert quiet(MODULE, {**LOGINS, "flavors": ["t.nfv"], "state": state})["ready"]
    assert quiet(MODULE, flavors(state="absent"))["ready"]


def test_a_shared_flavor_goes_with_its_last_user(cloud, refused):
    users = [{}, {"cluster": {"name": "second"}}, {"cloud": "other"}]
    for user in users:
        succeed(MODULE, flavors(**user))
    assert "clusters/second" in refused(MODULE, flavors({"numa_nodes": 2}))
    for user, left in zip(users, ({"tenant", "other"}, {"other"})):
        succeed(MODULE, flavors(**user, state="absent"))
        assert cloud.access() == left
    assert "stays" in succeed(MODULE, flavors(cloud="other", admin_cloud=None, state="absent"))["warnings"][0]
    purge = {**LOGINS, "cloud": "other", "flavors": [], "state": "absent", "purge": True}
    assert not succeed(MODULE, {**purge, "keep": [flavors()["flavors"][0]["name"]]})["changed"]
    succeed(MODULE, purge)
    assert cloud.is_as_at_start()


def test_a_flavor_that_was_deleted_or_edited_under_its_servers_is_restored_as_they_booted(cloud, refused, quiet):
    succeed(MODULE, flavors())
    assert cloud.boot().status == "ACTIVE"
    cloud.admin.compute.delete_flavor(cloud.flavor())
    for change in ({"vcpus": 12}, {"page_size": "2MB"}, {"threads_per_core": None}):
        assert "the servers t-server booted from it with another value" in refused(MODULE, flavors(change))
    for _damage in range(2):
        succeed(MODULE, flavors())
        assert (unmarked(cloud.flavor().extra_specs), cloud.access()) == (SPECS, {"tenant"})
        quiet(MODULE, flavors())
        cloud.admin.compute.delete_flavor_extra_specs_property(cloud.flavor(), "hw:cpu_threads")


def test_a_host_that_leaves_the_aggregate_under_a_server_is_warned_of(cloud, quiet):
    def on(*hosts):
        return flavors({"aggregate": {**AGGREGATE, "hosts": list(hosts)}})

    succeed(MODULE, on("nfv-1"))
    cloud.boot()
    succeed(MODULE, on("nfv-0", "nfv-1"))
    assert quiet(MODULE, on("nfv-1"), check=True)["warnings"] == []
    assert "no longer lists nfv-1, on which t-server run" in quiet(MODULE, on("nfv-0"), check=True)["warnings"][0]
