"""perfprofile against real API servers. The ConfigMaps' pools are in a namespace that no controller acts on."""

import contextlib

import pytest
import yaml
from support.profiles import flavor, manifest
from support.running import fail, succeed

NAMESPACE = "profile-tests"
PLANNED = {"name": "edge", "namespace": NAMESPACE, "flavor": flavor(), "reserved_count": 2}
ABSENT = {"name": "edge", "namespace": NAMESPACE, "state": "absent"}
RESPELT = "# by hand\n" + yaml.safe_dump(manifest(cpu={"reserved": "1,0", "isolated": "2,3-7"}, kernelPageSize="4k"))


@pytest.fixture(scope="module")
def namespace(lab):
    lab.management.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})
    yield
    lab.management.delete("Namespace", NAMESPACE)


@pytest.fixture
def management(lab, namespace):
    yield lab.management
    for pool in lab.management.list("NodePool", NAMESPACE):
        lab.management.patch("NodePool", pool["metadata"]["name"], {"metadata": {"finalizers": None}}, NAMESPACE)
        lab.management.delete("NodePool", pool["metadata"]["name"], NAMESPACE)
    for name in ("edge", "other"):
        if lab.management.get("ConfigMap", name, NAMESPACE):
            lab.management.delete("ConfigMap", name, NAMESPACE)


def add_pool(api, replicas, **references):
    spec = {
        "clusterName": "elsewhere",
        "release": {"image": "example.com/release:4.20.0"},
        "management": {"upgradeType": "Replace"},
        "platform": {"type": "OpenStack", "openstack": {"flavor": "nfv"}},
        "replicas": replicas,
        **{
            field: [{"name": name} for name in names]
            for field, names in (references or {"tuningConfig": ["edge"]}).items()
        },
    }
    metadata = {"name": "pool", "namespace": NAMESPACE}
    api.create(
        {"apiVersion": "hypershift.openshift.io/v1beta1", "kind": "NodePool", "metadata": metadata, "spec": spec}
    )


def add_config_map(api, name="edge", **data):
    metadata = {"name": name, "namespace": NAMESPACE, "labels": {"team": "a"}}
    api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})


def data(api):
    return api.get("ConfigMap", "edge", NAMESPACE)["data"]


@contextlib.contextmanager
def no_write(lab):
    mark = lab.requests.mark()
    yield
    assert lab.requests.writes_since(mark) == []


def test_a_config_maps_life(lab, management):
    with no_write(lab):
        predicted = succeed("perfprofile", PLANNED, check=True, diff=True)
    made = succeed("perfprofile", PLANNED)
    assert predicted["changes"] == made["changes"] == [f"create ConfigMap {NAMESPACE}/edge"]
    assert predicted["diff"][0]["after"]["data"] == made["config_map"]["data"] == data(management)
    assert yaml.safe_load(data(management)["tuning"]) == manifest()
    with no_write(lab):
        assert not succeed("perfprofile", PLANNED)["changed"]
        assert succeed("perfprofile", ABSENT, check=True)["changed"]
    assert succeed("perfprofile", ABSENT)["changed"]
    assert management.get("ConfigMap", "edge", NAMESPACE) is None
    assert not succeed("perfprofile", ABSENT)["changed"]


def test_bad_input_writes_nothing(lab, management):
    with no_write(lab):
        assert "do not exist" in fail("perfprofile", {**PLANNED, "reserved_count": None, "reserved": "10-11"})["msg"]


def test_a_foreign_config_map_keeps_its_bytes_and_needs_adopting(lab, management):
    add_config_map(management, tuning=RESPELT, notes="keep")
    add_pool(management, 2)
    live = {**PLANNED, "user_level_networking": True}
    with no_write(lab):
        assert succeed("perfprofile", PLANNED)["config_map"]["data"]["tuning"] == RESPELT
        assert "adopt: true" in fail("perfprofile", live)["msg"]
        assert "adopt: true" in fail("perfprofile", ABSENT)["msg"]
    assert succeed("perfprofile", {**PLANNED, "adopt": True})["changed"]
    assert data(management) == {"tuning": RESPELT, "notes": "keep"}

    assert [found["live"] for found in succeed("perfprofile", live)["differences"]] == [True]
    spec = yaml.safe_load(data(management)["tuning"])["spec"]
    assert spec == {**yaml.safe_load(RESPELT)["spec"], "net": {"userLevelNetworking": True}}


def test_absent_leaves_other_peoples_keys(management):
    add_config_map(management, tuning=RESPELT, notes="keep")
    succeed("perfprofile", {**ABSENT, "adopt": True})
    assert data(management) == {"notes": "keep"}


def test_a_rollout_needs_allow_disruption(lab, management):
    succeed("perfprofile", PLANNED)
    add_pool(management, 2)
    larger = {**PLANNED, "reserved_count": 4}
    with no_write(lab):
        refusal = fail("perfprofile", larger)["msg"]
        predicted = succeed("perfprofile", larger, check=True)
        assert "is referenced by the NodePool pool" in fail("perfprofile", {**ABSENT, "allow_disruption": True})["msg"]
    assert "replaces or reboots the nodes of the NodePool pool" in refusal
    assert 'spec.cpu.reserved: "0-1" -> "0-3"' in refusal
    assert predicted["changed"]
    assert predicted["warnings"] == [refusal]
    succeed("perfprofile", {**larger, "allow_disruption": True})
    assert yaml.safe_load(data(management)["tuning"])["spec"]["cpu"] == {"reserved": "0-3", "isolated": "4-7"}


@pytest.mark.parametrize("replicas", [0, 1])
def test_filling_a_dangling_reference_needs_allow_disruption_only_with_nodes(management, replicas):
    add_pool(management, replicas)
    result = (fail if replicas else succeed)("perfprofile", PLANNED)
    assert result["changed"] == (not replicas)


@pytest.mark.parametrize(
    "broken",
    [
        yaml.safe_dump(manifest(cpu={"reserved": "0, 1", "isolated": "2-7"})),
        yaml.safe_dump({"apiVersion": "v1", "kind": "ConfigMap", "data": {"tuning": yaml.safe_dump(manifest())}}),
        "kind: PerformanceProfile\n\tspec:",
    ],
)
def test_what_hypershift_rejects_is_rewritten(management, broken):
    add_config_map(management, tuning=broken)
    succeed("perfprofile", {**PLANNED, "adopt": True})
    assert yaml.safe_load(data(management)["tuning"]) == manifest()


def test_a_tuned_is_never_overwritten_or_deleted(lab, management):
    add_config_map(management, tuning="kind: Tuned\n")
    with no_write(lab):
        assert "holds Tuned" in fail("perfprofile", {**PLANNED, "adopt": True})["msg"]
        assert "something other than" in fail("perfprofile", {**ABSENT, "adopt": True})["msg"]


@pytest.mark.parametrize(
    ("key", "kind", "kubelet_only"), [("config", "KubeletConfig", False), ("tuning", "PerformanceProfile", True)]
)
def test_a_change_of_kind_never_drops_the_objects_beside_the_old_one(lab, management, key, kind, kubelet_only):
    add_config_map(management, **{key: f"kind: {kind}\n---\nkind: MachineConfig\n"})
    with no_write(lab):
        refusal = fail("perfprofile", {**PLANNED, "adopt": True, "kubelet_only": kubelet_only})["msg"]
    assert f"holds {kind}, MachineConfig under the key '{key}', which would be lost" in refusal


@contextlib.contextmanager
def being_deleted(api, kind, *namespace):
    api.patch(kind, "edge", {"metadata": {"finalizers": ["example.com/hold"]}}, *namespace)
    api.delete(kind, "edge", *namespace)
    try:
        yield
    finally:
        api.patch(kind, "edge", {"metadata": {"finalizers": None}}, *namespace)


def test_a_config_map_that_is_being_deleted_is_not_present(lab, management):
    succeed("perfprofile", PLANNED)
    with being_deleted(management, "ConfigMap", NAMESPACE), no_write(lab):
        assert "is being deleted" in fail("perfprofile", PLANNED)["msg"]
        assert not succeed("perfprofile", ABSENT)["changed"]


def test_a_pool_never_gets_both_a_profile_and_a_kubelet_config(lab, management):
    kubelet = {**PLANNED, "kubelet_only": True}
    succeed("perfprofile", PLANNED)
    succeed("perfprofile", kubelet)
    assert list(data(management)) == ["config"]
    assert yaml.safe_load(data(management)["config"])["spec"]["kubeletConfig"]["reservedSystemCPUs"] == "0-1"
    add_pool(management, 0, config=["edge"], tuningConfig=["other"])
    with no_write(lab):
        assert not succeed("perfprofile", kubelet)["changed"]
        assert "a pool cannot have both" in fail("perfprofile", PLANNED)["msg"]
        assert "never both" in fail("perfprofile", {**PLANNED, "name": "other"})["msg"]


ROLE = {"node-role.kubernetes.io/profile-test": ""}


@pytest.fixture
def standalone(lab):
    """Options that address the guest, which has the PerformanceProfile API and no NodePools."""
    yield {"kubeconfig": str(lab.kubeconfig("guest")), "definition": manifest(nodeSelector=ROLE)}
    for item in lab.guest.list("PerformanceProfile") + lab.guest.list("Node", labels=next(iter(ROLE))):
        lab.guest.delete(item["kind"], item["metadata"]["name"])


def add_node(api, name, cpus=8):
    status = {"capacity": {"cpu": str(cpus)}, "nodeInfo": {"architecture": "amd64"}}
    api.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": ROLE}, "status": status})


def test_a_resources_life_on_a_standalone_cluster(lab, standalone):
    made = succeed("perfprofile", {**standalone, "annotations": {"performance.openshift.io/enable-rps": "true"}})
    assert (made["changes"], made["config_map"]) == (["create PerformanceProfile edge"], None)
    by_others = {
        "metadata": {"labels": {"team": "a"}, "annotations": {"note": "b"}},
        "spec": {"cpu": {"reserved": "1,0"}},
    }
    lab.guest.patch("PerformanceProfile", "edge", by_others)
    assert succeed("perfprofile", standalone)["changed"]
    add_node(lab.guest, "bare-0")
    with no_write(lab):
        assert not succeed("perfprofile", standalone)["changed"]
        assert "reboots the nodes bare-0" in fail("perfprofile", {**standalone, "realtime_kernel": True})["msg"]
        assert "reboots the nodes bare-0" in fail("perfprofile", {**standalone, "state": "absent"})["msg"]
        assert "also the selector of the profile edge" in fail("perfprofile", {**standalone, "name": "second"})["msg"]
    succeed("perfprofile", {**standalone, "globally_disable_irq_load_balancing": True})
    stored = lab.guest.get("PerformanceProfile", "edge")
    assert (stored["spec"]["cpu"]["reserved"], stored["spec"]["globallyDisableIrqLoadBalancing"]) == ("1,0", True)
    assert (stored["metadata"]["labels"]["team"], stored["metadata"]["annotations"]) == ("a", {"note": "b"})
    succeed("perfprofile", {**standalone, "state": "absent", "allow_disruption": True})
    assert lab.guest.get("PerformanceProfile", "edge") is None


def test_a_resource_that_is_being_deleted_is_not_present(lab, standalone):
    succeed("perfprofile", standalone)
    with being_deleted(lab.guest, "PerformanceProfile"), no_write(lab):
        assert "is being deleted" in fail("perfprofile", standalone)["msg"]
        assert not succeed("perfprofile", {**standalone, "state": "absent"})["changed"]


def test_a_standalone_profile_is_checked_against_its_nodes(lab, standalone):
    add_node(lab.guest, "bare-0", cpus=4)
    add_node(lab.guest, "bare-1", cpus=6)
    with no_write(lab):
        message = fail("perfprofile", {**standalone, "hugepages": [{"size": "32M", "count": 1}]})["msg"]
    for part in (
        "differ in CPU count (4, 6)",
        "the profile names 8",
        "amd64 with 4k kernel pages",
        "reboots the nodes",
    ):
        assert part in message


def test_the_api_server_accepts_every_field(lab, standalone):
    every = {
        "offlined": 8,
        "shared": 9,
        "ovs_dpdk": [10, 11],
        "mixed_cpus": True,
        "balance_isolated": False,
        "isolated_cpu_freq": 2500000,
        "reserved_cpu_freq": 2800000,
        "kernel_page_size": "4k",
        "realtime_kernel": True,
        "power_mode": "low-latency",
        "per_pod_power_management": True,
        "topology_policy": "restricted",
        "globally_disable_irq_load_balancing": True,
        "hugepages": [{"size": "1G", "count": 2, "node": 0}],
        "additional_kernel_args": ["audit=0"],
        "user_level_networking": True,
        "net_devices": [{"interface_name": "ens*", "vendor_id": "0x8086", "device_id": "0x1592"}],
        "machine_config_label": {"a/b": "c"},
        "machine_config_pool_selector": {"d/e": "f"},
    }
    made = succeed("perfprofile", {**standalone, **every})
    assert any("needs the feature gate MixedCPUsAllocation" in warning for warning in made["warnings"])
    assert lab.guest.get("PerformanceProfile", "edge")["spec"] == made["profile"]["spec"]
    assert not succeed("perfprofile", {**standalone, **every})["changed"]
