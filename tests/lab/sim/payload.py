"""What a machine boots with: the manifests that HyperShift hashes, and what they mean on a node.

The defaulting, sorting and hashing follow openshift/hypershift hypershift-operator/controllers/nodepool/config.go.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import yaml

from . import kubelet_config, machine_configs
from .cluster import minor_of
from .formats import Invalid, cached, cpus_in, documents, dump, fnv
from .kernel import STOCK_FILES
from .names import MCO
from .objects import dig, merged, name_of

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
            self.settings  # noqa: B018
        except Invalid as error:
            return f"error getting ignition payload: failed to execute machine-config-controller: {error}"
        return None


@cached
def _settings(text, release):
    """openshift/machine-config-operator renders it as at an installation, which takes one of each generating kind.

    That is in the files named *_bootstrap.go below pkg/controller.
    """

    def only(kind, field):
        found = [dig(each, "spec", field, default={}) for each in documents(text) if each["kind"] == kind]
        if len(found) > 1:
            raise Invalid(f"error found multiple {kind}s targeting MachineConfigPool worker")
        return found[0] if found else {}

    kubelet = only("KubeletConfig", "kubeletConfig")
    kubelet_config.validate(kubelet, release)
    runtime = machine_configs.runtime_files(only("ContainerRuntimeConfig", "containerRuntimeConfig"))
    specs = [(name_of(each), each.get("spec") or {}) for each in documents(text) if each["kind"] == "MachineConfig"]
    for _name, spec in specs:
        machine_configs.validate(spec)
    specs.append(("99-worker-generated-containerruntime", {"config": {"storage": {"files": runtime}}}))
    rendered = machine_configs.merge([spec for _name, spec in sorted(specs, key=lambda each: each[0])])
    return Settings(rendered, kubelet_config.on_node(kubelet, release))


class Settings:
    """What a rendered MachineConfig's spec puts on a node."""

    def __init__(self, spec, kubelet):
        self.kubelet, self.kernel_args = kubelet, spec["kernelArguments"]
        self.realtime = spec["kernelType"] == "realtime"
        written = {each["path"]: machine_configs.text_of(each) for each in machine_configs.files_of(spec)}
        units = machine_configs.units_of(spec)
        written.update(
            {f"/etc/systemd/system/{each['name']}": each["contents"] for each in units if "contents" in each}
        )
        self.files = {**STOCK_FILES, **written}
        self.enabled_units = {unit["name"] for unit in units if unit.get("enabled") and not unit.get("mask")}
        self.cell_pages, self.offline, self.handlers = {}, frozenset(), {"runc", "crun"}
        if any("99-runtimes.conf" in path for path in written):
            self.handlers.add("high-performance")
        for unit in units:
            given = dict(re.findall(r"^Environment=(\w+)=(.*)$", unit.get("contents", ""), re.MULTILINE))
            if "HUGEPAGES_COUNT" in given:
                self.cell_pages[int(given["NUMA_NODE"]), int(given["HUGEPAGES_SIZE"])] = int(given["HUGEPAGES_COUNT"])
            self.offline |= cpus_in(given.get("OFFLINE_CPUS", ""))
