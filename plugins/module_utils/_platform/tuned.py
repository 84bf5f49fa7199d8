"""What TuneD says of a pool's profile: in the guest's Tuned, in each node's Profile, and on the node's disk."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, partial

from .._core.problems import Failure
from .._core.waiting import blocker
from .._kube.client import Client
from .._model.objects import Object, condition, name_of
from .._model.resources import TUNING_NAMESPACE, Resource
from .._node.remote import HOST_ROOT, read_files, tuned_pods
from .ownership import PatchAnnotation, RolloutAnnotation
from .patches import check_patch
from .probe import DOUBT_SECONDS, Pending
from .target import Target

TUNED = Resource("tuned.openshift.io/v1", "Tuned", "tuneds")
TUNED_PROFILE = Resource("tuned.openshift.io/v1", "Profile", "profiles")
_DEGRADED_SECONDS = 60  # for TuneD to reload, which clears the errors of an earlier attempt


def _tuned_name(profile: Object) -> str:
    return f"openshift-node-performance-{name_of(profile)}"


def tuned_text(item: Object, profile: Object) -> str | None:
    """The TuneD profile that a Tuned, or a node's Profile, holds for a PerformanceProfile."""
    entries = item.get("spec", {}).get("profile") or []
    return next((entry.get("data") for entry in entries if entry.get("name") == _tuned_name(profile)), None)


def has_tuned_work(target: Target, pool: Object) -> bool:
    return bool((target.tuning and target.tuning.profile) or target.delivery.patch or PatchAnnotation.read(pool))


def awaits_profile(target: Target, state: Object) -> bool:
    """A patch can reach a node before the new profile that it includes, and TuneD fails until that is there too."""
    return bool(target.delivery.patch and target.profile and tuned_text(state, target.profile) is None)


def is_applied(state: Object) -> bool:
    """A user's Tuned may outrank the profile's, so any name will do but the default's, which a node starts with.

    `observedGeneration` tells nothing: the daemon skips a status write that would change only that.
    """
    chosen = state.get("spec", {}).get("config", {}).get("tunedProfile")
    if (
        chosen in (None, "openshift-node", "openshift-control-plane")
        or state.get("status", {}).get("tunedProfile") != chosen
    ):
        return False
    return condition(state, "Applied").get("status") == "True"


def degradation(state: Object) -> str | None:
    """Upstream sets Degraded for an error in TuneD's log and for an overridden sysctl, but not for a warning."""
    degraded = condition(state, "Degraded")
    if degraded.get("status") != "True":
        return None
    words = f"{degraded.get('reason')}: {' '.join(degraded.get('message', '').split())}"
    # The message announces TuneD's own words, but the daemon leaves them out.
    log = f"The log of that node's tuned pod in {TUNING_NAMESPACE} has the details"
    return f"TunedProfileDegraded on the node {name_of(state)} ({words}). {log}"


def check_tuned(
    pending: Pending,
    target: Target,
    pool: Object,
    nodes: list[Object],
    tuned: Object | None,
    states: Mapping[str, Object],
    guest: Client,
) -> list[str]:
    """Adds what TuneD has yet to do on the nodes. Returns the degraded ones that allow_degraded_tuned lets pass."""
    profile, degraded = target.tuning and target.tuning.profile, []
    annotation = RolloutAnnotation.read(pool) or RolloutAnnotation()
    check_patch(pending, target, PatchAnnotation.read(pool), nodes, states, guest)
    if pending.missing or not (profile or target.delivery.patch):
        return []
    pods = cache(partial(tuned_pods, guest))
    if tuned and tuned["metadata"]["generation"] == annotation.tuned_generation:
        pending.doubts.append("the Node Tuning Operator has not updated the guest's Tuned since the edit")
    for name in map(name_of, nodes):
        state = states.get(name, {})
        if not is_applied(state):
            pending.missing.append(f"TuneD has not applied the profile on the node {name}")
            continue
        unobserved = state["status"].get("observedGeneration") != state["metadata"]["generation"]
        if tuned and profile and tuned_text(state, profile) not in (None, tuned_text(tuned, profile)):
            pending.doubts.append(f"the edit has not reached the Profile of the node {name}")
        elif (
            profile
            and annotation.previous
            and unobserved
            and not pending.doubts
            and _holds_older_text(guest, pods().get(name), state, profile)
        ):
            pending.doubts.append(f"TuneD on the node {name} has not picked up the edit")
        if words := degradation(state):
            degraded.append(words)
    if degraded and not target.pool.allow_degraded_tuned:
        # While an edit may still be on its way to the node, the errors may be those that it removes.
        code, grace = ("errors before the edit", DOUBT_SECONDS) if pending.doubts else ("errors", _DEGRADED_SECONDS)
        remediation = "If the settings that failed do not matter to you, set allow_degraded_tuned: true on the pool"
        pending.missing += degraded
        pending.blockers.append(blocker(f"{degraded[0]}. {remediation}", grace, code))
        return []
    return degraded


def _holds_older_text(guest: Client, pod: Object | None, state: Object, profile: Object) -> bool:
    """The daemon writes a Profile's text to the node's disk, and then has TuneD reload. False if that is unreadable."""
    wanted = tuned_text(state, profile)
    if pod is None or wanted is None:
        return False
    path = f"{HOST_ROOT}/var/lib/ocp-tuned/profiles/{_tuned_name(profile)}/tuned.conf"
    try:
        on_disk = read_files(guest, pod, [path]).get(path)
    except Failure:
        return False
    return on_disk is not None and on_disk.split() != wanted.split()
