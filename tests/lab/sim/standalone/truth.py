"""Whether a pool really is tuned, judged from what users wrote and what the nodes run, never from a status."""

from .. import names
from ..controllers.machine_api.sets import machines_of
from ..controllers.machine_config.generators import GENERATING, generated, selected_pools
from ..controllers.machine_config.nodes import State
from ..controllers.machine_config.pools import members, pools_of
from ..controllers.machine_config.render import rendered, sources_of
from ..controllers.node_tuning.choice import Choices
from ..controllers.node_tuning.kernel_args import GENERATED_BY
from ..controllers.node_tuning.outputs import Unusable, outdated, outputs, pool_for
from ..controllers.tuning.tuned import apply_on
from ..formats import Invalid
from ..kinds import MACHINE_CONFIG, MACHINE_CONFIG_POOL, MACHINE_SET, MAPI_MACHINE, PERFORMANCE_PROFILE
from ..objects import annotations_of, deleting, dig, name_of, selects


def shortfall(cluster, name, live=False):
    """Why the pool is not in its final state, or None if it is."""
    pool = cluster.guest.get(MACHINE_CONFIG_POOL, name)
    if not pool:
        return "there is no such pool"
    nodes = members(cluster.guest)[name]
    reason = next(_machines(cluster, name, set(map(name_of, nodes))), None)
    if reason or not nodes:
        return reason
    try:
        return next(_configs(cluster, pool), None) or next(_nodes(cluster, pool, nodes, live), None)
    except (Invalid, Unusable) as error:
        return str(error)


def _machines(cluster, name, nodes):
    store = cluster.guest

    def is_bound_here(spec):
        labels = {names.NODE_ROLE + "worker": "", **dig(spec, "metadata", "labels", default={})}
        return [name_of(pool) for pool in pools_of(store.list(MACHINE_CONFIG_POOL), labels)[:1]] == [name]

    for machine in store.list(MAPI_MACHINE):
        if deleting(machine) and (name_of(machine) in nodes or is_bound_here(machine["spec"])):
            yield f"{name_of(machine)} is being deleted"
    for machine_set in store.list(MACHINE_SET):
        spec, machines = machine_set["spec"], machines_of(store, machine_set)
        if not is_bound_here(spec["template"]["spec"]):
            continue
        if len(machines) != spec["replicas"]:
            yield f"{name_of(machine_set)} has {len(machines)} machines, not {spec['replicas']}"
        for machine in map(name_of, machines):
            # A worker may have been labelled into a custom pool.
            if machine not in (cluster.nodes if name == "worker" else nodes):
                yield f"{machine} is not a member of the pool"
            elif cluster.instances[machine].spec != spec["template"]["spec"]["providerSpec"]["value"]:
                yield f"{machine} has an old flavor, image or ports"


def _configs(cluster, pool):
    """Each stage must hold what the one before it gives, or a rollout is still to come."""
    store = cluster.guest
    for profile in store.list(PERFORMANCE_PROFILE):
        if selects(pool["spec"].get("nodeSelector"), profile["spec"]["nodeSelector"]) and (
            deleting(profile) or outdated(store, outputs(cluster, profile, pool_for(store, profile)))
        ):
            yield f"a rollout is still to come from the profile {name_of(profile)}"
    for source in (each for kind in GENERATING for each in store.list(kind)):
        if pool in selected_pools(store, source) and (
            deleting(source) or store.differs(MACHINE_CONFIG, generated(source, name_of(pool), cluster.release))
        ):
            yield f"a rollout is still to come from the {source['kind']} {name_of(source)}"


def _nodes(cluster, pool, nodes, live):
    choices, sources = Choices(cluster), sources_of(cluster.guest, pool)
    final = name_of(rendered(pool, sources))
    written = [
        each
        for config in sources
        if GENERATED_BY in annotations_of(config)
        for each in config["spec"]["kernelArguments"]
    ]
    if dig(pool, "spec", "configuration", "name") != final:
        yield "a rollout is still to come from the MachineConfigs"
    for api_node in nodes:
        node, state = cluster.nodes[name_of(api_node)], State(api_node)
        choice = choices.of(api_node)
        by_pool, tuning = choice.by_pool, apply_on(node, choice)
        reported = annotations_of(api_node).get(names.BOOT_CMDLINE)
        if written != (tuning.cmdline.split() if by_pool else []) or (by_pool and reported != tuning.cmdline):
            yield f"a rollout is still to come from the kernel arguments of {node.name}"
        if node.payload.name != final:
            yield f"{node.name} was booted with another config"
        if node.name in cluster.updates or not (node.ready and state.ready and state.done and state.current == final):
            yield f"{node.name} is not a ready member of the pool"
        if live and node.tuning != tuning:
            yield f"TuneD on {node.name} has not applied the profile"
