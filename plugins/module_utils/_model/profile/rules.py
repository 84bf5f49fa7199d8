"""The rules that need no hardware: HyperShift's own, and those that it leaves to a standalone cluster or to nobody."""

from __future__ import annotations

from itertools import combinations

from ..._core.cpuset import format_cpus
from ..names import check_name
from .draft import Draft
from .fields import ANNOTATION_DOMAIN, CPU_SETS, annotation, cpus_of, hint, value_of
from .kernel_args import Release
from .options import variable
from .pages import PAGE_KIB

_SIZES = {
    ("amd64", "4k"): ("2M", "1G"),
    ("arm64", "4k"): ("64k", "2M", "32M", "1G"),
    ("arm64", "64k"): ("2M", "512M", "16G"),
}
_PAUSE = f"{ANNOTATION_DOMAIN}pause-reconcile"
_PAGES = "spec.hugepages.pages"


def check_profile(draft: Draft, architecture: str | None, release: Release | None, standalone: bool) -> None:
    if draft.get("metadata.name") is not None:
        check_name(draft.get("metadata.name"), draft.variable("metadata.name"), draft.problems, dots=True)
    _check_sets(draft)
    _check_selectors(draft)
    _check_pages(draft)
    check_architecture(draft, architecture)
    _check_devices(draft)
    _check_hints(draft)
    _check_frequencies(draft)
    if annotation(draft.manifest, _PAUSE) == "true":
        reason = "stops the Node Tuning Operator from acting on the profile, so no change to it reaches a node"
        draft.problems.warn(variable(draft.where, draft.source or "annotations"), _PAUSE, reason, "Leave it out")
    if draft.get("spec.cpu.ovsDpdk") is not None and not standalone:
        draft.error("spec.cpu.ovsDpdk", "HyperShift rejects this field", "Use it on a standalone cluster only")
    for path, since in (("spec.cpu.ovsDpdk", (4, 23)), ("spec.kernelPageSize", (4, 18))):
        if release and release < since and draft.get(path) not in (None, "4k"):
            draft.error(path, f"needs OpenShift {since[0]}.{since[1]} or later")


def _check_sets(draft: Draft) -> None:
    sets = {name: cpus_of(draft.manifest, name) for name in CPU_SETS}
    if draft.get("spec.cpu.reserved") == "":
        draft.error("spec.cpu.reserved", "cannot be empty", "The system needs at least one CPU")
    if draft.get("spec.cpu.isolated") == "":
        draft.error("spec.cpu.isolated", "cannot be empty", "Pinned pods need at least one CPU")
    for first, second in combinations(CPU_SETS, 2):
        both = sets[first] & sets[second]
        if both:
            reason = f"overlaps {first} in CPUs {format_cpus(both)}"
            draft.error(f"spec.cpu.{second}", reason, "Put each CPU in one set")
    if 0 in sets["offlined"]:
        draft.warn("spec.cpu.offlined", "has CPU 0, which x86 cannot switch off")


def _check_selectors(draft: Draft) -> None:
    for name in ("nodeSelector", "machineConfigLabel", "machineConfigPoolSelector"):
        if len(draft.get(f"spec.{name}") or {}) > 1:
            draft.error(f"spec.{name}", "can have only one entry")
    selector = draft.get("spec.nodeSelector")
    both_given = draft.get("spec.machineConfigLabel") and draft.get("spec.machineConfigPoolSelector")
    if selector and not both_given and any("/" not in key for key in selector):
        remediation = "Use a key such as node-role.kubernetes.io/worker or hypershift.openshift.io/nodePool"
        draft.error("spec.nodeSelector", "needs a key of the form domain/role", remediation)


def _check_pages(draft: Draft) -> None:
    seen = set()
    for index, page in enumerate(draft.get(_PAGES) or []):
        path, place = f"{_PAGES}[{index}]", (page.get("size"), page.get("node"))
        for key in ("count", "node"):
            if page.get(key, 0) < 0:
                draft.error(f"{path}.{key}", "cannot be negative", value=page[key])
        if any(bad.startswith(path) for bad in draft.faulty):
            continue
        if "size" not in page:
            draft.error(f"{path}.size", "is required")
        elif place in seen:
            draft.error(path, "has the size and the node of an earlier entry", "Merge the two", page)
        seen.add(place)
    for size in PAGE_KIB:
        if (size, None) in seen and sum(other == size for other, _node in seen) > 1:
            reason = f"has {size} pages with and without a node; a node's own count replaces its share of the others"
            draft.warn(_PAGES, reason, "Give every entry a node")


def check_architecture(draft: Draft, architecture: str | None) -> None:
    kernel_page = value_of(draft.manifest, "spec.kernelPageSize")
    if kernel_page == "64k":
        if architecture == "amd64":
            draft.error("spec.kernelPageSize", "only arm64 has this kernel, and these nodes are amd64")
        if draft.get("spec.realTimeKernel.enabled"):
            draft.error("spec.kernelPageSize", "there is no real-time kernel with 64k pages")
        architecture = "arm64"
    # arm64 has every size that amd64 has.
    sizes = _SIZES[architecture or "arm64", kernel_page]
    named = {"spec.hugepages.defaultHugepagesSize": draft.get("spec.hugepages.defaultHugepagesSize")}
    if draft.origins.get("spec.hugepages.defaultHugepagesSize") == "hugepages":
        named = {}
    named.update({f"{_PAGES}[{index}].size": page.get("size") for index, page in enumerate(draft.get(_PAGES) or [])})
    for path, size in named.items():
        if size is not None and size not in sizes:
            reason = f"{architecture or 'a kernel'} with {kernel_page} kernel pages has no such huge page"
            draft.error(path, reason, f"Use one of {', '.join(sizes)}", size)


def _check_devices(draft: Draft) -> None:
    for index, device in enumerate(draft.get("spec.net.devices") or []):
        path = f"spec.net.devices[{index}]"
        if device.get("interfaceName") == "" or not device.get("interfaceName", "").isprintable():
            draft.error(path, "the interface name cannot be empty or hold a line break", value=device)
        if "deviceID" in device and "vendorID" not in device and f"{path}.vendorID" not in draft.faulty:
            draft.error(path, "a deviceID needs a vendorID", value=device)
    if draft.get("spec.net.devices") and not draft.get("spec.net.userLevelNetworking"):
        draft.warn("spec.net.devices", "has no effect without user-level networking")


def _check_hints(draft: Draft) -> None:
    profile = draft.manifest
    if draft.get("spec.realTimeKernel.enabled") and not hint(profile, "realTime"):
        reason = "the real-time kernel needs the realTime hint, which is false here (as in power_mode 'default')"
        draft.error("spec.realTimeKernel.enabled", reason, "Use power_mode 'low-latency', or the ordinary kernel")
    if hint(profile, "highPowerConsumption") and hint(profile, "perPodPowerManagement"):
        reason = "cannot be combined with the highPowerConsumption hint (power_mode 'ultra-low-latency')"
        draft.error("spec.workloadHints.perPodPowerManagement", reason)
    if hint(profile, "mixedCpus") and not cpus_of(profile, "shared") and "spec.cpu.shared" not in draft.faulty:
        draft.error("spec.workloadHints.mixedCpus", "needs shared CPUs")
    if cpus_of(profile, "shared") and not hint(profile, "mixedCpus"):
        draft.warn("spec.cpu.shared", "has no effect without the mixedCpus hint: pinned pods can be given these CPUs")


def _check_frequencies(draft: Draft) -> None:
    if draft.get("spec.hardwareTuning") is None:
        return
    for path in ("spec.hardwareTuning.isolatedCpuFreq", "spec.hardwareTuning.reservedCpuFreq"):
        if draft.lacks(path):
            draft.error(path, "is required: hardware tuning needs both frequencies")
        elif draft.get(path) is not None and draft.get(path) <= 0:
            draft.error(path, "must be a frequency in kHz, above 0")
