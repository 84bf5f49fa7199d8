"""The answer about room, held against the real Nova scheduler."""

import os
import random

import pytest
from support.clouds import FLAVOR, LOGINS
from support.needs import missing
from support.running import fail, succeed
from support.waiting import eventually

HOSTS = ["nfv-0", "nfv-1", "nfv-2", "nfv-3"]
THOROUGH = bool(os.environ.get("CNF_ALL_EDITS"))
NO_SURGE = {"max_surge": 0, "max_unavailable": 1}


@pytest.fixture(autouse=True)
def _clusters(lab):
    if "kube" not in lab.parts:
        missing("the lab's clusters")


def site(*pools, **logins):
    openstack = {"cloud": "tenant", "admin_cloud": "admin", **logins}
    return {"hosted_cluster": LOGINS["cluster"], "openstack": openstack, "pools": list(pools)}


def pool(name="t-pool", replicas=2, hosts=("nfv-1",), **flavor):
    aggregate = {"name": name, "hosts": list(hosts)}
    return {"name": name, "replicas": replicas, "flavor": {**FLAVOR, "name": name, "aggregate": aggregate, **flavor}}


def rooms(arguments):
    """A refusal returns no impacts, so it is made a warning."""
    pools = [{**one, "allow_over_quota": True} for one in arguments["pools"]]
    return [impact["room"] for impact in succeed("site_check", {**arguments, "pools": pools})["impacts"]]


def lift_quota(cloud, project, **limits):
    quota = {"cores": -1, "ram": -1, "instances": -1, **limits}
    cloud.admin.compute.put(f"/os-quota-sets/{project}", json={"quota_set": quota}, raise_exc=True)


def boots(connection, flavor_id, **more):
    (image,) = connection.image.images(name="rhcos")
    server = {"name": "t-server", "flavorRef": flavor_id, "imageRef": image.id, "networks": "none", **more}
    answer = connection.compute.post("/servers", json={"server": server}, microversion="2.74")
    if answer.status_code == 403:
        assert "Quota exceeded" in answer.text
        return False
    # Showing a server costs Nova a call to Neutron, so the plain listing is polled.
    eventually(lambda: not connection.compute.get("/servers?status=BUILD").json()["servers"], 120)
    found = connection.compute.get(f"/servers/{answer.json()['server']['id']}").json()["server"]
    assert found["status"] == "ACTIVE" or "No valid host" in found["fault"]["message"]
    return found["status"] == "ACTIVE"


def fill(cloud, host, vcpus, gib=2):
    lift_quota(cloud, cloud.admin.current_project_id)
    specs = {"hw:cpu_policy": "dedicated", "hw:mem_page_size": "1GB", "hw:numa_nodes": "2"}
    flavor = cloud.make_flavor(specs, f"t-fill-{host}", vcpus=vcpus, ram=gib * 1024, is_public=True)
    assert boots(cloud.admin, flavor.id, host=host)


@pytest.mark.parametrize("seed", range(24) if THOROUGH else (3, 5))
def test_a_no_is_never_wrong_and_no_more_than_the_most_ever_boot(cloud, seed):
    dice = random.Random(seed)
    hosts = dice.sample(HOSTS, dice.randint(1, 3))
    for host in hosts:
        fill(cloud, host, dice.randrange(8, 72, 4), dice.choice([2, 64, 128]))
    if dice.random() < 0.2:
        (service,) = cloud.admin.compute.services(host=hosts[0], binary="nova-compute")
        cloud.admin.compute.disable_service(service)
    lift_quota(cloud, cloud.projects["tenant"], cores=dice.choice([-1, -1, -1, 60]))
    shapes = [{}, {}, {"emulator_threads": "isolate"}, {"numa_nodes": 2}, {"disk": 3000}]
    pools = []
    for name in ["t-a", "t-b"][: dice.randint(1, 2)]:
        size = {"vcpus": dice.choice([12, 16, 20, 32]), "ram": dice.choice([8, 48]) * 1024, **dice.choice(shapes)}
        pools.append(pool(name, dice.randint(1, 3), dice.sample(hosts, dice.randint(1, len(hosts))), **size))
    try:
        answers = rooms(site(*pools))  # neither the flavors nor the aggregates exist yet
        succeed("nfv_flavor", {**LOGINS, "flavors": [one["flavor"] for one in pools]})
        ids, booted = [cloud.flavor(one["name"]).id for one in pools], []
        for one, flavor_id in zip(pools, ids):
            booted.append(sum(boots(cloud.tenant, flavor_id) for _node in range(one["replicas"])))
        all_booted = booted == [one["replicas"] for one in pools]
        while all_booted and booted[0] <= answers[0]["most"] and boots(cloud.tenant, ids[0]):
            booted[0] += 1
    finally:
        for service in cloud.admin.compute.services(binary="nova-compute"):
            if service.status == "disabled":
                cloud.admin.compute.enable_service(service)
    print("fill", seed, [(one["answer"], one["needed"], one["most"]) for one in answers], booted, all_booted)
    assert {answer["answer"] for answer in answers} <= ({"at_most"} if all_booted else {"at_most", "no"})
    assert all(count <= answer["most"] for count, answer in zip(booted, answers))


def test_the_answer_names_what_is_short_and_is_unknown_where_placement_cannot_tell(cloud, lab):
    large = {"vcpus": 32}
    mark = lab.requests.mark()
    assert rooms(site(pool(replicas=0))) == [None]
    assert not [one for one in lab.requests.since(mark) if one.service == "placement" or "limits" in one.path]
    assert "room for at most 2 (limited by PCPU)" in succeed("site_check", site(pool(**large)))["summary"][-2]
    together = fail("site_check", site(pool(**large), pool("t-more", 1, **large)))["msg"]
    assert "lack PCPU" in together and "2 for t-pool, 1 for t-more" in together and "max_surge" not in together
    assert succeed("site_check", site(pool(**large), pool("t-more", 1, ["nfv-2"], **large)))
    assert "lack DISK_GB" in fail("site_check", site(pool(disk=5000)))["msg"]
    assert "lack a host" in fail("site_check", site(pool(extra_specs={"trait:CUSTOM_NONE": "required"})))["msg"]
    assert "lack PCPU" in str(succeed("site_check", site({**pool(replicas=3, **large), "allow_over_quota": True})))
    # This host has no PCPU inventory, and Nova would try VCPU there.
    assert rooms(site(pool(hosts=["general-0"])))[0]["answer"] == "unknown"
    plain = {"name": "t-pool", "replicas": 1, "flavor": "m1.large"}
    for admin in (None, "other"):
        (room,) = rooms(site(plain, admin_cloud=admin))
        assert (room["answer"], room["resource"]) == ("unknown", "the quota on instances")


def test_a_full_cloud_refuses_a_surge_and_rolls_without_one(cloud, lab, request):
    if "sim" not in lab.parts:
        missing("the lab's simulators")
    first, second = pool(vcpus=32), pool(vcpus=36, name="t-next")
    second["name"] = first["name"]
    succeed("nfv_flavor", {**LOGINS, "flavors": [first["flavor"], second["flavor"]]})
    request.addfinalizer(lambda: succeed("nodepool", {**site(first), "state": "absent"}))
    hosts = succeed("nodepool", site(first))["hypervisors"]
    assert len(hosts) == 2 and len(set(hosts.values())) == 1

    def rolled(entry):
        return {**site(entry), "allow_disruption": True}

    assert "`rollout: {max_surge: 0, max_unavailable: 1}`" in fail("nodepool", rolled(second))["msg"]
    too_large = {**pool(vcpus=44, numa_nodes=2, name="t-huge"), "name": first["name"], "rollout": NO_SURGE}
    assert "at most 1 server once the replaced servers have gone" in fail("site_check", rolled(too_large))["msg"]
    result = succeed("nodepool", rolled({**second, "rollout": NO_SURGE}), check=not THOROUGH)
    assert (result["impacts"][0]["room"]["answer"], result["impacts"][0]["room"]["most"]) == ("at_most", 0)
    assert len(result["hypervisors"]) == 2 and result["hypervisors"].keys().isdisjoint(hosts) == THOROUGH
