"""Whether a pod may run on its pool's nodes at all, by what it says about nodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..objects import Object
from ..profile.fields import listed
from ..selectors import holds, requirements
from .answers import Answers
from .node import NodeShape
from .templates import Template, dig

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"

# What the prediction can read. A tuple lists a text's values, and a key that ends in ! must be there.
_EXPRESSION = {"key!": str, "operator!": ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"), "values": [str]}
_SELECTOR = {"matchLabels": {str: str}, "matchExpressions": [_EXPRESSION]}
_PEERS = {"topologyKey!": str, "labelSelector": _SELECTOR, "matchLabelKeys": [str]}
_POD_TERMS = {
    REQUIRED: [{**_PEERS, "namespaces": [str], "namespaceSelector": _SELECTOR, "mismatchLabelKeys": [str]}],
    PREFERRED: list,
}
_READABLE = {
    "nodeSelector": {str: str},
    "affinity": {
        "nodeAffinity": {REQUIRED: {"nodeSelectorTerms!": [{"matchExpressions": [_EXPRESSION]}]}, PREFERRED: list},
        "podAffinity": _POD_TERMS,
        "podAntiAffinity": _POD_TERMS,
    },
    "topologySpreadConstraints": [
        {
            **_PEERS,
            "maxSkew!": int,
            "minDomains": int,
            "whenUnsatisfiable!": ("DoNotSchedule", "ScheduleAnyway"),
            "nodeAffinityPolicy": ("Honor",),
            "nodeTaintsPolicy": ("Honor", "Ignore"),
        }
    ],
    "schedulerName": ("default-scheduler",),
    "nodeName": ("",),
    "schedulingGates": [()],
    "resourceClaims": [()],
}


def readable_rules(template: Template, findings: Answers) -> Object:
    """The fields that decide where the pod may run, without those that hold something that is not evaluated."""
    rules = {}
    for name, form in _READABLE.items():
        value = template.spec.get(name)
        strange = None if value is None else next(_unreadable(value, form, name), None)
        if strange:
            findings.add("unknown", "scheduled", "placement", template.title, f"its {strange} is not predicted")
        elif value:
            rules[name] = value
    return rules


def _unreadable(value: Any, form: Any, path: str) -> Iterator[str]:
    if isinstance(form, dict) and isinstance(value, dict):
        yield from (path for key in form if str(key).endswith("!") and key[:-1] not in value)
        for key, item in value.items():
            yield from _unreadable(item, form.get(key) or form.get(f"{key}!") or form.get(str, ()), f"{path}.{key}")
    elif isinstance(form, list) and isinstance(value, list):
        yield from (strange for item in value for strange in _unreadable(item, form[0], path))
    elif not (value in form if isinstance(form, tuple) else type(value) is form):
        yield path


def check_placement(template: Template, rules: Object, plan: Object, shape: NodeShape, findings: Answers) -> None:
    def judge(what: str, terms: list[list[Object]], remediation: str) -> None:
        """A node must meet all the requirements of any one term."""
        verdicts = [[(each, _verdict(each, shape.labels)) for each in term] for term in terms]
        possible = [term for term in verdicts if term and all(verdict is not False for _each, verdict in term)]
        if not possible:
            unmet = [_unmet(each, shape) for term in verdicts for each, verdict in term if verdict is False]
            reason = f"its {what} {'; or it '.join(unmet) or 'has no requirement, so it matches no node'}"
            findings.add("error", "scheduled", "placement", template.title, reason, remediation)
        elif not any(all(verdict for _each, verdict in term) for term in possible):
            key = next(each["key"] for each, verdict in possible[0] if verdict is None)
            reason = f"its {what} depends on the label {key}, which the site does not give to pool {shape.pool}"
            findings.add("unknown", "scheduled", "placement", template.title, reason, "Add it to the pool's labels")

    runtime_class, wanted = template.spec.get("runtimeClassName"), plan.get("runtime_class")
    if "nodeSelector" in rules:
        judge("nodeSelector", [requirements({"matchLabels": rules["nodeSelector"]})], "Take that out of the selector")
    if required := dig(rules, "affinity", "nodeAffinity", REQUIRED):
        terms = [term.get("matchExpressions", []) for term in required["nodeSelectorTerms"]]
        judge("node affinity", terms, "Correct the term, or the pool's labels")
    # The operator copies the profile's selector to its RuntimeClass, and admission copies that to the pod.
    if runtime_class and runtime_class == wanted:
        selector = requirements({"matchLabels": dig(plan, "profile", "spec", "nodeSelector")})
        judge("runtime class", [selector], "Set the profile's node_selector")
    elif str(runtime_class).startswith("performance-"):
        reason = f"its runtime class, {runtime_class}, is not that of pool {shape.pool}"
        remediation = f"Set runtimeClassName: {wanted}" if wanted else "Give the pool a profile"
        findings.add("error", "scheduled", "runtime_class", template.title, reason, remediation)
    elif runtime_class and not template.admitted:
        reason = f"the node selector and overhead of its runtime class, {runtime_class}, are not known"
        findings.add("unknown", "scheduled", "runtime_class", template.title, reason)
    claimed = any("persistentVolumeClaim" in one or "ephemeral" in one for one in listed(template.spec, "volumes"))
    if claimed or dig(template.owner, "spec", "volumeClaimTemplates"):
        reason = "whether its volume claims can be bound on these nodes is not predicted"
        findings.add("unknown", "scheduled", "volumes", template.title, reason)


def _verdict(requirement: Object, labels: Mapping[str, str | None]) -> bool | None:
    """None for a label that the site does not tell: the platform, an operator or a person may have set it."""
    return holds(requirement, labels[requirement["key"]]) if requirement["key"] in labels else None


def _unmet(requirement: Object, shape: NodeShape) -> str:
    key, values, value = requirement["key"], requirement.get("values", []), shape.labels[requirement["key"]]
    equal = requirement["operator"] == "In" and len(values) == 1
    wanted = f"{key}={values[0]}" if equal else f"{key} {requirement['operator']} {', '.join(values)}".strip()
    return f"wants {wanted}, and pool {shape.pool} has {'no such label' if value is None else value or 'it'}"
