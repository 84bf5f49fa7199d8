"""The three ValidatingAdmissionPolicies that all projects share, and a way to ask whether they are in force."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._core.plan import Change
from ..._core.task import Task
from ..._kube.client import ApiError, Client
from ..._kube.edits import plan_delete, plan_edit
from ..._model.objects import (
    ANNOTATION_PREFIX,
    Object,
    annotations_of,
    describe,
    is_ours,
    labels_of,
    name_of,
    new_object,
)
from ..._model.quota import expressions
from ..._model.quota.labels import RULES, TIER
from ..._model.resources import Resource

_API = "admissionregistration.k8s.io/v1"
POLICY = Resource(_API, "ValidatingAdmissionPolicy", "validatingadmissionpolicies", namespaced=False)
BINDING = Resource(_API, "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", namespaced=False)

# A server loads policies and namespaces into caches, and no status says when. So each policy refuses one PodTemplate,
# which bears its own name, with a message that quotes its revision and the namespace's rules as the server sees them.
# Unlike a pod, a PodTemplate meets no other admission check on the way.
_PROBE = Resource("v1", "PodTemplate", "podtemplates")
_REVISION = ANNOTATION_PREFIX + "revision"
_IN_A_TIER = {"matchExpressions": [{"key": TIER, "operator": "Exists"}]}


@dataclass(frozen=True)
class _Definition:
    name: str
    group: str
    resources: list[str]
    operations: list[str]
    variables: Mapping[str, str]
    checks: Sequence[expressions.Check]
    condition: str = ""
    # A namespace selector sees only a namespace's new labels, so it would miss their removal.
    selector: str = "namespaceSelector"


_DEFINITIONS = (
    _Definition(
        "cnf-tuning-tier-pods",
        "",
        ["pods", "pods/resize"],
        ["CREATE", "UPDATE"],
        expressions.POD_VARIABLES,
        expressions.POD_CHECKS,
        expressions.POD_CONDITION,
    ),
    _Definition(
        "cnf-tuning-tier-claims",
        "resource.k8s.io",
        ["resourceclaims"],
        ["CREATE"],
        expressions.NAMESPACE_VARIABLES,
        expressions.CLAIM_CHECKS,
    ),
    _Definition(
        "cnf-tuning-tier-namespaces",
        "",
        ["namespaces", "namespaces/status", "namespaces/finalize"],
        ["UPDATE"],
        expressions.NAMESPACE_VARIABLES,
        expressions.GUARD_CHECKS,
        selector="objectSelector",
    ),
)


def is_served(client: Client) -> bool:
    return client.discover(_API, POLICY.kind) is not None


def plan_policies(task: Task, client: Client) -> tuple[list[Object], list[Change]]:
    """The policies and bindings as they should be, and the writes that make them so."""
    wanted, changes = [], []
    for definition in _DEFINITIONS:
        live = client.get(POLICY, definition.name)
        stored = annotations_of(live).get(_REVISION, "") if live else ""
        revision = int(stored) if stored.isdecimal() else 1
        if live and live["spec"] != _policy(definition, revision)["spec"]:
            revision += 1
        binding = new_object(
            BINDING, definition.name, spec={"policyName": definition.name, "validationActions": ["Deny"]}
        )
        for resource, manifest, found in (
            (POLICY, _policy(definition, revision), live),
            (BINDING, binding, client.get(BINDING, definition.name)),
        ):
            wanted.append(manifest)
            changes.append(_plan_one(task, client, resource, manifest, found))
    return wanted, [change for change in changes if change]


def plan_removal(task: Task, client: Client) -> list[Change]:
    found = [(kind, client.get(kind, definition.name)) for kind in (BINDING, POLICY) for definition in _DEFINITIONS]
    return [plan_delete(task.plan, client, kind, live) for kind, live in found if live and is_ours(live)]


def not_in_force(client: Client, policies: Sequence[Object], namespace: Object) -> list[str]:
    """The policies that the server does not yet apply to this Namespace with its present rules."""
    name, tier = name_of(namespace), labels_of(namespace)[TIER]
    seen = ";".join([tier, *(annotations_of(namespace).get(key, "") for key in RULES)])
    missing = []
    for policy in policies:
        if policy["kind"] != POLICY.kind:
            continue
        probe = new_object(
            _PROBE, name_of(policy), name, template={"spec": {"containers": [{"name": "a", "image": "a"}]}}
        )
        probe["metadata"]["labels"][TIER] = tier
        try:
            client.create(_PROBE, probe, dry_run=True)
            answer = "it let a dry run pass"
        except ApiError as error:
            if error.status not in (403, 404, 422) or "cannot create resource" in error.message:
                raise
            answer = error.message
        if f"in force: revision {annotations_of(policy)[_REVISION]} [{seen}]" not in answer:
            missing.append(f"{describe(POLICY, policy)} is not in force in {name} ({answer})")
    return missing


def _plan_one(task: Task, client: Client, resource: Resource, manifest: Object, live: Object | None) -> Change | None:
    if not live:
        # Applied, not created: another run, for other projects, may be making the same object.
        return task.plan.add(describe(resource, manifest), None, manifest, lambda: client.apply(resource, manifest))
    if not is_ours(live):
        task.problems.error(describe(resource, live), None, "exists, and was not made by this collection", "Rename it")

    def edit(item: Object) -> None:
        item["spec"] = manifest["spec"]
        for key, value in annotations_of(manifest).items():
            item["metadata"].setdefault("annotations", {})[key] = value

    return plan_edit(task.plan, client, resource, live, edit)


def _policy(definition: _Definition, revision: int) -> Object:
    """Spells out the server's defaults, so that the stored spec can be compared as it is."""
    seen = " + ';' + ".join(["variables.tier", *(f"string(variables.rules[?'{key}'].orValue(''))" for key in RULES)])
    probe = (f"request.kind.kind != '{_PROBE.kind}'", f"'in force: revision {revision} [' + {seen} + ']'")
    spec: dict[str, Any] = {
        "failurePolicy": "Fail",
        "matchConstraints": {
            "matchPolicy": "Equivalent",
            "namespaceSelector": {},
            "objectSelector": {},
            definition.selector: _IN_A_TIER,
            "resourceRules": [
                _rule(definition.group, definition.resources, definition.operations),
                {**_rule("", [_PROBE.plural], ["CREATE"]), "resourceNames": [definition.name]},
            ],
        },
        "variables": [{"name": name, "expression": text} for name, text in definition.variables.items()],
        "validations": [
            {"expression": holds, "messageExpression": message, "reason": "Forbidden"}
            for holds, message in (probe, *definition.checks)
        ],
    }
    if definition.condition:
        spec["matchConditions"] = [{"name": "can-change-the-charge", "expression": definition.condition}]
    policy = new_object(POLICY, definition.name, spec=spec)
    policy["metadata"]["annotations"] = {_REVISION: str(revision)}
    return policy


def _rule(group: str, resources: list[str], operations: list[str]) -> Object:
    return {"apiGroups": [group], "apiVersions": ["*"], "resources": resources, "operations": operations, "scope": "*"}
