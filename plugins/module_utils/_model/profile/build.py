"""From options to a checked manifest, with what it will do to a node."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._core.cpuset import format_cpus, parse_cpus
from ..._core.problems import Problems, ValidationError
from ..resources import WORKER_LABEL
from .assembly import allow_sysctls, assemble
from .draft import Draft
from .fields import KUBELET_ANNOTATION, Manifest, value_of, written
from .fit import as_booted, check_cpus, check_pages
from .hardware import read_hardware
from .importing import Imported, import_profile
from .kernel_args import X86, Release, check_additional_args, expected_args, parse_release
from .kubelet import expected_kubelet, plain_kubelet
from .kubelet_delivery import delivered
from .kubelet_fields import decode
from .kubelet_rules import check_kubelet
from .options import KUBELET_ONLY_OPTIONS, PROFILE_OPTIONS, variable
from .planning import check_request, needs_planning, plan_cpus, report_no_hardware
from .rules import check_profile
from .topology import Topology

KUBELET_CONFIG = "KubeletConfig"
_FIRST_RELEASE = (4, 6)


@dataclass
class Tuning:
    """A PerformanceProfile or a KubeletConfig, and the kernel arguments and kubelet settings that it gives."""

    manifest: Manifest
    kernel_args: list[str]
    kubelet: dict[str, Any]
    topology: Topology | None = None
    imported: Imported | None = field(default=None, compare=False)

    @property
    def profile(self) -> Manifest | None:
        return None if self.manifest.get("kind") == KUBELET_CONFIG else self.manifest

    @property
    def key(self) -> str:
        """The data key of the ConfigMap that holds the manifest."""
        return "config" if self.profile is None else "tuning"


def runtime_class(profile: Manifest) -> str:
    """The RuntimeClass that the Node Tuning Operator makes for a PerformanceProfile."""
    return f"performance-{profile['metadata']['name']}"


def describe_tuning(
    manifest: Manifest, topology: Topology | None = None, release: str | None = None, cpu_vendor: str | None = None
) -> Tuning:
    """Describes a pool's manifest. Pools are amd64, so without a vendor, what Intel and AMD share is expected."""
    version = parse_release(release)
    if manifest.get("kind") == KUBELET_CONFIG:
        settings = dict(written(manifest, "spec.kubeletConfig") or {})
        if "reservedSystemCPUs" in settings:
            settings["reservedSystemCPUs"] = format_cpus(parse_cpus(settings["reservedSystemCPUs"]))
        return Tuning(manifest, [], delivered(decode(settings), version, from_profile=False)[0], topology)
    vendor = cpu_vendor or (X86 if value_of(manifest, "spec.kernelPageSize") == "4k" else None)
    args = expected_args(manifest, topology, version, vendor)
    return Tuning(manifest, args, expected_kubelet(manifest, version), topology)


def build_tuning(
    options: Mapping[str, Any],
    where: str,
    problems: Problems,
    *,
    name: str | None,
    flavor: Mapping[str, Any] | None = None,
    node_selector: Mapping[str, str] | None = None,
    release: str | None = None,
    standalone: bool = False,
    of_nodes: bool = False,
    measured: Topology | None = None,
    allowed_sysctls: Sequence[str] = (),
) -> Tuning | None:
    """The tuning that checked PROFILE_OPTIONS ask for, or None after errors.

    `name` and `node_selector` serve where neither the options nor an imported profile give one. For a flavor that is
    known only by name, all that needs no hardware is checked; if CPU sets remain to be planned, the result is None.
    The same goes for a profile `of_nodes` that exist, until their topology has been `measured`.
    """
    errors_before = len(problems.errors)
    draft, topology, imported = Draft(where, problems), None, None
    release = release or options.get("release")
    version = _check_release(release, where, problems)
    hardware_failed = False
    try:
        topology = read_hardware(options, flavor, where, problems) or measured
    except ValidationError as refusal:
        problems.errors += refusal.problems
        hardware_failed = True
    if options.get("kubelet_only"):
        options = _without_profile_options(options, where, problems)
    try:
        imported = import_profile(options, where, problems)
    except ValidationError as refusal:
        problems.errors += refusal.problems
        return None
    assemble(draft, options, imported)
    allow_sysctls(draft, allowed_sysctls)
    _fill_in(draft, name, node_selector)
    complete = check_request(draft, options)
    if complete and topology:
        complete = plan_cpus(draft, options, as_booted(draft.manifest, topology))
    elif complete and needs_planning(draft, options):
        complete = False
        if not (flavor or of_nodes or hardware_failed):
            report_no_hardware(draft, options)
    check_profile(draft, _architecture(draft, options, flavor), version, standalone)
    check_kubelet(draft, bool(options.get("kubelet_only")), version)
    if topology or not options.get("kubelet_only"):
        check_cpus(draft, topology, complete)
    if topology:
        check_pages(draft, topology, expected_kubelet(draft.manifest))
    if complete:
        check_additional_args(draft, topology, version, options.get("cpu_vendor"))
    if not complete or len(problems.errors) > errors_before:
        return None
    manifest = _kubelet_config(draft) if options.get("kubelet_only") else draft.manifest
    tuning = describe_tuning(manifest, topology, release, options.get("cpu_vendor"))
    tuning.imported = imported
    return tuning


def _check_release(release: str | None, where: str, problems: Problems) -> Release | None:
    version = parse_release(release)
    if release is not None and (version is None or version < _FIRST_RELEASE):
        remediation = "Write it in quotes, such as '4.20': YAML reads a bare 4.20 as 4.2"
        problems.error(
            variable(where, "release"), release, "is not an OpenShift release that has profiles", remediation
        )
        return None
    return version


def _without_profile_options(options: Mapping[str, Any], where: str, problems: Problems) -> dict[str, Any]:
    for option in PROFILE_OPTIONS:
        if option not in KUBELET_ONLY_OPTIONS and options.get(option) is not None:
            reason = "needs a PerformanceProfile, and a pool cannot have both that and a KubeletConfig"
            problems.error(variable(where, option), None, reason, "Leave out this or kubelet_only")
    return {option: options.get(option) for option in KUBELET_ONLY_OPTIONS}


def _fill_in(draft: Draft, name: str | None, node_selector: Mapping[str, str] | None) -> None:
    if draft.lacks("metadata.name"):
        if name:
            draft.put("metadata.name", name, "name")
        else:
            draft.error("metadata.name", "is required", "Set the option name")
    if draft.lacks("spec.nodeSelector") or draft.get("spec.nodeSelector") == {}:
        selector = dict(node_selector or {WORKER_LABEL: ""})
        if draft.source and not node_selector:
            draft.warn("spec.nodeSelector", f"is missing, which HyperShift rejects; normalized to {selector}")
        draft.put("spec.nodeSelector", selector, "node_selector")


def _architecture(draft: Draft, options: Mapping[str, Any], flavor: Mapping[str, Any] | None) -> str | None:
    vendor = options.get("cpu_vendor")
    if vendor == "arm" and flavor:
        draft.problems.error(variable(draft.where, "cpu_vendor"), vendor, "pools on OpenStack can only be amd64")
    return "arm64" if vendor == "arm" else "amd64" if vendor or flavor else None


def _kubelet_config(draft: Draft) -> Manifest:
    settings = plain_kubelet(draft.manifest)
    (draft.get("metadata.annotations") or {}).pop(KUBELET_ANNOTATION, None)
    return {
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": KUBELET_CONFIG,
        "metadata": {key: value for key, value in draft.get("metadata").items() if value},
        "spec": {"kubeletConfig": settings},
    }
