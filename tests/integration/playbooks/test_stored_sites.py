"""The example site as release 1.0.0 left it, met by today's playbooks.

stored_by_1.0.0.json holds what that release wrote on the lab, once with nodes and once without.
Its ids are placeholders.
"""

import json
from pathlib import Path

from lab.api import ApiError
from support import pruning
from support.needs import slow
from support.sites import example_site, lasting_differences, play, words
from support.waiting import eventually

STORED = Path(__file__).with_name("stored_by_1.0.0.json").read_text()
SITE = example_site()


def put_in_the_cloud(lab):
    """Returns the recording with this lab's ids, and the network's."""
    admin, text = lab.cloud("admin"), STORED.replace("PROJECT_ID", lab.cloud("tenant").current_project_id)
    stored = json.loads(text)

    def post(service, path, body):
        return service.post(path, json=body, raise_exc=True, headers={"OpenStack-API-Version": "compute 2.61"}).json()

    flavor = post(admin.compute, "/flavors", {"flavor": stored["flavor"]})["flavor"]["id"]
    post(admin.compute, f"/flavors/{flavor}/os-extra_specs", {"extra_specs": stored["extra_specs"]})
    admin.compute.flavor_add_tenant_access(flavor, lab.cloud("tenant").current_project_id)
    network = post(admin.network, "/networks", {"network": stored["network"]})["network"]["id"]
    admin.network.put(f"/networks/{network}/tags", json={"tags": stored["tags"]}, raise_exc=True)
    post(admin.network, "/subnets", {"subnet": {**stored["subnet"], "network_id": network}})
    post(admin.network, "/rbac-policies", {"rbac_policy": {**stored["rbac_policy"], "object_id": network}})
    return json.loads(text.replace("NETWORK_ID", network)), network


def put_in(api, recorded):
    """With that release's field manager. An object may have to wait for its operator's CRD or webhook."""

    def put(applied, object):
        try:
            return (api.apply if applied else api.create)(object, fieldManager="cnf.tuning")
        except (ApiError, LookupError):
            return None

    for entry in recorded:
        eventually(lambda entry=entry: put(**entry), 120)


def pool_nodes(lab):
    return lab.guest.list("Node", labels="network.cnf.tuning/n3")


def run(lab, name, folder):
    mark = lab.requests.mark()
    played = play(name, SITE, folder)
    assert played.code == 0, played.output[-6000:]
    return played, lab.requests.writes_since(mark)


def test_a_site_in_service_is_left_alone_and_its_teardown_removes_all(restored_lab, tmp_path):
    lab, before = restored_lab, restored_lab.snapshot()
    stored, network = put_in_the_cloud(lab)
    neutron = lab.cloud("admin").network
    # The nodes got their ports from a cloud that took them, which this one does only with port security on.
    neutron.update_network(network, is_port_security_enabled=True)
    start = lab.requests.mark()
    put_in(lab.management, stored["management"])
    *others, pod = stored["guest"]
    put_in(lab.guest, others)

    def tuned():
        """Made at its full size, the pool boots its nodes again once they have taught it their kernel arguments."""
        offers = [node["status"]["allocatable"].get("openshift.io/n3") for node in pool_nodes(lab)]
        conditions = lab.management.get("NodePool", "demo-cnf", "clusters").get("status", {}).get("conditions", [])
        rolling = any(each["type"] == "UpdatingConfig" and each["status"] == "True" for each in conditions)
        return offers == ["1", "1"] and not rolling and len(lab.requests.boots_since(start)) >= 4

    eventually(tuned, 240)
    put_in(lab.guest, [pod])
    eventually(lambda: lab.guest.get("Pod", "testpmd", "cnf")["status"]["phase"] == "Running")
    neutron.update_network(network, is_port_security_enabled=False)

    played, writes = run(lab, "deploy", tmp_path)
    assert (played.changed, writes) == (0, [])
    assert "Neutron refuses the port of every new node" in words(played)
    mark = lab.requests.mark()
    assert play("deploy", example_site(replicas=3), tmp_path).code == 2
    assert lab.requests.writes_since(mark) == []

    run(lab, "teardown", tmp_path)
    assert not lasting_differences(lab.snapshot, before)


def test_a_pool_that_never_got_a_node_is_repaired_with_its_network(restored_lab, tmp_path):
    lab, before = restored_lab, restored_lab.snapshot()
    stored, network = put_in_the_cloud(lab)
    put_in(lab.management, stored["management_without_nodes"])
    eventually(lambda: "PortSecurityAndIPRequired" in str(lab.management.list("Event", "clusters-demo")), 120)

    run(lab, "deploy", tmp_path)
    (repaired,) = lab.cloud("admin").network.networks(name="n3")
    assert (repaired.id != network, repaired.project_id) == (True, lab.cloud("tenant").current_project_id)
    ports = lab.cloud("tenant").network.ports(network_id=repaired.id)
    assert [(port.is_port_security_enabled, port.security_group_ids) for port in ports] == [(False, [])] * 2
    assert run(lab, "deploy", tmp_path)[1] == []

    run(lab, "teardown", tmp_path)
    assert not lasting_differences(lab.snapshot, before)


@slow
def test_what_that_release_made_is_pruned(scratch_lab, tmp_path):
    lab, before = scratch_lab, pruning.end_state(scratch_lab, ["cnf"])
    stored, _network = put_in_the_cloud(lab)
    put_in(lab.management, stored["management_without_nodes"])
    put_in(lab.guest, [one for one in stored["guest"] if one["object"]["kind"] != "Pod"])
    empty = pruning.with_nothing(pruning.base_site("hosted"))
    named = words(pruning.deploy(empty, tmp_path, "--check"))
    for leftover in ("workload cnf/testpmd", "tier cnf", "policy cnf-n3", "pool demo-cnf", "network n3", "flavor m1."):
        assert leftover in named
    pruning.deploy(empty, tmp_path, *pruning.PRUNE)
    assert not (differences := lasting_differences(lambda: pruning.end_state(lab, ["cnf"]), before)), differences
