"""After any one edit by hand in the cloud, one run restores the site or refuses before its first write."""

import pytest
from support.clouds import AGGREGATE, flavors, networks
from support.needs import ALL_EDITS
from support.running import run_module, succeed

RUNS = {"flavor": ("nfv_flavor", flavors({"aggregate": AGGREGATE})), "network": ("nfv_network", networks())}
SELECTOR = "aggregate_instance_extra_specs:t-nfv"


def drop_spec(key):
    return lambda c: c.admin.compute.delete_flavor_extra_specs_property(c.flavor(), key)


def drop_aggregate(c):
    c.admin.compute.remove_host_from_aggregate(c.aggregate(), "nfv-1")
    c.admin.compute.delete_aggregate(c.aggregate())


EDITS = {
    "flavor deleted": lambda c: c.admin.compute.delete_flavor(c.flavor()),
    "flavor loses a spec": drop_spec("hw:cpu_policy"),
    "flavor loses its selector": drop_spec(SELECTOR),
    "flavor gets another value": lambda c: c.admin.compute.create_flavor_extra_specs(
        c.flavor(), {"hw:cpu_threads": "1"}
    ),
    "flavor loses its access": lambda c: c.admin.compute.flavor_remove_tenant_access(c.flavor(), c.projects["tenant"]),
    "flavor loses its host": lambda c: c.admin.compute.remove_host_from_aggregate(c.aggregate(), "nfv-1"),
    "flavor loses its metadata": lambda c: c.admin.compute.set_aggregate_metadata(c.aggregate(), {"t-nfv": "false"}),
    "flavor loses its aggregate": drop_aggregate,
    "network deleted": lambda c: c.admin.network.delete_network(c.network()),
    "network renamed": lambda c: c.admin.network.update_network(c.network(), name="t-renamed"),
    "network loses its tags": lambda c: c.admin.network.set_tags(c.network(), []),
    "network gets port security": lambda c: c.admin.network.update_network(c.network(), is_port_security_enabled=True),
    "network loses its subnet": lambda c: c.admin.network.delete_subnet(c.subnet()),
    "network gets DHCP": lambda c: c.admin.network.update_subnet(c.subnet(), is_dhcp_enabled=True),
}


@pytest.mark.parametrize("edit", EDITS if ALL_EDITS else ["flavor loses its selector", "network loses its subnet"])
def test_one_run_restores_the_site_or_refuses_before_its_first_write(lab, cloud, quiet, edit):
    module, arguments = RUNS[edit.split()[0]]
    succeed(module, arguments)
    wanted = cloud.state()
    EDITS[edit](cloud)
    assert cloud.state() != wanted
    mark = lab.requests.mark()
    if run_module(module, arguments)["failed"]:
        assert (edit, lab.requests.writes_since(mark)) == ("network renamed", [])
    else:
        assert cloud.state() == wanted
        quiet(module, arguments)
