"""A PerformanceProfile's pool, and the objects that it gives for that pool.

Follows openshift/cluster-node-tuning-operator, pkg/performanceprofile/controller: performanceprofile_controller.go,
and below performanceprofile/, resources/resources.go and components/profile/profile.go.
"""

import json

from ...formats import Invalid, documents
from ...kinds import KUBELET_CONFIG, MACHINE_CONFIG, MACHINE_CONFIG_POOL, RUNTIME_CLASS, TUNED, owner_reference
from ...objects import annotations_of, labels_of, merged, name_of, selects
from ..tuning.render import render_in


class Unusable(Exception):
    """The reason and the message of a degraded profile."""


def text_of(profile):
    metadata = {"name": name_of(profile), "annotations": annotations_of(profile)}
    return json.dumps({**{key: profile[key] for key in ("apiVersion", "kind", "spec")}, "metadata": metadata})


def pool_for(store, profile):
    wanted = profile["spec"].get("nodeSelector") or {}
    pools = [pool for pool in store.list(MACHINE_CONFIG_POOL) if selects(pool["spec"].get("nodeSelector"), wanted)]
    if len(pools) == 1:
        return pools[0]
    start = (
        "more than one MCP found that matches performance profile node selector"
        if pools
        else "failed to find MCP with the node selector that matches labels"
    )
    labels = ",".join(f"{key}={value}" for key, value in wanted.items())
    raise Unusable("GettingMachineConfigPoolFailed", f'{start} "{labels}"')


def outputs(cluster, profile, pool):
    """{kind: manifest}, in the order in which they are written."""
    try:
        rendered = render_in(cluster, text_of(profile))
    except Invalid as error:
        raise Unusable("ComponentCreationFailed", str(error)) from None
    role, about = profile["spec"].get("machineConfigLabel") or rendered.role, f'the MachineConfigPool "{name_of(pool)}"'
    if not labels_of(pool):
        raise Unusable("BadMachineConfigLabels", f"{about} does not have any labels")
    if not selects(pool["spec"].get("machineConfigSelector"), role):
        raise Unusable(
            "BadMachineConfigLabels", f"the machine config labels {role} do not match {about} machineConfigSelector"
        )
    tuned, machine, kubelet = (
        documents(text)[0] for text in (rendered.tuned, rendered.machine_config, rendered.kubelet_config)
    )
    selector = {"matchLabels": profile["spec"].get("machineConfigPoolSelector") or labels_of(pool)}
    made = {
        TUNED: merged(tuned, {"spec": {"recommend": [{**tuned["spec"]["recommend"][0], "machineConfigLabels": role}]}}),
        MACHINE_CONFIG: merged(machine, {"metadata": {"labels": {**dict.fromkeys(rendered.role), **role}}}),
        KUBELET_CONFIG: {**kubelet, "spec": {**kubelet["spec"], "machineConfigPoolSelector": selector}},
        RUNTIME_CLASS: rendered.runtime_class,
    }
    owned = {"metadata": {"ownerReferences": [owner_reference(profile)]}}
    return {kind: merged(merged({}, manifest), owned) for kind, manifest in made.items()}


def content(manifest):
    """What the operator compares and rewrites."""
    return manifest and {
        "metadata": {"labels": labels_of(manifest)},
        **{key: manifest[key] for key in ("spec", "scheduling") if key in manifest},
    }


def outdated(store, made):
    return [kind for kind, manifest in made.items() if content(store.current(kind, manifest)) != content(manifest)]
