"""Each kind of no that the pool's plan and the project can give, with its mend."""

from types import SimpleNamespace

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._model.pods import pod_total
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.predict import prediction_lines
from support.workloads import POOL, checked, container, controller, deployment, entry, plan, pod

STRICT = {"topology_policy": "single-numa-node"}
TWO_NUMA = {**POOL["flavor"], "vcpus": 16, "ram": 32768, "numa_nodes": 2}
NO_QUOTA = {"cpu-quota.crio.io": "disable"}
RUNTIME = plan()["runtime_class"]
VF, PAGES = "openshift.io/n3", "hugepages-1Gi"
ROOMY = {"requests.cpu": 100, "requests.memory": "100Gi"}


def predicted(*manifests, pool=None, project=None, **options):
    (workload,), problems = checked(entry(*manifests, **options), pool=pool, project=project)
    prediction = workload["prediction"]
    assert len(problems.errors) == len(of(prediction, "error"))
    return prediction


def of(prediction, severity):
    return [found for found in prediction["findings"] if found["severity"] == severity]


def only_error(prediction):
    (found,) = of(prediction, "error")
    assert prediction[found["question"]] == "no"
    return found["check"], f"{found['reason']}. {found['mend']}"


def test_a_guaranteed_pod_with_whole_cpus_is_pinned():
    manifest = deployment(container(more={VF: 1, PAGES: "2Gi"}), container("log", "100m", "64Mi"))
    (workload,), problems = checked(entry(manifest))
    assert problems.errors == problems.warnings == []
    assert prediction_lines(SimpleNamespace(**workload), workload["prediction"])[:3] == [
        "workload cnf/app on demo-cnf: admitted unknown, scheduled yes, pinned yes",
        "  1 x Deployment app: Guaranteed; exclusive CPUs: 2 for app; a node takes 1",
        "    each requests cpu 2100m, memory 1088Mi, openshift.io/n3 1, hugepages-1Gi 2Gi",
    ]


@pytest.mark.parametrize(("cpus", "mend"), [(3, "Ask for 2 or 4 CPUs"), (1, "Ask for 2 CPUs")])
def test_half_a_core_is_an_smt_alignment_error(cpus, mend):
    check, text = only_error(predicted(pod(container(cpu=cpus)), pool=plan(STRICT)))
    assert check == "smt_alignment"
    assert text.endswith(f"SMTAlignmentError. {mend}")


def test_an_smt_alignment_error_does_not_depend_on_what_the_entry_expects():
    manifest = pod(initContainers=[container("setup", 1)])
    assert "container setup" in only_error(predicted(manifest, pool=plan(STRICT), pinned=False))[1]


def test_half_a_core_is_a_warning_under_other_policies_and_nothing_without_smt():
    assert [one["check"] for one in of(predicted(pod(container(cpu=3))), "warning")] == ["smt_alignment"]
    prediction = predicted(pod(container(cpu=3)), pool=plan({**STRICT, "disable_smt": True, "reserved_count": 1}))
    assert prediction["pinned"] == "yes"


UNEVEN = {
    "name": "log",
    "image": "log",
    "resources": {"requests": {"cpu": "100m"}, "limits": {"cpu": "1", "memory": "1Gi"}},
}
NOES = {
    "a sidecar without limits": (
        pod(container(), container("log", None, None)),
        "qos",
        "container log has no cpu limit",
    ),
    "an init container": (
        pod(initContainers=[container("setup", 2, None)]),
        "qos",
        "init container setup has no memory",
    ),
    "a request below the limit": (pod(container(), UNEVEN), "qos", "log requests 100m cpu of a limit of 1"),
    "no resources": (pod(container(cpu=None, memory=None)), "qos", "the pod is BestEffort"),
    "a zero limit": (pod(container(cpu=0)), "qos", "has no cpu limit"),
    "a fraction": (pod(container(cpu="1500m")), "whole_cpus", "Ask for 2, or set pinned: false"),
    "pod-level resources": (pod(resources={"limits": {"cpu": 2, "memory": "1Gi"}}), "pod_level_resources", "Move"),
    "too many CPUs": (pod(container(cpu=8)), "cpu", "offers 6. Ask for at most 6"),
    "too much memory": (pod(container(memory="12Gi")), "memory", "offers 11188Mi"),
    "too many pages": (pod(container(more={PAGES: "5Gi"})), "hugepages", "at most 4Gi"),
    "another page size": (pod(container(more={"hugepages-2Mi": "2Mi"})), "hugepages", "Ask for hugepages-1Gi"),
    "too many VFs": (pod(container(more={VF: 2})), "devices", "at most 1"),
    "another network": (pod(container(more={"openshift.io/n6": 1})), "devices", "Ask for openshift.io/n3"),
    "too many replicas": (deployment(container(more={VF: 1}), replicas=3), "replicas", "Give the pool 3 nodes"),
    "replicas that do not pack": (deployment(container(cpu=4), replicas=3), "replicas", "a node takes 1 (for its cpu)"),
    "a host port": (deployment(container(ports=[{"hostPort": 80}]), replicas=3), "replicas", "host port"),
    "another pool": (pod(nodeSelector={"hypershift.openshift.io/nodePool": "b"}), "placement", "has demo-cnf"),
    "another runtime class": (pod(runtimeClassName="performance-x"), "runtime_class", f"runtimeClassName: {RUNTIME}"),
    "part of a page": (pod(container(more={PAGES: "512Mi"})), "resources", "not whole pages"),
    "no runtime class": (pod(annotations=NO_QUOTA), "crio_annotation", f"Set runtimeClassName: {RUNTIME}"),
    "a wrong value": (
        pod(annotations={"cpu-quota.crio.io": "false"}, runtimeClassName=RUNTIME),
        "crio_annotation",
        "Write disable",
    ),
    "a misspelt annotation": (pod(annotations={"cpu-qouta.crio.io": "disable"}), "crio_annotation", "Write cpu-quota."),
    "an annotation for no container": (
        pod(annotations={"cpu-quota.crio.io/ap": "disable"}, runtimeClassName=RUNTIME),
        "crio_annotation",
        "Write 'app'",
    ),
    "shared CPUs": (
        pod(annotations={"cpu-shared.crio.io/app": "enable"}, runtimeClassName=RUNTIME),
        "crio_annotation",
        "mixed CPUs",
    ),
    "an annotation on the controller": (
        {**deployment(runtimeClassName=RUNTIME), "metadata": {"name": "app", "annotations": NO_QUOTA}},
        "crio_annotation",
        "Move it to the pod template",
    ),
}


@pytest.mark.parametrize(("manifest", "check", "words"), NOES.values(), ids=NOES)
def test_each_no_names_its_cause_and_mend(manifest, check, words):
    found, text = only_error(predicted(manifest))
    assert (found, words in text) == (check, True), text


def test_annotations_do_nothing_for_a_pod_that_is_not_pinned():
    manifest = pod(container(cpu="500m"), annotations=NO_QUOTA, runtimeClassName=RUNTIME)
    assert [one["check"] for one in of(predicted(manifest), "error")] == ["whole_cpus", "crio_annotation"]
    relaxed = predicted(manifest, pinned=False)
    assert (of(relaxed, "error"), len(of(relaxed, "warning")), relaxed["pinned"]) == ([], 1, "no")


def test_a_pool_without_a_profile_pins_nothing_and_is_not_expected_to():
    assert of(predicted(pod(), pool=plan(None)), "error") == []
    assert only_error(predicted(pod(), pool=plan(None), pinned=True))[0] == "cpu_manager"


def test_only_the_pods_that_ask_for_whole_cpus_have_to_be_pinned():
    helper = deployment(container("api", "200m", None), name="api")
    assert predicted(deployment(), helper)["pinned"] == "yes"
    assert only_error(predicted(deployment(), deployment(container("api", "200m"), name="api"), pinned=["api"]))[0] == (
        "whole_cpus"
    )
    assert "Write 'app'" in only_error(predicted(deployment(), pinned=["apq"]))[1]


@pytest.mark.parametrize(
    ("policy", "cpus", "pages", "fits"),
    [
        ("single-numa-node", 8, None, True),
        ("single-numa-node", 10, None, False),
        ("single-numa-node", 6, "1Gi", True),
        ("single-numa-node", 8, "1Gi", False),  # the pages are beside the reserved CPUs
        ("restricted", 8, "1Gi", False),
        ("restricted", 10, None, False),  # two nodes for the CPUs, and one for the memory
        ("best-effort", 10, "1Gi", True),
    ],
)
def test_numa_alignment_where_the_policy_demands_it(policy, cpus, pages, fits):
    pool = plan({"topology_policy": policy}, flavor=TWO_NUMA)
    prediction = predicted(pod(container(cpu=cpus, more={PAGES: pages})), pool=pool)
    assert [one["check"] for one in of(prediction, "error")] == ([] if fits else ["numa"])


def test_restricted_admits_what_needs_two_nodes_for_both_cpus_and_memory():
    pool = plan({"topology_policy": "restricted"}, flavor=TWO_NUMA)
    assert predicted(pod(container(cpu=10, memory="20Gi")), pool=pool)["scheduled"] == "yes"


def test_numa_nodes_bound_the_pods_of_a_node():
    pool = plan(STRICT, flavor=TWO_NUMA, replicas=1)
    manifest = deployment(container(cpu=4, more={PAGES: "1Gi"}), replicas=2)
    assert "a node takes 1 (for its NUMA alignment)" in only_error(predicted(manifest, pool=pool))[1]


def test_workloads_share_their_pool_and_their_quota():
    entries = [entry(pod(container(more={VF: 1}), name=name), name=name) for name in "abc"]
    workloads, _problems = checked(*entries, project={"hard": {**ROOMY, f"requests.{VF}": 2}})
    assert [[one["check"] for one in of(workload["prediction"], "error")] for workload in workloads] == [
        [],
        [],
        ["quota", "pool_total"],
    ]


def test_a_deployment_that_fills_the_pool_could_never_roll():
    full = container(more={VF: 1})
    assert [one["check"] for one in of(predicted(deployment(full, replicas=2)), "warning")] == ["surge"]
    recreating = controller("Deployment", full, own={"replicas": 2, "strategy": {"type": "Recreate"}})
    assert of(predicted(recreating), "warning") == []


@pytest.mark.parametrize("surge", [0, "0%"])
def test_a_deployment_that_may_not_surge_rolls_in_a_full_pool(surge):
    """Where both bounds come to 0, the controller takes one pod down."""
    own = {"replicas": 2, "strategy": {"rollingUpdate": {"maxSurge": surge}}}
    assert of(predicted(controller("Deployment", container(more={VF: 1}), own=own)), "warning") == []


def test_a_daemon_set_needs_a_node_to_become_ready():
    check, text = only_error(predicted(controller("DaemonSet"), pool=plan(replicas=0)))
    assert (check, "Give the pool 1 node," in text) == ("replicas", True)


def test_what_the_plan_does_not_tell_is_unknown():
    by_name = plan({**STRICT, "reserved_count": None, "reserved": "0-1", "isolated": "2-7"}, flavor="nfv")
    prediction = predicted(pod(container(cpu=3)), pool=by_name)
    assert (prediction["scheduled"], prediction["pinned"]) == ("unknown", "unknown")
    assert predicted(pod(container(more={"nvidia.com/gpu": 1})))["scheduled"] == "unknown"


@pytest.mark.parametrize(
    ("manifest", "project", "words"),
    [
        (deployment(replicas=3), {"hard": {"requests.cpu": 4}}, "3 pods need 6 of requests.cpu"),
        (controller("DaemonSet"), {"hard": {"limits.cpu": 3}}, "Raise limits.cpu to 4"),
        (pod(container(more={VF: 1})), {"hard": ROOMY}, "Add requests.openshift.io/n3"),
        (pod(container(cpu=4)), {"max": {"cpu": 2}}, "over the maximum of 2"),
        (pod(), {"tier": "free"}, "allows 0"),
        (pod(), {"tier": "paid", "overcommit": True}, "overcommitted"),
    ],
)
def test_a_project_can_say_no(manifest, project, words):
    assert words in only_error(predicted(manifest, project=project))[1]


def test_a_projects_defaults_decide_the_qos_class():
    manifest = pod(container(), container("log", None, None))
    prediction = predicted(manifest, project={"hard": ROOMY, "defaults": {"cpu": "100m", "memory": "64Mi"}})
    assert (prediction["pinned"], prediction["pods"][0]["requests"]["cpu"]) == ("yes", "2100m")


def test_any_kind_with_a_pod_template_is_predicted():
    job = controller("Job", own={"parallelism": 5, "completions": 2})
    cron = {**job, "kind": "CronJob", "spec": {"jobTemplate": {"spec": job["spec"]}}}
    custom = {**deployment(replicas=3), "apiVersion": "example.com/v1", "kind": "Rollout"}
    pods = predicted(job, cron, custom)["pods"]
    assert [(one["owner"], one["replicas"]) for one in pods] == [("Job app", 2), ("CronJob app", 2), ("Rollout app", 3)]


def test_init_containers_and_sidecars_count_as_the_scheduler_counts_them():
    sidecar = container("proxy", 1, restartPolicy="Always")
    first = pod(initContainers=[container("setup", 4), sidecar])["spec"]
    second = pod(initContainers=[sidecar, container("setup", 4)], overhead={"cpu": "250m"})["spec"]
    assert (pod_total(first, "requests")["cpu"], pod_total(second, "requests")["cpu"]) == (4, 5.25)
