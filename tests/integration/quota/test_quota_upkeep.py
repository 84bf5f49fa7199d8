"""Tiers in a cluster that other people, and other stages of a deploy, write to as well."""

import json
import random

import pytest
from ansible_collections.cnf.tuning.plugins.module_utils._core.plan import Change
from ansible_collections.cnf.tuning.plugins.module_utils._core.problems import ValidationError
from ansible_collections.cnf.tuning.plugins.module_utils._kube.client import Response
from support.stages import on_guest_of, run_projects
from support.tenants import SHORT_LIVED, VF, admission, deploy_through, manifest, pod, project, size

PROJECTS = [project("shop", "paid", short_lived=SHORT_LIVED), project("upf", "cnf"), project("mix", "mixed")]
NAMES = [one["namespace"] for one in PROJECTS]
POLICY, BINDING = "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"
DELETE = None
EDITS = [
    *((kind, DELETE) for kind in ("ResourceQuota", "LimitRange", POLICY, BINDING)),
    ("ResourceQuota", {"spec": {"hard": {"pods": "999"}}}),
    ("ResourceQuota", {"spec": {"hard": None}}),
    ("LimitRange", {"spec": {"limits": [{"type": "Pod", "max": {"cpu": "1"}}]}}),
    ("LimitRange", {"spec": {"limits": []}}),
    (POLICY, {"spec": {"validations": [{"expression": "true"}]}}),
    (POLICY, {"spec": {"failurePolicy": "Ignore", "matchConditions": [{"name": "never", "expression": "false"}]}}),
    (POLICY, {"metadata": {"annotations": None}}),
    (BINDING, {"spec": {"validationActions": ["Audit"]}}),
    (BINDING, {"spec": {"matchResources": {"namespaceSelector": {"matchLabels": {"no": "where"}}}}}),
    ("Namespace", {"metadata": {"labels": {"cnf.tuning/tier": None}}}),
    ("Namespace", {"metadata": {"labels": {"cnf.tuning/tier": "free"}}}),
    ("Namespace", {"metadata": {"annotations": {"cnf.tuning/granted": "nvidia.com/gpu", "cnf.tuning/limited": None}}}),
]


def converge(lab, projects=PROJECTS, **how):
    task = on_guest_of(lab, timeout=60, **how)
    run_projects(task, projects)
    return [str(change) for change in task.plan.changes]


def ours(guest, kind):
    return guest.list(kind, labels="cnf.tuning/managed=true")


def state(guest):
    """A policy's revision only counts its edits, so its first validation, which quotes that, is left out."""
    found = {}
    for kind in ("ResourceQuota", "LimitRange", POLICY, BINDING, "Namespace"):
        for item in ours(guest, kind):
            metadata, spec = item["metadata"], item["spec"]
            held = {**spec, "validations": spec["validations"][1:]} if kind == POLICY else spec
            rules = metadata.get("annotations") if kind == "Namespace" else None
            found[kind, metadata.get("namespace"), metadata["name"]] = (metadata["labels"], rules, held)
    return found


@pytest.fixture(scope="module")
def deployed(lab, guest):
    converge(lab)
    return state(guest)


@pytest.mark.parametrize(("seed", "edit"), list(enumerate(EDITS)), ids=lambda value: str(value)[:60])
def test_one_run_restores_what_was_deleted_or_edited_by_hand(lab, guest, deployed, seed, edit):
    kind, patch = edit
    victim = random.Random(seed).choice(ours(guest, kind))["metadata"]
    if patch is DELETE:
        guest.delete(kind, victim["name"], victim.get("namespace"))
    else:
        guest.patch(kind, victim["name"], patch, victim.get("namespace"))
    preview = converge(lab, check=True)
    assert len(preview) == 1
    assert converge(lab) == preview
    assert state(guest) == deployed
    assert [admission(guest, name, pod(size(more={VF: 1}))) for name in NAMES] == [None, "Guaranteed", None]
    assert converge(lab) == []


def test_a_policy_that_lost_its_mark_is_refused_before_any_write(lab, guest, deployed):
    name = "cnf-tuning-tier-pods"
    guest.patch(POLICY, name, {"metadata": {"labels": None}})
    mark = lab.requests.mark()
    with pytest.raises(ValidationError, match="was not made by this collection"):
        converge(lab, [*PROJECTS, project("new", "free")])
    assert lab.requests.writes_since(mark) == []
    guest.patch(POLICY, name, {"metadata": {"labels": {"cnf.tuning/managed": "true"}}})


def test_a_namespace_that_an_earlier_stage_creates_is_not_created_twice_in_the_preview(lab, deployed):
    made = Change("Namespace dn", None, manifest("Namespace", "dn"), lambda: None)
    changes = converge(lab, [project("dn", "cnf")], check=True, earlier=[made])
    assert [change for change in changes if "Namespace" in change] == ["update Namespace dn"]


def test_users_who_can_create_projects_with_no_tier_are_warned_of(lab, guest, deployed):
    def warnings(config=None, status=200):
        def send(real_send, method, target, *rest):
            if config is not None and target == "/apis/config.openshift.io/v1/projects/cluster":
                return Response(status, json.dumps({"metadata": {"name": "cluster"}, **config}).encode())
            return real_send(method, target, *rest)

        return " ".join(deploy_through(lab, send, PROJECTS[1])["warnings"])

    assert warnings() == ""
    group = "rbac.authorization.k8s.io"
    binding = {
        "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": "self-provisioner"},
        "subjects": [{"apiGroup": group, "kind": "Group", "name": "system:authenticated:oauth"}],
    }
    guest.create(manifest("ClusterRoleBinding", "self-provisioners", api_version=f"{group}/v1", **binding))
    for config in (None, {"spec": {}}, {"spec": {"projectRequestTemplate": {"name": ""}}}):
        assert "lets system:authenticated:oauth create projects that have no tier" in warnings(config)
    assert warnings({"spec": {"projectRequestTemplate": {"name": "project-request"}}}) == ""
    assert "it is unknown whether users can create projects" in warnings({"message": "forbidden"}, 403)
    guest.patch("ClusterRoleBinding", "self-provisioners", {"subjects": None})
    assert warnings() == ""
    guest.delete("ClusterRoleBinding", "self-provisioners")
