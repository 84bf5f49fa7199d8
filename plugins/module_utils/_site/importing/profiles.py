"""From a stored PerformanceProfile or KubeletConfig to the shortest options that mean the same."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ..._core.cpuset import parse_cpus
from ..._core.options import check_options
from ..._core.problems import Problems
from ..._model.objects import Object
from ..._model.profile.assembly import DEVICE_KEYS
from ..._model.profile.build import KUBELET_CONFIG, build_tuning
from ..._model.profile.compare import differences
from ..._model.profile.fields import DEFAULTS, KUBELET_ANNOTATION, SERVER_METADATA, written
from ..._model.profile.kubelet import STATIC_POLICY, annotated_settings
from ..._model.profile.options import FIELD_OF, PROFILE_OPTIONS
from .found import FoundPool, LeftOut, looks_secret, unless_default


def import_profile(
    pool: FoundPool, flavor: Object | None, release: str | None, standalone: bool, left: LeftOut
) -> None:
    """Each wording is built as a deploy would build it, and counts only if it gives the stored manifest."""
    if not (stored := pool.tuning):
        return
    subject, problems = f"The {stored['kind']} of the pool {pool.name}", Problems()

    def gives_the_same(options: Object) -> bool:
        problems.errors.clear()
        checked = check_options(PROFILE_OPTIONS, options, "profile", problems)
        tuning = checked and build_tuning(
            checked,
            "profile",
            problems,
            name=pool.name,
            flavor=flavor or {"name": "unknown"} if "flavor" in pool.entry else None,
            node_selector=pool.selector,
            release=release,
            standalone=standalone,
            of_nodes="nodes" in pool.entry,
        )
        return bool(tuning and not differences(stored, tuning.manifest))

    if looks_secret(stored):
        left.add(subject, "it seems to hold a secret")
        return
    settings = written(stored, "spec.kubeletConfig")
    if isinstance(settings, dict) and set(settings) - {"apiVersion", "kind"} == {"allowedUnsafeSysctls"}:
        pool.entry["node_config"] = {"allowed_unsafe_sysctls": settings["allowedUnsafeSysctls"]}
        return
    options: Object = {}
    # A hosted profile is only text in a ConfigMap, so its fields can have any type.
    with suppress(ValueError, TypeError, AttributeError):
        options = _of_kubelet_config(stored) if stored["kind"] == KUBELET_CONFIG else _of_profile(stored)
    options = unless_default(options, name=pool.name, node_selector=pool.selector)
    if gives_the_same(options):
        for shorter in _abridgements(options):
            options = trial if gives_the_same(trial := unless_default({**options, **shorter})) else options
        pool.entry["profile"] = {key: options[key] for key in PROFILE_OPTIONS if key in options}
    elif stored["kind"] != KUBELET_CONFIG and gives_the_same({"definition": (whole := _as_written(stored))}):
        pool.entry["profile"] = {"definition": whole}
    elif stored["kind"] == KUBELET_CONFIG and not options:
        left.add(subject, "a site has a KubeletConfig only with the static CPU policy and reserved CPUs")
    else:
        why = f"would refuse it: {problems.errors[0]}" if problems.errors else "would store it in another form"
        left.add(subject, f"a deploy {why}")


def _metadata(stored: Object) -> Object:
    metadata = stored.get("metadata") or {}
    notes = {key: text for key, text in (metadata.get("annotations") or {}).items() if key != KUBELET_ANNOTATION}
    return {"name": metadata.get("name"), "labels": metadata.get("labels"), "annotations": notes}


def _of_profile(stored: Object) -> Object:
    options = {
        option: value for option, path in FIELD_OF.items() if (value := written(stored, path)) != DEFAULTS.get(path)
    }
    options["hugepages"] = [
        unless_default({"size": page.get("size"), "count": page.get("count", 0), "node": page.get("node")})
        for page in options.get("hugepages") or []
    ]
    options["net_devices"] = [
        unless_default({option: device.get(key) for option, key in DEVICE_KEYS.items()})
        for device in options.get("net_devices") or []
    ]
    return {**options, **_metadata(stored), "kubelet_config": annotated_settings(stored)}


def _of_kubelet_config(stored: Object) -> Object:
    settings = dict(written(stored, "spec.kubeletConfig"))
    if "reservedSystemCPUs" not in settings or settings.get("cpuManagerPolicy") != "static":
        return {}
    own = {
        "reserved": settings.pop("reservedSystemCPUs"),
        "topology_policy": settings.pop("topologyManagerPolicy", None),
    }
    rest = {key: value for key, value in settings.items() if key not in (*STATIC_POLICY, "apiVersion", "kind")}
    return {"kubelet_only": True, **own, **_metadata(stored), "kubelet_config": rest}


def _abridgements(options: Object) -> Iterator[Object]:
    """Edits that may keep the meaning. None takes an option out."""
    arguments = options.get("additional_kernel_args", [])
    if "nosmt" in arguments:
        yield {"additional_kernel_args": [one for one in arguments if one != "nosmt"], "disable_smt": True}
    yield {"default_hugepages_size": None}
    yield {"isolated": None}
    counted = {"reserved": None, "reserved_count": len(parse_cpus(options["reserved"]))}
    yield {**counted, "split_reserved_across_numa": True}
    yield {**counted, "split_reserved_across_numa": None}


def _as_written(stored: Object) -> Object:
    metadata = {key: value for key, value in (stored.get("metadata") or {}).items() if key not in SERVER_METADATA}
    return {**{key: value for key, value in stored.items() if key != "status"}, "metadata": metadata}
