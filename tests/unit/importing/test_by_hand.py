"""Objects that people made by hand, on the simulators in memory."""

import pytest
from lab.sim import kinds, samples, sriov
from lab.sim.standalone import install
from support import importing
from support.importing import CAPABLE, MCO, SECRET, deploy_to, import_from
from support.operator_world import IDS
from support.pools import Site, deployed, pool
from support.standalone import ROLE, StandaloneSite

EXPLICIT = {"reserved": "0-1", "isolated": "2-7"}  # with no cloud, the flavor's CPUs are not known


def make(site, api, *manifests):
    for item in manifests:
        api.create(next(kind for kind in kinds.BY_PATH.values() if kind.kind == item["kind"]), item)
        site.world.sleep(60)


def listed(result):
    return "\n".join(f"{one['subject']}: {one['reason']}" for one in result["left_out"])


def disruptions(site):
    return {
        key: count for key, count in site.world.cluster.counts.items() if key[0] in ("boots", "reboots", "rollouts")
    }


def is_adopted_in_peace(site, result):
    before = disruptions(site)
    assert result["pending"] == []
    assert deploy_to(site, result["site"])
    site.world.sleep(3600)
    assert (disruptions(site), deploy_to(site, result["site"])) == (before, [])
    return True


def by_hand(kind, with_policy=True):
    site = kind(extra=("olm", "sriov"))
    if kind is Site:
        name, objects = "demo-cnf", importing.hosted_by_hand(site.world.release_image, "nfv", IDS["n3"], IDS["n6"])
    else:
        name, objects = "worker-cnf", importing.standalone_by_hand("nfv", IDS["n3"])
    make(site, site.world.management, *objects)
    assert site.world.run_until(lambda: site.nodes(name) and site.world.tuned(name))
    for node in site.nodes(name) if with_policy else ():
        site.world.guest.patch(kinds.NODE, node["metadata"]["name"], None, {"metadata": {"labels": CAPABLE}})
        policy = importing.policy_by_hand(IDS["n3"])
        make(site, site.world.guest, *importing.operator_by_hand(), importing.config_by_hand(), policy)
    return site


@pytest.mark.parametrize("kind", [Site, StandaloneSite])
def test_what_the_manuals_show_is_adopted(kind, tmp_path):
    site = by_hand(kind)
    result = import_from(site, tmp_path / "site.yml")
    (entry,) = result["site"]["cnf_pools"]
    assert entry["profile"].items() >= {**importing.PROFILE_BY_HAND, **EXPLICIT}.items()
    assert (entry["node_config"], entry["networks"], entry["adopt"]) == (
        importing.NODE_CONFIG_BY_HAND,
        ["sriov9"],
        True,
    )
    assert result["site"]["cnf_networks"] == [{"name": "sriov9", "id": IDS["n3"]}]
    assert (f"normal port of the pool demo-cnf on {IDS['n6']}" if kind is Site else "ports[0].tags") in listed(result)
    assert SECRET not in (tmp_path / "site.yml").read_text() + str(result)
    assert is_adopted_in_peace(site, result)
    assert import_from(site, tmp_path / "site.yml")["changes"] == []


def test_a_port_with_no_policy_does_not_get_one():
    site = by_hand(Site, with_policy=False)
    result = import_from(site)
    assert "networks" not in result["site"]["cnf_pools"][0]
    assert "no SR-IOV policy offers it" in listed(result)
    assert is_adopted_in_peace(site, result)
    assert not site.world.guest.list(sriov.POLICY)


def hosted(*manifests, name="theirs", **spec):
    site = Site()
    make(
        site,
        site.world.management,
        *manifests,
        samples.node_pool(name, site.world.release_image, "nfv", replicas=1, **spec),
    )
    site.world.sleep(3600)
    return site


NESTED = samples.config_map("outer", samples.config_map("inner", samples.profile()))
MIRRORS = {"apiVersion": "config.openshift.io/v1", "kind": "ImageDigestMirrorSet", "metadata": {"name": "mirrors"}}
MAX_PODS = {"apiVersion": MCO + "v1", "kind": "KubeletConfig", "metadata": {"name": "k"}}
MAX_PODS["spec"] = {"kubeletConfig": {"maxPods": 500}}
ISCSI = samples.profile(additionalKernelArgs=[f"rd.iscsi.password={SECRET}"])


@pytest.mark.parametrize(
    ("manifests", "spec", "reason"),
    [
        ([], {"name": "demo"}, "NodePool demo: it is the pool that came with the cluster"),
        ([], {"pausedUntil": "true"}, "The pool theirs: a deploy would stop at name: is paused"),
        ([NESTED], {"tuningConfig": [{"name": "outer"}]}, "HyperShift rejects its config"),
    ],
)
def test_a_pool_that_is_not_to_be_adopted_is_listed(manifests, spec, reason):
    result = import_from(hosted(*manifests, **spec))
    assert "cnf_pools" not in result["site"]
    assert reason in listed(result)


@pytest.mark.parametrize(
    ("manifest", "key", "reason"),
    [
        (MIRRORS, "config", "no key for its ImageDigestMirrorSet mirrors"),
        (MAX_PODS, "config", "only with the static CPU policy"),
        (ISCSI, "tuning", "it seems to hold a secret"),
    ],
)
def test_a_config_that_a_site_cannot_have_is_listed_and_stays(manifest, key, reason):
    references = {"config" if key == "config" else "tuningConfig": [{"name": "theirs"}]}
    management = {"replace": {"strategy": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%"}}}
    site = hosted(
        samples.config_map("theirs", manifest, key), management=management, nodeVolumeDetachTimeout="5m", **references
    )
    result = import_from(site)
    assert result["site"]["cnf_pools"] == [{"name": "theirs", "replicas": 1, "flavor": "nfv", "adopt": True}]
    assert all(text in listed(result) for text in (reason, "no percentages", "spec.nodeVolumeDetachTimeout"))
    assert SECRET not in str(result)
    assert is_adopted_in_peace(site, result)


def test_a_pool_of_ours_stays_in_the_site_with_its_refusal():
    site = deployed(pool(profile=None, replicas=1))
    site.patch_pool({"spec": {"pausedUntil": "true"}})
    result = import_from(site)
    assert [entry["name"] for entry in result["site"]["cnf_pools"]] == ["a"]
    assert "is paused" in result["pending"][0] and "is paused" in site.warnings[0]


def test_a_change_beyond_adoption_is_named():
    site = deployed(pool(profile=None, replicas=1, labels={"rack": "7"}))
    (node,) = (one["metadata"]["name"] for one in site.nodes())
    site.world.guest.patch(kinds.NODE, node, None, {"metadata": {"labels": {"rack": "8"}}})
    assert import_from(site)["pending"] == [f"update Node {node}: metadata.labels.rack"]


def test_labelled_bare_metal_nodes_are_a_pool_of_nodes():
    site = StandaloneSite(machine_api=False)
    make(
        site,
        site.api,
        install.machine_config_pool("worker-cnf", maxUnavailable=2),
        importing.manual_profile("worker-cnf"),
    )
    for index in (0, 1):
        labels = {ROLE + "worker-cnf": "", "hall": "b", "rack": str(index)}
        site.api.patch(kinds.NODE, f"worker-{index}", None, {"metadata": {"labels": labels}})
    site.world.settle()
    result = import_from(site)
    assert result["site"]["cnf_pools"] == [
        {
            "name": "worker-cnf",
            "nodes": ["worker-0", "worker-1"],
            "rollout": {"max_unavailable": 2},
            "profile": {**importing.PROFILE_BY_HAND, **EXPLICIT},
            "labels": {"hall": "b"},
            "adopt": True,
        }
    ]
    assert result["left_out"] == []
    assert is_adopted_in_peace(site, result)


def test_a_single_node_is_the_pool_master():
    site = StandaloneSite(topology="single", machine_api=False)
    profile = importing.manual_profile("master")
    profile["spec"]["machineConfigPoolSelector"] = {f"pools.operator.{MCO}master": ""}
    make(site, site.api, profile)
    site.world.settle()
    result = import_from(site)
    assert [(one["name"], one["nodes"], "profile" in one) for one in result["site"]["cnf_pools"]] == [
        ("master", ["master-0"], True)
    ]
    assert is_adopted_in_peace(site, result)


def test_what_tunes_the_pool_worker_is_listed():
    site = StandaloneSite()
    make(site, site.api, importing.manual_profile(), importing.sctp())
    site.world.settle()
    result = import_from(site)
    assert "cnf_pools" not in result["site"]
    assert [one["subject"] for one in result["left_out"]] == [
        "PerformanceProfile cnf-performanceprofile",
        f"MachineSet {install.WORKER_SET}",
        "MachineConfig load-sctp-module",
    ]


def test_workers_with_ports_that_were_labelled_by_hand():
    """The installer's guide copies the workers' set, so its nodes have no role but the one that a person gives them."""
    site = StandaloneSite(workers=0, extra=("olm", "sriov"))
    port = {"networkID": IDS["n3"], "nameSuffix": "radio", "vnicType": "direct", "portSecurity": False}
    machines = install.machine_set("radio", 1, ports=[port], configDrive=True)
    make(site, site.api, install.machine_config_pool("worker-cnf"), machines)
    site.world.settle()
    (node,) = (one["metadata"]["name"] for one in site.nodes("worker"))
    site.api.patch(kinds.NODE, node, None, {"metadata": {"labels": {ROLE + "worker-cnf": "", **CAPABLE}}})
    radio, other = importing.policy_by_hand(IDS["n3"], "radio"), importing.policy_by_hand(IDS["n6"])
    radio["spec"]["nodeSelector"] = {ROLE + "worker-cnf": ""}
    make(site, site.api, *importing.operator_by_hand(), importing.config_by_hand(), radio, other)
    site.api.patch(kinds.NODE, node, None, {"metadata": {"labels": dict.fromkeys(CAPABLE)}})
    site.world.sleep(600)
    result = import_from(site)
    assert "networks" not in result["site"]["cnf_pools"][0]
    assert "network-sriov.capable, which the policy sriov9 selects" in listed(result)
    site.api.delete(sriov.POLICY, "sriov9", importing.SRIOV_HOME)
    result = import_from(site)
    assert result["site"]["cnf_pools"] == [
        {"name": "worker-cnf", "nodes": [node], "networks": ["radio"], "adopt": True}
    ]
    assert is_adopted_in_peace(site, result)
