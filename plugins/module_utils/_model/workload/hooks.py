"""Reads the annotations with which a chart tells Helm how to treat an object (helm, pkg/action/hooks.go)."""

from __future__ import annotations

import re

from ..objects import Object, name_of
from .custom import CRD
from .spec import WorkloadSpec
from .templates import dig, is_core

DEPLOY_EVENTS = frozenset(("pre-install", "post-install", "pre-upgrade", "post-upgrade"))


def annotated(manifest: Object, key: str) -> set[str]:
    text = str(dig(manifest, "metadata", "annotations", f"helm.sh/{key}") or "")
    return {word.strip().lower() for word in text.split(",")} - {""}


def events_of(workload: WorkloadSpec, manifest: Object) -> frozenset[str]:
    """Empty unless it is a chart's hook. CRDs go first and are never deleted by a policy, so they count as none."""
    hook = workload.chart and manifest["kind"] not in (CRD, "Namespace")
    return DEPLOY_EVENTS & annotated(manifest, "hook") if hook else frozenset()


def runs_to_its_end(manifest: Object) -> bool:
    return is_core(manifest, "Pod") or (manifest["apiVersion"], manifest["kind"]) == ("batch/v1", "Job")


def delete_policies(manifest: Object) -> set[str]:
    return annotated(manifest, "hook-delete-policy") or {"before-hook-creation"}


def is_kept(item: Object) -> bool:
    return "keep" in annotated(item, "resource-policy")


def hooks_for(workload: WorkloadSpec, event: str) -> list[Object]:
    """By weight and then by name. Among equals, Helm keeps the order of kinds, in which it has printed them."""

    def rank(hook: Object) -> tuple[int, str]:
        weight = ",".join(annotated(hook, "hook-weight"))
        return int(weight) if re.fullmatch("[-+]?[0-9]+", weight) else 0, name_of(hook)

    return sorted((one for one in workload.manifests if event in events_of(workload, one)), key=rank)
