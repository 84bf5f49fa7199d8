"""The VFs that a pod gets by naming attachments.

The SR-IOV operator's injector gives the first container one for each, unless some container asks for that resource
itself (k8snetworkplumbingwg/network-resources-injector, pkg/webhook/webhook.go).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Optional

from ..objects import annotations_of, name_of
from ..pods import amounts, pod_total
from ..resources import ATTACHMENT, RESOURCE_ANNOTATION
from .answers import Answers
from .references import attachments
from .spec import WorkloadSpec
from .templates import Template

_NODE_SELECTOR = "k8s.v1.cni.cncf.io/nodeSelector"
_DEFAULT_NETWORK = "v1.multus-cni.io/default-network"

Attachments = dict[tuple[Optional[str], str], dict[str, str]]


def known_attachments(workloads: Sequence[WorkloadSpec]) -> Attachments:
    """The annotations of those that the pools' networks and the workloads' manifests make."""
    known: Attachments = {}
    for workload in workloads:
        for network in workload.plan.get("networks") or []:
            for one in network.get("attachments") or []:
                known[one["namespace"], one["name"]] = {RESOURCE_ANNOTATION: network["resource"]}
        for manifest in workload.manifests:
            if manifest["kind"] == ATTACHMENT.kind:
                known[workload.namespace, name_of(manifest)] = annotations_of(manifest)
    return known


def inject(workload: WorkloadSpec, template: Template, known: Attachments, findings: Answers) -> None:
    try:
        named = [(one.namespace, one.name) for one in attachments(template, workload.namespace)]
    except ValueError:
        findings.add("unknown", "scheduled", "devices", template.title, "its networks annotation cannot be read")
        return
    strange = [name for namespace, name in named if (namespace, name) not in known]
    strange += [template.annotations[key] for key in (_DEFAULT_NETWORK,) if key in template.annotations]
    if strange and not template.admitted:
        reason = f"the attachment {strange[0]} is not in the site, so the devices that it needs are not known"
        findings.add("unknown", "scheduled", "devices", template.title, reason)
    found, injects = [known[one] for one in named if one in known], workload.injector
    for selector in (one[_NODE_SELECTOR] for one in found if injects and _NODE_SELECTOR in one):
        key, _equals, value = selector.partition("=")
        template.spec["nodeSelector"][key.strip()] = value.strip()
    for resource, count in Counter(one[RESOURCE_ANNOTATION] for one in found if RESOURCE_ANNOTATION in one).items():
        containers = template.spec["containers"]
        if injects and not any(resource in amounts(container, "requests") for container in containers):
            for side in ("requests", "limits"):
                containers[0].setdefault("resources", {}).setdefault(side, {})[resource] = count
        elif (asked := pod_total(template.spec, "requests").get(resource, 0)) < count:
            reason = f"its attachments need {count} of {resource}, and it asks for {asked}, so it would not start"
            findings.add("error", "scheduled", "devices", template.title, reason, f"Give it {resource}: {count}")
