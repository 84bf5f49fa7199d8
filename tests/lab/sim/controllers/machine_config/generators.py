"""Turns a KubeletConfig or a ContainerRuntimeConfig into a MachineConfig for each pool that it selects.

Follows openshift/machine-config-operator: the controllers and helpers.go in pkg/controller/kubelet-config and
pkg/controller/container-runtime-config.
"""

import re

from ... import kubelet_config
from ...engine import Controller
from ...formats import Invalid, documents, dump
from ...kinds import KUBELET_CONFIG, MACHINE_CONFIG, MACHINE_CONFIG_POOL, RUNTIME_CONFIG
from ...machine_configs import file_entry, files_of, runtime_files, text_of
from ...names import MCO
from ...objects import annotations_of, deleting, dig, labels_of, name_of, selects, timestamp

_CONF, _SIZING = "/etc/kubernetes/kubelet.conf", "/etc/node-sizing-enabled.env"
_VARIABLES = {"memory": "MEMORY", "cpu": "CPU", "ephemeral-storage": "ES"}
GENERATING = (KUBELET_CONFIG, RUNTIME_CONFIG)
_SUFFIX = MCO + "mc-name-suffix"


def kubelet_files(config):
    """Three of systemReserved's keys leave the kubelet's file for the unit's environment."""
    reserved = dict(config["systemReserved"])
    sizing = "".join(f"SYSTEM_RESERVED_{name}={reserved.pop(key)}\n" for key, name in _VARIABLES.items())
    rest = {key: value for key, value in {**config, "systemReserved": reserved}.items() if value != {}}
    texts = {_SIZING: "NODE_SIZING_ENABLED=false\n" + sizing, _CONF: dump(rest)}
    return [file_entry(path, text) for path, text in texts.items()]


def kubelet_in(spec):
    """The other way: what a kubelet starts with, given a rendered config."""

    def text(path):
        return text_of(next(each for each in files_of(spec) if each["path"] == path))

    config, sizing = documents(text(_CONF))[0], dict(re.findall(r"SYSTEM_RESERVED_(\w+)=(.*)", text(_SIZING)))
    reserved = {key: sizing[name] for key, name in _VARIABLES.items() if name in sizing}
    return {**config, "systemReserved": {**config.get("systemReserved", {}), **reserved}}


def selected_pools(store, source):
    selector = source["spec"].get("machineConfigPoolSelector")
    return [pool for pool in store.list(MACHINE_CONFIG_POOL) if selects(selector, labels_of(pool))]


def generated(source, pool, release):
    """Each starts from the template, so the last KubeletConfig of a pool undoes the others. Raises Invalid."""
    if source["kind"] == KUBELET_CONFIG.kind:
        given = source["spec"].get("kubeletConfig") or {}
        kubelet_config.validate(given, release)
        what, files = "kubelet", kubelet_files(kubelet_config.on_node(given, release))
    else:
        what, files = "containerruntime", runtime_files(source["spec"].get("containerRuntimeConfig") or {})
    suffix = annotations_of(source).get(_SUFFIX)
    name = f"99-{pool}-generated-{what}" + (f"-{suffix}" if suffix else "")
    config = {"ignition": {"version": "3.4.0"}, "storage": {"files": files}}
    return MACHINE_CONFIG.new(name, labels={MCO + "role": pool}, owner=source, spec={"config": config})


class KubeletConfigs(Controller):
    kind = KUBELET_CONFIG
    delays = {"mco.kubelet_config": 0.2}  # noqa: RUF012

    def start(self):
        self._handled = {}  # uid: the generation and the pools

    def reconcile(self):
        for source in self.guest.list(self.kind):
            uid, pools = source["metadata"]["uid"], [name_of(pool) for pool in selected_pools(self.guest, source)]
            state = (source["metadata"]["generation"], pools)
            if self._handled.get(uid) != state and self.due("mco.kubelet_config", uid):
                with self.isolated():
                    self._finalize(source) if deleting(source) else self._sync(source, pools)
                    self._handled[uid] = state

    def _finalize(self, source):
        for name in source["metadata"].get("finalizers", ()):
            self.guest.delete(MACHINE_CONFIG, name)
        self.guest.update(self.kind, source, {"metadata": {"finalizers": None}})

    def _numbered(self, source, pool):
        if _SUFFIX in annotations_of(source):
            return source
        taken = [
            int(annotations_of(other)[_SUFFIX] or 0)
            for other in self.guest.list(self.kind)
            if _SUFFIX in annotations_of(other) and pool in map(name_of, selected_pools(self.guest, other))
        ]
        suffix = str(max(taken) + 1) if taken else ""
        return self.guest.update(self.kind, source, {"metadata": {"annotations": {_SUFFIX: suffix}}})

    def _sync(self, source, pools):
        outcome = {"type": "Success", "status": "True", "message": "Success"}
        try:
            if not pools:
                raise Invalid(f"could not find any MachineConfigPool set for {self.kind.kind}")
            for pool in pools:
                source = self._numbered(source, pool)
                config = self.guest.ensure(MACHINE_CONFIG, generated(source, pool, self.cluster.release))
                source = self.guest.set_finalizer(self.kind, source, name_of(config))
        except Invalid as error:
            outcome = {"type": "Failure", "status": "False", "message": f"Error: {error}"}
        # The conditions are a history, in which only a repeated message replaces the last entry.
        history = dig(source, "status", "conditions", default=[])
        history = history[:-1] if history and history[-1]["message"] == outcome["message"] else history
        conditions = [*history, {**outcome, "lastTransitionTime": timestamp(self.now())}][-3:]
        status = {"observedGeneration": source["metadata"]["generation"], "conditions": conditions}
        self.guest.set_status(self.kind, source, status)


class RuntimeConfigs(KubeletConfigs):
    kind = RUNTIME_CONFIG
