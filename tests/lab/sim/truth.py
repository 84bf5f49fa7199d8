"""Whether a pool really is tuned, judged from the simulators' insides rather than from anything that they report."""

from . import names
from .controllers.hypershift.inputs import Inputs
from .controllers.hypershift.nodepools import generated_configs
from .controllers.tuning.choice import HostedRules
from .controllers.tuning.guest import in_guest
from .controllers.tuning.render import kernel_config, render_in
from .controllers.tuning.tuned import apply_on
from .formats import Invalid, documents
from .kinds import CONFIG_MAP, NODE, NODE_POOL, TUNED
from .objects import annotations_of, labels_of


def shortfall(cluster, name, live=False):
    """Why the pool is not in its final state, or None if it is."""
    pool = cluster.management.get(NODE_POOL, name, cluster.namespace)
    if not pool:
        return "there is no such pool"
    inputs, deployment = Inputs(cluster, pool), cluster.deployments.get(name)
    machines, scaling = deployment.machines if deployment else [], inputs.spec.get("autoScaling")
    wanted = inputs.spec.get("replicas") or 0
    if scaling:
        wanted = min(max(deployment.replicas if deployment else 0, scaling["min"]), scaling["max"])
    if len(machines) != wanted or (deployment and deployment.replicas != wanted):
        return f"{len(machines)} machines, not {wanted}"
    for machine in machines:
        api_node = cluster.guest.get(NODE, machine.name)
        if machine.deleting or not (api_node and machine.node.ready and names.POOL in labels_of(api_node)):
            return f"{machine.name} is not a ready member of the pool"
        if not inputs.in_place and machine.template != inputs.template():
            return f"{machine.name} has an old flavor, image or ports"
    try:
        return _config_shortfall(cluster, inputs, deployment, live) if machines else None
    except Invalid as error:
        return str(error)


def _config_shortfall(cluster, inputs, deployment, live):
    nodes, pool = [machine.node for machine in deployment.machines], inputs.name

    def tuning(tuned_objects):
        labels = labels_of(cluster.guest.get(NODE, nodes[0].name))
        return apply_on(nodes[0], HostedRules(tuned_objects).of(labels))

    def outcome(own_tuneds, profile_text):
        """The payload and the tuning that a profile and further Tuned objects end in."""
        tuned_objects, configs = list(documents(own_tuneds)), []
        if profile_text:
            rendered = render_in(cluster, profile_text)
            tuned_objects += documents(rendered.tuned)
            configs += [rendered.machine_config, rendered.kubelet_config]
        result = tuning(in_guest(tuned_objects, pool))
        if result.cmdline or (
            tuned_objects and cluster.management.get(CONFIG_MAP, f"nto-mc-{pool}", cluster.control_plane)
        ):
            configs.append(kernel_config(pool, result.cmdline))
        return inputs.payload(("generated", text) for text in configs), result

    own_tuneds, profile = inputs.tuning() if inputs.tunes else ("", None)
    final, final_tuning = outcome(own_tuneds, profile and profile[1])
    for node in nodes:
        if node.payload != final:
            return f"{node.name} was booted with another config"
        if live and node.tuning != final_tuning:
            return f"TuneD on {node.name} has not applied the profile"

    # An earlier edit that is still on its way would roll the nodes away and back.
    maps = cluster.management.list(CONFIG_MAP, cluster.control_plane, {names.POOL: pool})
    mirrored = next((each["data"]["tuning"] for each in maps if names.PROFILE_MIRROR in labels_of(each)), None)
    sources = [each["data"]["tuning"] for each in maps if names.TUNED_CONFIG in labels_of(each)]
    stages = {
        "the machines' target": deployment.payload == final and deployment.complete,
        "the generated configs": inputs.payload(generated_configs(maps)) == final,
        "the mirror": outcome(own_tuneds, mirrored)[0] == final,
        "the Tuned ConfigMaps": tuning(in_guest([each for text in sources for each in documents(text)], pool)).cmdline
        == final_tuning.cmdline,
        "the guest's Tuned": tuning(cluster.guest.list(TUNED, None, {names.TUNED_POOL: pool})).cmdline
        == final_tuning.cmdline,
    }
    if deployment.in_place:
        states = [annotations_of(cluster.guest.get(NODE, node.name)).get(names.MCO + "state") for node in nodes]
        stages["an update in place"] = set(states) <= {None, "Done"} and not deployment.upgrade_progress
    return next((f"a rollout is still to come from {stage}" for stage, agrees in stages.items() if not agrees), None)
