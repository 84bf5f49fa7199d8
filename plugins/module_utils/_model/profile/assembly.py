"""Lays the options over an imported profile."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..resources import PERFORMANCE_PROFILE
from .cmdline import disables_smt
from .draft import Draft
from .fields import KUBELET_ANNOTATION
from .importing import Imported
from .kernel_args import additional_args
from .kubelet import annotated_settings, with_text_values
from .options import FIELD_OF, POWER_MODES, variable
from .pages import PAGE_KIB, page_totals, pages_of
from .schema import remediation

DEVICE_KEYS = {"interface_name": "interfaceName", "vendor_id": "vendorID", "device_id": "deviceID"}
_OLD_VERSIONS = ("performance.openshift.io/v1", "performance.openshift.io/v1alpha1")


def assemble(draft: Draft, options: Mapping[str, Any], imported: Imported | None) -> None:
    """Fills the draft with every field that was given, normalized. CPU sets that have to be planned come later."""
    fields = _fields(draft, options)
    if imported:
        planned = [name for name in ("reserved", "offlined") if options.get(f"{name}_count") is not None]
        replaced = {*fields, *(f"spec.cpu.{name}" for name in planned), *(["spec.cpu.isolated"] if planned else [])}
        draft.source = imported.option
        draft.manifest = remediation(draft, "", imported.document, replaced) or {}
        _convert(draft, replaced)
    draft.manifest.update(apiVersion=PERFORMANCE_PROFILE.api_version, kind=PERFORMANCE_PROFILE.kind)
    for path, (option, value) in fields.items():
        draft.origins[path] = option
        normalized = remediation(draft, path, value)
        if normalized not in (None, [], {}):
            draft.put(path, normalized)
    _add_metadata(draft, options)
    _choose_default_page_size(draft)
    if options.get("disable_smt") and not disables_smt(additional_args(draft.manifest)):
        draft.put("spec.additionalKernelArgs", [*(draft.get("spec.additionalKernelArgs") or []), "nosmt"])
    elif options.get("disable_smt") is False and disables_smt(additional_args(draft.manifest)):
        draft.error("spec.additionalKernelArgs", "has nosmt, although disable_smt is false", "Keep one of the two")


def allow_sysctls(draft: Draft, allowed: Sequence[str]) -> None:
    """They join the profile's kubelet settings, since a second KubeletConfig would replace the profile's."""
    try:
        settings = annotated_settings(draft.manifest)
    except ValueError:
        return  # the kubelet's rules report it
    own = settings.get("allowedUnsafeSysctls", [])
    if isinstance(own, list) and (more := [name for name in allowed if name not in own]):
        text = json.dumps({**settings, "allowedUnsafeSysctls": own + more}, sort_keys=True)
        draft.put("metadata.annotations", {**(draft.get("metadata.annotations") or {}), KUBELET_ANNOTATION: text})


def _fields(draft: Draft, options: Mapping[str, Any]) -> dict[str, tuple[str, Any]]:
    """For each field that an option sets, that option and the value."""
    values = dict(options)
    if values.get("net_devices"):
        values["net_devices"] = [
            {key: device.get(option) for option, key in DEVICE_KEYS.items()} for device in values["net_devices"]
        ]
    fields = {path: (option, values[option]) for option, path in FIELD_OF.items() if values.get(option) is not None}
    mode = options.get("power_mode")
    for option, value in zip(("realtime_hint", "high_power_consumption"), POWER_MODES.get(mode or "", ())):
        if options.get(option) not in (None, value):
            reason = f"contradicts power_mode '{mode}'"
            draft.problems.error(variable(draft.where, option), options[option], reason, "Keep one of the two")
        fields[FIELD_OF[option]] = ("power_mode", value)
    return fields


def _convert(draft: Draft, replaced: set[str]) -> None:
    version, current = draft.get("apiVersion"), PERFORMANCE_PROFILE.api_version
    irq = "spec.globallyDisableIrqLoadBalancing"
    if version in _OLD_VERSIONS and draft.lacks(irq) and irq not in replaced:
        draft.put(irq, True)
        reason = f"HyperShift rejects this version; normalized to {current}, with {irq}: true, which was its default"
        draft.warn("apiVersion", reason)
    elif version is None or (version != current and version.lower() in (*_OLD_VERSIONS, current)):
        draft.warn("apiVersion", f"HyperShift needs {current}; normalized")
    elif version != current:
        draft.error("apiVersion", "is not a version of PerformanceProfile", f"Write {current}")
    if draft.get("kind") != PERFORMANCE_PROFILE.kind:
        draft.warn("kind", f"HyperShift needs {PERFORMANCE_PROFILE.kind}; normalized")


def _add_metadata(draft: Draft, options: Mapping[str, Any]) -> None:
    """Labels and annotations join the imported ones, key by key."""
    for option in ("labels", "annotations"):
        if options.get(option):
            path = f"metadata.{option}"
            draft.origins[path] = option
            draft.put(path, {**(draft.get(path) or {}), **(remediation(draft, path, options[option]) or {})})
    if options.get("kubelet_config"):
        if KUBELET_ANNOTATION in (options.get("annotations") or {}):
            draft.error("metadata.annotations", "cannot be combined with kubelet_config", value=KUBELET_ANNOTATION)
        settings = json.dumps(with_text_values(options["kubelet_config"]), sort_keys=True)
        annotations = {**(draft.get("metadata.annotations") or {}), KUBELET_ANNOTATION: settings}
        draft.put("metadata.annotations", annotations, "kubelet_config")


def _choose_default_page_size(draft: Draft) -> None:
    path, sizes = "spec.hugepages.defaultHugepagesSize", page_totals(pages_of(draft.manifest))
    if not sizes or not draft.lacks(path):
        return
    largest = max(sizes, key=PAGE_KIB.__getitem__)
    if "spec.hugepages.pages" in draft.origins:
        draft.put(path, largest, "hugepages")
    elif len(sizes) == 1:
        draft.warn(path, f"is missing, which HyperShift rejects; normalized to {largest}, the size of the pages")
        draft.put(path, largest)
    else:
        draft.error(path, "is required with pages", f"Set it to {' or '.join(sizes)}")
