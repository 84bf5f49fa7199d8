"""Whether a pool's nodes run its Tuned patch. An edit of it applies live, and leaves no trace in the pool's status."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, partial

from .._core.problems import Failure
from .._core.waiting import blocker
from .._core.words import some
from .._kube.client import Client
from .._model.node_config.patch import TUNED_KIND, texts_of
from .._model.node_config.spec import is_plain_sysctl, sysctl_path
from .._model.node_config.stored import Delivery
from .._model.objects import Object, condition, name_of
from .._model.profile.cmdline import compare_cmdline, key_of
from .._model.profile.fields import written
from .._model.resources import PERFORMANCE_PROFILE
from .._node.remote import HOST_ROOT, read_files, tuned_pods
from .ownership import PatchAnnotation
from .probe import LONG_GRACE, Pending, boot_of
from .target import Target


def note_patch_edit(pool: Object, delivery: Delivery) -> None:
    """Adds to what a killed run has noted, since its edit may not have reached the nodes either."""
    if not delivery.patch_changes:
        return
    edit, before = PatchAnnotation.read(pool) or PatchAnnotation(), delivery.earlier_patch
    old, new = (patch.sysctls if patch else {} for patch in (before, delivery.patch))
    edit.sysctls = sorted({*edit.sysctls, *(name for name in new if old.get(name) != new[name])})
    edit.kernel_args = sorted({*edit.kernel_args, *(before.kernel_args if before else ())})
    edit.profiles = sorted({*edit.profiles, *filter(None, [delivery.earlier_tuned_profile])})
    edit.write(pool)


def gone_arguments(target: Target, edit: PatchAnnotation | None) -> list[str]:
    kept = target.node_config_args + (target.tuning.kernel_args if target.tuning else [])
    return [argument for argument in (edit.kernel_args if edit else ()) if argument not in kept]


def arguments_lag(computed: list[str], target: Target, edit: PatchAnnotation | None, previous: list[Object]) -> bool:
    """Whether the operator has yet to store the patch's kernel arguments, or to take out those of a removed profile."""
    patch = target.delivery.patch
    lacking = compare_cmdline(patch.kernel_args if patch else [], " ".join(computed))[0]
    untuned = target.profile is None and any(one["kind"] == PERFORMANCE_PROFILE.kind for one in previous)
    return bool(
        lacking
        or set(computed) & set(gone_arguments(target, edit))
        or (untuned and "isolcpus" in map(key_of, computed))
    )


def check_patch(
    pending: Pending,
    target: Target,
    edit: PatchAnnotation | None,
    nodes: list[Object],
    states: Mapping[str, Object],
    guest: Client,
) -> None:
    """A node's status says Applied throughout an edit and a reboot, so after either the node itself is read.

    At other times it is not, and a value that somebody changed by hand is left to verification.
    """
    delivery, earlier_boots = target.delivery, set(map(boot_of, target.nodes))
    wanted = delivery.tuned_profile
    texts = {name: text for one in delivery.of_kind(TUNED_KIND) for name, text in texts_of(one.item).items()}
    pods = cache(partial(tuned_pods, guest))
    for node in nodes:
        name, booted = name_of(node), boot_of(node) not in earlier_boots
        state = states.get(name, {})
        chosen, running = written(state, "spec.config.tunedProfile"), written(state, "status.tunedProfile")
        known = texts_of(state)
        if wanted is None:
            if edit and {chosen, running} & set(edit.profiles):
                pending.missing.append(f"TuneD on the node {name} still runs the Tuned patch")
        elif any(known.get(profile, text) != text for profile, text in texts.items()):
            pending.missing.append(f"the edit of the Tuned patch has not reached the node {name}")
            cause = "Two Tuneds that define one TuneD profile differently keep the operator from updating any node"
            pending.blockers.append(blocker(f"{pending.missing[-1]}. {cause}", LONG_GRACE, f"patch on {name}"))
        elif {chosen, running} != {wanted} or condition(state, "Applied").get("status") != "True":
            pending.missing.append(f"TuneD has not applied the Tuned patch on the node {name}")
            if wanted in known and chosen != wanted:
                reason = f"the node {name} is given the TuneD profile {chosen}, and not {wanted}"
                remediation = "Move the settings of the Tuned that recommends it to node_config, and take that away"
                pending.blockers.append(blocker(f"{reason}. {remediation}", LONG_GRACE, f"rival on {name}"))
        elif (edit or booted) and delivery.patch and not pending.missing and not pending.doubts:
            values = {
                key: value for key, value in delivery.patch.sysctls.items() if booted or (edit and key in edit.sysctls)
            }
            if lagging := _lagging(guest, pods().get(name), {wanted: texts[wanted]} if wanted in texts else {}, values):
                pending.doubts.append(f"the node {name} does not show the new {some(lagging)}")


def _lagging(guest: Client, pod: Object | None, texts: Mapping[str, str], values: Mapping[str, str]) -> list[str]:
    """The daemon writes a profile to the node's disk, and then has TuneD reload. What is unreadable does not count."""
    wanted = {
        f"{HOST_ROOT}/var/lib/ocp-tuned/profiles/{name}/tuned.conf": ("patch", text)
        for name, text in texts.items()
        if name.replace("-", "").isalnum()
    }
    wanted.update({sysctl_path(name): (name, value) for name, value in values.items() if is_plain_sysctl(name, value)})
    try:
        found = read_files(guest, pod, wanted) if pod and wanted else {}
    except Failure:
        return []
    # A sysctl of several numbers may be given only its first ones.
    shown = {
        path: text.split()[: len(wanted[path][1].split()) if path.startswith("/proc") else None]
        for path, text in found.items()
    }
    return [what for path, (what, text) in wanted.items() if shown.get(path, text.split()) != text.split()]
