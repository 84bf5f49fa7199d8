"""Workloads on a pool that the site does not manage."""

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import Problems
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.entries import check_workloads, predict_offline
from ansible_collections.cnf.tuning.plugins.module_utils._model.workload.unmanaged import unmanaged_plan
from support.workloads import container, entry, plan, pod

SELECTOR = {"hypershift.openshift.io/nodePool": "demo"}
TAINT = {"key": "infra", "effect": "NoSchedule"}


def node(cpu="3500m", taints=()):
    status = {"allocatable": {"cpu": cpu, "memory": "7Gi"}}
    return {"metadata": {"labels": SELECTOR}, "spec": {"taints": list(taints)}, "status": status}


def judged(manifest, nodes, pool="demo", **options):
    problems, given = Problems(), [entry(manifest, pool=pool, **options)]
    workloads = check_workloads(
        given, [plan()], [], "cnf_workloads", problems, other_pool=lambda name: unmanaged_plan(name, SELECTOR, nodes)
    )
    return predict_offline(workloads, problems), problems


@pytest.mark.parametrize(
    ("manifest", "nodes", "words"),
    [
        (pod(), [node()], None),
        (pod(), None, None),
        (pod(container(cpu=4)), [node()], "needs 4 of cpu, and a node offers 3500m"),
        (pod(container(cpu=4)), [node(), node("8")], None),
        (pod(container(more={"hugepages-1Gi": "1Gi"})), [node()], "of hugepages-1Gi, and a node offers 0"),
        (pod(container(more={"example.com/gpu": 1})), [node()], None),
        (pod(nodeSelector={"disk": "ssd"}), [node()], "lacks the label disk=ssd"),
        (pod(), [node(taints=[TAINT])], "no toleration for the taint infra:NoSchedule"),
        (pod(tolerations=[{"key": "infra", "operator": "Exists"}]), [node(taints=[TAINT])], None),
        (pod(), [node(taints=[{**TAINT, "key": "node.kubernetes.io/unschedulable"}])], None),
    ],
)
def test_the_real_nodes_can_refuse_a_pod_and_never_promise_it_a_place(manifest, nodes, words):
    (prediction,), problems = judged(manifest, nodes)
    assert prediction["scheduled"] == ("no" if words else "unknown")
    assert [words in str(error) for error in problems.errors] == [True] * bool(words)


@pytest.mark.parametrize(("cpu", "answer"), [(2, "unknown"), ("500m", "no")])
def test_pinning_is_unknown_unless_no_kubelet_would_pin(cpu, answer):
    (prediction,), problems = judged(pod(container(cpu=cpu)), [node()], pinned=True)
    assert (prediction["pinned"], bool(problems.errors)) == (answer, answer == "no")


@pytest.mark.parametrize(
    ("pool", "nodes", "words"),
    [
        ("dmeo", [], "the cluster has no node in a pool of that name"),
        ("demo-cfn", None, "Write 'demo-cnf'"),
        ("demo,a!=b", [node()], "is not among the valid pools"),
    ],
)
def test_a_slip_in_the_name_is_still_refused(pool, nodes, words):
    predictions, problems = judged(pod(), nodes, pool)
    assert not predictions and words in str(problems.errors[0])
