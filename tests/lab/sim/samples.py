"""Manifests as a user writes them by hand, for tests that drive the simulators without the collection."""

from .formats import dump
from .kinds import CONFIG_MAP, MACHINE_CONFIG, NODE_POOL, TUNED
from .machine_configs import file_entry
from .names import MCO, TUNING_NAMESPACE
from .objects import merged


def profile(name="cnf", **spec):
    usual = {
        "cpu": {"reserved": "0-1", "isolated": "2-7"},
        "hugepages": {"defaultHugepagesSize": "1G", "pages": [{"size": "1G", "count": 4, "node": 0}]},
        "nodeSelector": {"node-role.kubernetes.io/worker": ""},
    }
    kind = {"apiVersion": "performance.openshift.io/v2", "kind": "PerformanceProfile"}
    return {**kind, "metadata": {"name": name}, "spec": merged(usual, spec)}


def tuned(name, data, priority=19, **rule):
    spec = {"profile": [{"name": name, "data": data}], "recommend": [{"profile": name, "priority": priority, **rule}]}
    return TUNED.new(name, TUNING_NAMESPACE, spec=spec)


def machine_config(name, files=None, units=(), role="worker", **spec):
    """`files` is {path: text}, and `units` names those to enable."""
    config = {
        "ignition": {"version": "3.2.0"},
        "storage": {"files": [file_entry(path, text) for path, text in (files or {}).items()]},
        "systemd": {"units": [{"name": unit, "enabled": True} for unit in units]},
    }
    return MACHINE_CONFIG.new(name, labels={MCO + "role": role}, spec={"config": config, **spec})


def config_map(name, manifest, key="tuning", namespace="clusters"):
    return CONFIG_MAP.new(name, namespace, data={key: manifest if isinstance(manifest, str) else dump(manifest)})


def node_pool(name, release_image, flavor, cluster="demo", namespace="clusters", **spec):
    usual = {
        "clusterName": cluster,
        "release": {"image": release_image},
        "management": {"upgradeType": "Replace"},
        "platform": {"type": "OpenStack", "openstack": {"flavor": flavor}},
    }
    return NODE_POOL.new(name, namespace, spec=merged(usual, spec))
