"""A yes is given only for what was evaluated: selectors, affinity, packing, attachments and updates."""

import itertools
import random

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.answers import report_findings
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.entries import check_workloads, predict_offline
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.policy import Policy
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.predict import predict
from support.workloads import POOL, checked, container, controller, deployment, entry, plan, pod, simple

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
HOST, ZONE, VF = "kubernetes.io/hostname", "topology.kubernetes.io/zone", "openshift.io/n3"
LABELLED = plan(labels={"rack": "r7", "example.com/rank": "3"})
SMALL = container(cpu="100m")
TWO_NUMA = {**POOL["flavor"], "vcpus": 16, "ram": 32768, "numa_nodes": 2}


def answers(*manifests, pool=LABELLED, **how):
    """One workload for each manifest: its answer, and the checks that kept that from yes."""
    entries = [entry(manifest, name=f"w{index}", pinned=False) for index, manifest in enumerate(manifests)]
    found = []
    for workload in checked(*entries, pool=pool, **how)[0]:
        findings = workload["prediction"]["findings"]
        checks = {one["check"] for one in findings if one["question"] == "scheduled" and one["severity"] != "warning"}
        found.append(" ".join([workload["prediction"]["scheduled"], *sorted(checks)]))
    return found


def expression(key, operator, *values):
    return {"key": key, "operator": operator, **({"values": list(values)} if values else {})}


def on_nodes(*terms):
    return {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": t} for t in terms]}}}}


def term(app="app", key=HOST, **more):
    return {"topologyKey": key, "labelSelector": {"matchExpressions": [expression("app", "In", app)]}, **more}


def near(*terms):
    return {"affinity": {"podAffinity": {REQUIRED: list(terms)}}}


def apart(*terms):
    return {"affinity": {"podAntiAffinity": {REQUIRED: list(terms)}}}


def spread(**more):
    return {"topologySpreadConstraints": [term(**{"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", **more})]}


def sized(*cpus):
    return [deployment(container(cpu=count), name=f"d{index}") for index, count in enumerate(cpus)]


@pytest.mark.parametrize(
    ("spec", "answer"),
    [
        ({"nodeSelector": {"rack": "r7", "kubernetes.io/os": "linux", "node-role.kubernetes.io/worker": ""}}, "yes"),
        ({"nodeSelector": {"kubernetes.io/arch": "arm64"}}, "no placement"),
        ({"nodeSelector": {"node-role.kubernetes.io/master": ""}}, "no placement"),
        ({"nodeSelector": {ZONE: "nova"}}, "unknown placement"),
        (on_nodes([expression("rack", "In", "r7", "r8"), expression("example.com/rank", "Gt", "2")]), "yes"),
        (on_nodes([expression("rack", "NotIn", "r7")], [expression("rack", "Exists")]), "yes"),
        (on_nodes([expression("rack", "NotIn", "r7")], [expression("example.com/rank", "Lt", "3")]), "no placement"),
        (on_nodes([expression("rack", "DoesNotExist"), expression("gpu", "Exists")]), "no placement"),
        (on_nodes([expression("gpu", "DoesNotExist")]), "unknown placement"),
        (on_nodes([]), "no placement"),
        (on_nodes([expression("rack", "Like", "r7")]), "unknown placement"),
        (on_nodes([{"operator": "Exists"}]), "unknown placement"),
        ({"affinity": {"podAntiAffinity": {REQUIRED: "hostname"}}}, "unknown placement"),
        ({"affinity": {"nodeAfinity": {}}}, "unknown placement"),
        ({"affinity": {"podAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{}]}}}, "yes"),
        ({"nodeName": "n1"}, "unknown placement"),
        ({"schedulerName": "topo-aware-scheduler"}, "unknown placement"),
        ({"schedulingGates": [{"name": "later"}]}, "unknown placement"),
        ({"resourceClaims": [{"name": "nic"}]}, "unknown placement"),
        ({"runtimeClassName": "kata"}, "unknown runtime_class"),
        ({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}, "unknown volumes"),
        ({"containers": [container(more={"ephemeral-storage": "1Ti"})]}, "unknown ephemeral-storage"),
        (apart(term()), "no replicas"),
        (apart(term(namespaceSelector={})), "no replicas"),
        (apart(term(namespaces=["other"])), "yes"),
        (apart(term(mismatchLabelKeys=["pod-template-hash"])), "yes"),
        (apart(term(namespaceSelector={"matchLabels": {"team": "a"}})), "unknown peers"),
        (apart(term(key="rack")), "no peers"),
        (apart(term(key=ZONE)), "unknown peers"),
        (near(term()), "yes"),
        (near(term(key="rack")), "yes"),
        (near(term("db")), "unknown peers"),
        (spread(), "yes"),
        (spread(minDomains=3), "unknown packing"),
        (spread(key=ZONE), "unknown peers"),
        (spread(key=ZONE, whenUnsatisfiable="ScheduleAnyway"), "yes"),
    ],
)
def test_what_three_replicas_say_about_nodes_and_each_other(spec, answer):
    assert answers(deployment(SMALL, replicas=3, **spec)) == [answer]


def test_the_kubelets_own_limit_on_pods_counts():
    assert answers(deployment(SMALL, replicas=5), pool=plan({"kubelet_config": {"maxPods": 2}})) == ["no replicas"]


def test_different_pods_are_packed_onto_nodes_of_six_cpus():
    assert answers(*sized(4, 4, 2, 2)) == ["yes"] * 4
    assert answers(*sized(4, 4, 4, 2)) == ["yes", "yes", "no packing", "yes"]
    # The scheduler gives each small pod a node of its own.
    assert answers(*sized(2, 2, 6)) == ["yes", "yes", "unknown packing"]
    assert answers(controller("DaemonSet", container(cpu=2), name="agent"), *sized(6))[1] == "no packing"
    assert answers(*sized(4, 4), controller("Job", container(cpu=4)))[2] == "unknown packing"


def test_pods_of_different_workloads_keep_to_each_others_rules():
    everywhere = deployment(SMALL, replicas=2, name="db", **apart(term("db"), term("app")))
    assert answers(everywhere, deployment(SMALL)) == ["yes", "no packing"]
    assert answers(deployment(SMALL, **near(term("d0"))), *sized(4)) == ["yes", "yes"]
    assert answers(deployment(container(cpu=4), **near(term("d0"))), *sized(4)) == ["unknown packing", "yes"]

    def listening(name, **port):
        return deployment({**SMALL, "ports": [{"containerPort": 53, "hostPort": 53, **port}]}, replicas=2, name=name)

    assert answers(listening("a"), listening("b", protocol="UDP"), listening("c")) == ["yes", "yes", "no packing"]


def test_a_no_is_given_exactly_when_no_arrangement_exists():
    chance, seen, pool = random.Random(13), set(), plan(replicas=3)
    for _case in range(60):
        cpus = [chance.randint(1, 6) for _pod in range(chance.randint(3, 6))]
        given = {answer.split()[0] for answer in answers(*sized(*cpus), pool=pool)}
        fits = any(
            all(sum(count for count, at in zip(cpus, places) if at == node) <= 6 for node in range(3))
            for places in itertools.product(range(3), repeat=len(cpus))
        )
        assert ("no" not in given) == fits, cpus
        seen |= given
    assert seen == {"yes", "no", "unknown"}


def test_a_pool_too_large_to_arrange_is_unknown_unless_one_template_fills_it():
    many = [deployment(container(cpu="1m", memory="1Mi"), replicas=900, name=name) for name in "ab"]
    assert answers(*many, pool=plan(replicas=500)) == ["unknown packing"] * 2
    assert answers(many[0], pool=plan(replicas=500)) == ["yes"]


@pytest.mark.parametrize(
    ("init", "answer"), [("1500m", "yes"), (8, "no cpu"), (2, "no numa")], ids=["shared", "as large", "smaller"]
)
def test_an_init_container_holds_the_next_to_its_numa_node(init, answer):
    pool = plan({"topology_policy": "single-numa-node"}, flavor=TWO_NUMA)
    assert answers(pod(container(cpu=8), initContainers=[container("setup", init)]), pool=pool) == [answer]


@pytest.mark.parametrize("scope", ["container", "pod"])
def test_whole_cores_have_to_be_free_beside_those_of_an_init_container(scope):
    profile = {"topology_policy": "single-numa-node", "kubelet_config": {"topologyManagerScope": scope}}
    pool = plan(profile, flavor=TWO_NUMA, replicas=1)
    six, eight = (pod(container(cpu=cpus), initContainers=[container("setup", cpus)]) for cpus in (6, 8))
    assert answers(six, pool=pool) + answers(eight, pool=pool) == ["yes", "no cpu"]
    assert answers(pod(container(cpu=4), name="first"), six, pool=pool) == ["yes", "unknown packing"]


@pytest.mark.parametrize(
    ("policy", "memory", "answer"),
    [
        ("single-numa-node", "15700Mi", "yes"),
        ("single-numa-node", "16Gi", "unknown memory"),
        ("single-numa-node", "16385Mi", "no numa"),
        ("best-effort", "26000Mi", "yes"),
        ("best-effort", "27500Mi", "unknown memory"),
    ],
)
def test_memory_that_the_kernel_may_take_is_no_yes(policy, memory, answer):
    pool = plan({"topology_policy": policy}, flavor=TWO_NUMA)
    assert answers(pod(container(memory=memory)), pool=pool) == [answer]


def test_a_pod_in_doubt_may_take_the_room_of_the_next():
    pool = plan({"topology_policy": "best-effort"}, flavor=TWO_NUMA, replicas=1)
    pods = [pod(container(memory=memory), name=f"p{at}") for at, memory in enumerate(["1Gi", "26000Mi", "100Mi"])]
    assert answers(*pods, pool=pool) == ["yes", "unknown memory", "unknown memory"]


def test_an_init_container_may_still_hold_its_memory_when_the_next_pod_comes():
    pool = plan({"topology_policy": "single-numa-node"}, flavor=TWO_NUMA, replicas=1)
    pages = {"hugepages-1Gi": "1Gi"}  # these are on NUMA node 0
    first = pod(container(memory="1Gi"), name="first", initContainers=[container("setup", "100m", "9Gi")])
    assert answers(first, pod(container(memory="4Gi", more=pages)), pool=pool) == ["yes", "unknown memory"]


def test_an_init_containers_memory_keeps_the_next_from_spanning_numa_nodes():
    pool = plan({"topology_policy": "restricted"}, flavor=TWO_NUMA)
    wide = container(cpu=10, memory="20Gi")
    assert answers(pod(wide), pool=pool) == ["yes"]
    assert answers(pod(wide, initContainers=[container("setup", "100m")]), pool=pool) == ["no numa"]


@pytest.mark.parametrize(("first", "error"), [(0, "TopologyAffinityError"), (1, "UnexpectedAdmissionError")])
def test_the_refusal_of_too_much_memory_depends_on_the_containers_before(first, error):
    manifest = pod(container(memory="17Gi"), initContainers=[container("setup", "100m")] * first)
    _workloads, problems = checked(entry(manifest), pool=plan({"topology_policy": "single-numa-node"}, flavor=TWO_NUMA))
    assert [f"refuse the pod with {error}" in str(one) for one in problems.errors] == [True]


def test_pages_of_only_an_init_container_are_not_aligned_for_the_whole_pod():
    profile = {"topology_policy": "single-numa-node", "kubelet_config": {"topologyManagerScope": "pod"}}
    pool, pages = plan(profile, flavor=TWO_NUMA), {"hugepages-1Gi": "1Gi"}
    first = [container("setup", "100m", more=pages)]
    assert answers(pod(container(cpu=8), initContainers=first), pool=pool) == ["unknown numa"]
    assert answers(pod(container(more=pages), initContainers=first), pool=pool) == ["yes"]


def test_pods_that_fit_a_node_but_not_its_numa_nodes_are_no_yes():
    pool = plan({"topology_policy": "single-numa-node"}, flavor=TWO_NUMA, replicas=1)
    assert answers(*sized(4, 6, 4), pool=pool) == ["yes", "yes", "unknown packing"]


ATTACHED = plan(network={"attachments": [{"namespace": "cnf"}]})


def naming(networks, *containers, replicas=1):
    return deployment(*containers, replicas=replicas, annotations={"k8s.v1.cni.cncf.io/networks": networks})


@pytest.mark.parametrize(
    ("manifest", "answer"),
    [
        (naming("n3", replicas=2), "yes"),
        (naming('[{"name": "n3", "namespace": "cnf"}]', replicas=3), "no replicas"),
        (naming("n3", container(), container("b", more={VF: 1}), replicas=2), "yes"),
        (naming("n3, n3@second"), "no devices"),
        (naming("n3, n3", container(more={VF: 1})), "no devices"),
        (naming("macvlan"), "unknown devices"),
        (naming("[n3"), "unknown devices"),
    ],
)
def test_an_attachment_brings_its_vf(manifest, answer):
    assert answers(manifest, pool=ATTACHED) == [answer]


def test_an_injected_vf_is_charged_and_without_the_injector_has_to_be_asked_for():
    assert f"is given no {VF}" in str(checked(entry(naming("n3")), pool=ATTACHED, project={"hard": {"pods": 9}})[1])
    workloads = check_workloads(
        [entry(naming("n3"))], [ATTACHED], [], "workloads", problems := Problems(), injector=False
    )
    predict_offline(workloads, problems)
    assert f"Give it {VF}: 1" in str(problems.errors[0])


def test_an_attachment_among_the_manifests_counts_too():
    own = {**simple("NetworkAttachmentDefinition", "own"), "apiVersion": "k8s.cni.cncf.io/v1"}
    own["metadata"]["annotations"] = {"k8s.v1.cni.cncf.io/resourceName": VF}
    assert "a node takes 1" in str(checked(entry(own, naming("own", replicas=3)))[1].errors[0])


def test_room_for_an_update_is_judged_once_all_workloads_have_theirs():
    entries = [entry(manifest, name=f"w{index}") for index, manifest in enumerate(sized(2, 2))]
    assert checked(*entries, project={"hard": {"requests.cpu": 6}})[1].warnings == []
    warnings = checked(*entries, project={"hard": {"requests.cpu": 5}})[1].warnings
    assert [warning.remediation.endswith("raise requests.cpu to 6") for warning in warnings] == [True, True]
    entries = [entry(manifest, name=f"w{index}") for index, manifest in enumerate(sized(4, 4))]
    assert ["fills the pool" in warning.message for warning in checked(*entries)[1].warnings] == [True, True]


@pytest.mark.parametrize(
    ("key", "value", "runtimes", "answer"),
    [
        ("cpu-quota.crio.io/app", "disable", ["cri-o://1.33.4-2.rhaos4.20.el9"], "no"),
        ("cpu-quota.crio.io/app", "disable", ["cri-o://1.36.4", "cri-o://1.36.3"], "no"),
        ("cpu-quota.crio.io/app", "disable", ["cri-o://1.36.4"], "yes"),
        ("cpu-quota.crio.io/app", "disable", [], "unknown"),
        ("cpu-quota.crio.io/app", "disable", ["cri-o://1.37.0", "containerd://2.1.0"], "unknown"),
        ("irq-load-balancing.crio.io", "housekeeping", ["cri-o://1.34.2"], "no"),
        ("irq-load-balancing.crio.io", "housekeeping", ["cri-o://1.34.3"], "yes"),
        ("cpu-c-states.crio.io/app", "disable", ["cri-o://9.0.0"], "no"),
        ("cpu-quota.crio.io", "disable", [], "yes"),
    ],
)
def test_an_annotation_is_judged_by_the_nodes_cri_o(key, value, runtimes, answer):
    workloads = check_workloads(
        [entry(pod(annotations={key: value}, runtimeClassName=LABELLED["runtime_class"]))],
        [plan()],
        [],
        "workloads",
        problems := Problems(),
    )
    nodes = [{"containerRuntimeVersion": version} for version in runtimes]
    (prediction,) = predict(workloads, {"cnf": Policy()}, runtimes={"demo-cnf": nodes})
    report_findings(workloads[0], prediction, problems)
    assert (prediction["pinned"], bool(problems.warnings)) == (answer, answer == "unknown")


@pytest.mark.parametrize(
    ("hooks", "kept"), [("test-success", False), ("pre-delete, post-rollback", False), ("test,pre-upgrade", True)]
)
def test_only_the_hooks_of_an_install_or_upgrade_are_applied(hooks, kept):
    (workload,), problems = checked(entry(pod(), pod(name="hook", annotations={"helm.sh/hook": hooks})))
    assert (len(workload["manifests"]), len(problems.warnings)) == (1 + kept, 1 - kept)


@pytest.mark.parametrize(("cpus", "warned"), [((6,), ["w0"]), ((4, 4, 2), ["w2"]), ((4, 4, "1500m"), [])])
def test_a_node_that_is_left_no_cpu_for_openshifts_own_pods_is_warned_of(cpus, warned):
    entries = [entry(manifest, name=f"w{index}", pinned=False) for index, manifest in enumerate(sized(*cpus))]
    assert [one.value for one in checked(*entries)[1].warnings if "under 500m" in one.message] == warned
