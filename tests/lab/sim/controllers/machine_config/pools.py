"""Which pool a node is in. Follows openshift/machine-config-operator, pkg/helpers/helpers.go."""

from ...kinds import MACHINE_CONFIG_POOL, NODE
from ...objects import labels_of, name_of, selects

BUILT_IN = ("master", "worker")


def pools_of(pools, labels):
    """The pools of a node with these labels, its own first. With two custom pools it has none."""
    matching = {name_of(pool): pool for pool in pools if selects(pool["spec"].get("nodeSelector"), labels)}
    custom = [pool for name, pool in matching.items() if name not in BUILT_IN]
    if len(custom) > 1:
        return []
    if "master" in matching:
        return [matching["master"]]
    return custom + ([matching["worker"]] if "worker" in matching else [])


def members(store):
    """{pool's name: its Nodes}"""
    pools = store.list(MACHINE_CONFIG_POOL)
    found = {name_of(pool): [] for pool in pools}
    for node in store.list(NODE):
        for pool in pools_of(pools, labels_of(node))[:1]:
            found[name_of(pool)].append(node)
    return found


def pools_taking(pools, config_labels):
    """The pools whose rendered config takes in a MachineConfig with these labels."""
    return [pool for pool in pools if selects(pool["spec"].get("machineConfigSelector"), config_labels)]
