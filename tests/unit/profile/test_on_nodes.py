"""A profile is either refused before any write, or what is expected of it is what the simulated nodes end up with."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import ValidationError
from ansible_collections.cnf.tuning.plugins.module_utils._model.profile.capacity import left_for_pods
from lab.sim.formats import quantity
from support.pools import Site, deployed, pool

MIXED = {"reserved_count": None, "reserved": "0-1", "shared": "2-3", "mixed_cpus": True}
DRA = {"annotations": {"performance.openshift.io/dra-resource-management": "true"}}
KUBELET_ONLY = {"kubelet_only": True, "hugepages": None}


def deploy(site, profile):
    return site.deploy(pool(replicas=1, profile=profile), timeout=600)


def refusal(site, profile):
    with pytest.raises(ValidationError) as refused:
        deploy(site, profile)
    assert not site.writes
    return str(refused.value)


def with_gates(feature_set, **custom):
    gates = {"featureSet": feature_set, **({"customNoUpgrade": custom} if custom else {})}
    return Site(hosted_cluster={"configuration": {"featureGate": gates}})


def only_node(site):
    (node,) = site.world.cluster.nodes.values()
    return node


@pytest.mark.parametrize("site", [Site, lambda: with_gates(""), lambda: with_gates("CustomNoUpgrade", enabled=["A"])])
def test_mixed_cpus_are_refused_without_their_feature_gate(site):
    assert "mixed_cpus = True: needs the feature gate MixedCPUsAllocation" in refusal(site(), MIXED)


@pytest.mark.parametrize(
    ("feature_set", "custom"), [("TechPreviewNoUpgrade", {}), ("CustomNoUpgrade", {"enabled": ["MixedCPUsAllocation"]})]
)
def test_mixed_cpus_work_with_it(feature_set, custom):
    site = with_gates(feature_set, **custom)
    deploy(site, MIXED)
    assert only_node(site).kubelet_config["reservedSystemCPUs"] == "0-3"


def test_an_alpha_policy_option_is_refused_until_the_release_that_turns_it_on():
    profile = {"kubelet_config": {"cpuManagerPolicyOptions": {"strict-cpu-reservation": "true"}}}
    assert "needs the feature gate CPUManagerPolicyAlphaOptions" in refusal(Site(release="4.19"), profile)
    assert deploy(Site(release="4.20"), profile)["ready"]


def test_dra_needs_4_22():
    assert "needs OpenShift 4.22" in refusal(Site(release="4.21"), DRA)
    site = Site(release="4.22")
    deploy(site, DRA)
    assert only_node(site).kubelet_config["cpuManagerPolicy"] == "none"


@pytest.mark.parametrize("kind", [{}, KUBELET_ONLY], ids=["profile", "kubelet_only"])
@pytest.mark.parametrize(
    "settings",
    [
        {"featureGates": {"CPUManagerPolicyAlphaOptions": True}},
        {"clusterdomain": "example.test"},
        {"failSwapOn": False},
        {"memorySwap": {"swapBehavior": "LimitedSwap"}},
        {"maxPods": "500"},
        {"memoryManagerPolicy": "static"},
        {"cpuManagerPolicyOptions": {"full-pcpu-only": "true"}},
        {"evictionSoft": {"memory.available": "1Gi"}},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_settings_with_which_no_node_joins_are_refused(settings, kind):
    profile = {**kind, "kubelet_config": settings}
    assert f"kubelet_config.{next(iter(settings))}".lower() in refusal(Site(), profile).lower()


@pytest.mark.parametrize("kind", [{}, KUBELET_ONLY], ids=["profile", "kubelet_only"])
@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({"maxPod": 500}, "Write 'maxPods'"),
        ({"systemReserved": {"pid": "1000"}}, "before OpenShift 4.23"),
        ({"systemReserved": {"cpu": "500m"}}, "the reserved CPUs take its place"),
        ({"kubeReserved": {"cpu": "500m"}}, "the reserved CPUs take its place"),
        ({"maxPods": 0}, "counts as not set"),
        ({"podPidsLimit": 0}, "counts as not set"),
        ({"rotateCertificates": False}, "counts as not set"),
        ({"containerRuntimeEndpoint": "/run/other.sock"}, "OpenShift sets it"),
    ],
    ids=str,
)
def test_settings_that_never_arrive_are_warned_of_and_not_waited_for(settings, warning, kind):
    site = Site()
    deploy(site, {**kind, "kubelet_config": settings})
    assert [warning in line for line in site.warnings] == [True]


@pytest.mark.parametrize(
    ("release", "kind", "settings", "found"),
    [
        ("4.21", {}, {"maxpods": 99, "kind": "KubeletConfiguration"}, {"maxPods": 99}),
        ("4.21", KUBELET_ONLY, {"MaxPods": 99}, {"maxPods": 99}),
        ("4.21", {}, {"cpuCFSQuota": False}, {"cpuCFSQuota": False}),
        ("4.21", KUBELET_ONLY, {"protectKernelDefaults": False}, {"protectKernelDefaults": False}),
        ("4.20", {}, {"failSwapOn": False}, {"failSwapOn": False}),
    ],
)
def test_settings_that_arrive_are_expected(release, kind, settings, found):
    site = Site(release=release)
    (plan,) = deploy(site, {**kind, "kubelet_config": settings})["pools"]
    assert found.items() <= plan["kubelet"].items() and found.items() <= only_node(site).kubelet_config.items()


def test_reserved_pids_arrive_from_4_23():
    site = Site(release="4.23")
    (plan,) = deploy(site, {"kubelet_config": {"systemReserved": {"pid": "1000"}}})["pools"]
    assert plan["kubelet"]["systemReserved"]["pid"] == "1000" and not site.warnings


@pytest.mark.parametrize(
    ("pages", "args", "gib"),
    [
        (None, "default_hugepagesz=1G hugepagesz=1G hugepages=4", {"1Gi": 4}),
        (None, "default_hugepagesz=1G hugepages=4", {"1Gi": 4}),
        (None, "hugepages=512", {"2Mi": 1}),
        (None, "hugepagesz=1G hugepages=0:3", {"1Gi": 3}),
        ([{"size": "1G", "count": 2}], "hugepagesz=2M hugepages=512", {"1Gi": 2, "2Mi": 1}),
        ([{"size": "1G", "count": 2}], "hugepagesz=1G hugepages=6", {"1Gi": 2}),
        ([{"size": "1G", "count": 2, "node": 0}], "hugepagesz=1G hugepages=6", {"1Gi": 2}),
    ],
)
def test_pages_from_kernel_arguments_are_planned_as_the_node_offers_them(pages, args, gib):
    site = Site()
    (plan,) = deploy(site, {"hugepages": pages, "additional_kernel_args": [args]})["pools"]
    wanted = {f"hugepages-{size}": count * 2**30 for size, count in gib.items()}
    planned = left_for_pods(plan)["hugepages"]
    assert {name: count * quantity(name.partition("-")[2]) for name, count in planned.items()} == wanted
    capacity = site.nodes()[0]["status"]["capacity"]
    assert {name: quantity(capacity[name]) for name in wanted} == wanted


FREQUENCIES = {"isolated_cpu_freq": 2500000, "reserved_cpu_freq": 2800000}


@pytest.mark.parametrize(
    ("before", "after", "boots"),
    [
        (FREQUENCIES, {**FREQUENCIES, "isolated_cpu_freq": 2400000}, 0),
        ({}, {"kubelet_config": {"systemReserved": {"memory": "500Mi"}}}, 0),
        ({"kubelet_config": {"maxpods": 99, "cpuManagerPolicy": "none"}}, {"kubelet_config": {"maxPods": 99}}, 0),
        ({"kubelet_config": {"maxPod": 99}}, {"kubelet_config": {"maxPods": 99}}, 1),
        ({"kubelet_config": {"systemReserved": {"cpu": "1"}}}, {}, 1),
    ],
)
def test_an_edit_needs_allow_disruption_only_if_the_operators_output_for_the_node_changes(before, after, boots):
    site = deployed(pool(replicas=1, profile=before))
    booted = site.world.boots("a")
    (impact,) = site.deploy(pool(replicas=1, profile=after), allow=bool(boots))["impacts"]
    site.world.settle()
    assert (impact["effect"], site.world.boots("a") - booted) == ("replace" if boots else "live", boots)
