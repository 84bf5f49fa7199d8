"""What a machine boots with: the manifests that HyperShift hashes, and what they mean on a node.

The defaulting, sorting and hashing follow openshift/hypershift hypershift-operator/controllers/nodepool/config.go.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import yaml

from . import kubelet_config
from .cluster import minor_of
from .formats import Invalid, cached, cpus_in, documents, dump, fnv
from .names import MCO
from .objects import dig, merged

_SEPARATOR = "\n---\n"
_AS_WRITTEN = ("ImageContentSourcePolicy", "ImageDigestMirrorSet", "ClusterImagePolicy")
_CORE = [
    dump(
        {
            "apiVersion": MCO + "v1",
            "kind": "MachineConfig",
            "metadata": {"name": name, "labels": {MCO + "role": "worker"}},
            "spec": {"config": {"ignition": {"version": "3.2.0"}}, "kernelArguments": None, "kernelType": ""},
        }
    )
    for name in ("20-apiserver-haproxy", "30-fips-worker", "99-worker-ssh")
]


@cached
def manifests_in(name, text):
    """The documents of one ConfigMap, defaulted and written out again."""
    try:
        return [_defaulted(name, document) for document in documents(text)]
    except yaml.YAMLError as error:
        raise Invalid(f'configmap "{name}" yaml document failed validation: error decoding config: {error}') from None


def _defaulted(name, document):
    kind = document.get("kind") if isinstance(document, dict) else None
    if kind == "MachineConfig":
        return dump(merged(document, {"metadata": {"labels": {MCO + "role": "worker"}}}))
    if kind in ("KubeletConfig", "ContainerRuntimeConfig"):
        selector = {"matchLabels": {MCO + "mco-built-in": ""}}
        return dump({**document, "spec": {**document.get("spec", {}), "machineConfigPoolSelector": selector}})
    if kind in _AS_WRITTEN:
        return dump(document)
    cause = f'error decoding config: no kind "{kind}" is registered'
    raise Invalid(f'configmap "{name}" yaml document failed validation: {cause}')


def config_text(named_texts):
    return _SEPARATOR.join(sorted(_CORE + [each for name, text in named_texts for each in manifests_in(name, text)]))


@dataclass(frozen=True)
class Payload:
    text: str
    version: str
    secret_names: str = ""
    global_config: str = ""

    @cached_property
    def hash(self):
        return fnv(self.text + self.version + self.secret_names + self.global_config)

    @cached_property
    def config_hash(self):
        return fnv(self.text + self.secret_names)

    @property
    def settings(self):
        return _settings(self.text, minor_of(self.version))

    @cached_property
    def refusal(self):
        """Why the Machine Config Operator cannot render it, or None."""
        try:
            for document in documents(self.text):
                if document["kind"] == "KubeletConfig":
                    kubelet_config.validate(dig(document, "spec", "kubeletConfig", default={}), minor_of(self.version))
        except Invalid as error:
            return f"error getting ignition payload: failed to execute machine-config-controller: {error}"
        return None


class Settings:
    def __init__(self, text, release):
        self.kernel_args, self.realtime, self.kubelet = [], False, kubelet_config.on_node({}, release)
        self.cell_pages, self.offline, self.handlers = {}, frozenset(), {"runc", "crun"}
        for document in sorted(documents(text), key=lambda each: dig(each, "metadata", "name", default="")):
            spec = document.get("spec") or {}
            if document["kind"] == "KubeletConfig":
                self.kubelet = kubelet_config.on_node(spec.get("kubeletConfig") or {}, release)
            elif document["kind"] == "MachineConfig":
                self._add(spec)

    def _add(self, spec):
        self.kernel_args += spec.get("kernelArguments") or []
        self.realtime |= spec.get("kernelType") == "realtime"
        if any("99-runtimes.conf" in file["path"] for file in dig(spec, "config", "storage", "files", default=())):
            self.handlers.add("high-performance")
        for unit in dig(spec, "config", "systemd", "units", default=()):
            given = dict(re.findall(r"^Environment=(\w+)=(.*)$", unit.get("contents", ""), re.MULTILINE))
            if "HUGEPAGES_COUNT" in given:
                self.cell_pages[int(given["NUMA_NODE"]), int(given["HUGEPAGES_SIZE"])] = int(given["HUGEPAGES_COUNT"])
            self.offline |= cpus_in(given.get("OFFLINE_CPUS", ""))


_settings = cached(Settings)
