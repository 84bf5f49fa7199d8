"""HyperShift's strict decoding and validation of a tuning ConfigMap.

openshift/hypershift hypershift-operator/controllers/nodepool/nto.go decodes it, and then calls ValidateBasicFields in
openshift/cluster-node-tuning-operator pkg/apis/performanceprofile/v2/performanceprofile_validation.go.
"""

import itertools
import re

import yaml

from ...formats import Invalid, Loader, cached, cpus_in, dump
from ...objects import dig, merged

ANY = object()
_TEXTS = {str: str}
_METADATA = {
    **dict.fromkeys(("name", "namespace", "generateName", "uid", "resourceVersion", "selfLink"), str),
    **dict.fromkeys(("creationTimestamp", "generation", "managedFields", "ownerReferences", "finalizers"), ANY),
    "labels": _TEXTS,
    "annotations": _TEXTS,
}
_PROFILE = {
    "cpu": {"reserved": str, "isolated": str, "offlined": str, "shared": str, "balanceIsolated": bool},
    "hardwareTuning": {"isolatedCpuFreq": int, "reservedCpuFreq": int},
    "hugepages": {"defaultHugepagesSize": str, "pages": [{"size": str, "count": int, "node": int}]},
    "machineConfigLabel": _TEXTS,
    "machineConfigPoolSelector": _TEXTS,
    "nodeSelector": _TEXTS,
    "realTimeKernel": {"enabled": bool},
    "kernelPageSize": str,
    "additionalKernelArgs": [str],
    "numa": {"topologyPolicy": str},
    "net": {"userLevelNetworking": bool, "devices": [{"interfaceName": str, "vendorID": str, "deviceID": str}]},
    "globallyDisableIrqLoadBalancing": bool,
    "workloadHints": dict.fromkeys(("highPowerConsumption", "realTime", "perPodPowerManagement", "mixedCpus"), bool),
}
_TUNED = {
    "managementState": str,
    "profile": [{"name": str, "data": str}],
    "recommend": [{"profile": str, "priority": int, "match": ANY, "machineConfigLabels": _TEXTS, "operand": ANY}],
}
_SPECS = {("performance.openshift.io/v2", "PerformanceProfile"): _PROFILE, ("tuned.openshift.io/v1", "Tuned"): _TUNED}
_GO_TYPES = {str: "string", bool: "bool", int: "number", float: "number", list: "array", dict: "object"}
_PAGE_SIZES = ("64k", "2M", "32M", "512M", "1G", "16G")
_POLICIES = ("none", "best-effort", "restricted", "single-numa-node")


class _Strict(Loader):
    """YAML 1.1 in full, where a bare y or n is a boolean, and no key twice."""

    bool_values = {**Loader.bool_values, "y": True, "n": False}  # noqa: RUF012

    def construct_mapping(self, node, deep=False):
        keys = [key.value for key, _value in node.value]
        for key in keys:
            if keys.count(key) > 1:
                raise Invalid(f'strict decoding error: yaml: unmarshal errors: key "{key}" already set in map')
        return super().construct_mapping(node, deep)


_Strict.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^[yYnN]$"), list("yYnN"))
_Strict.add_constructor("tag:yaml.org,2002:timestamp", lambda _loader, node: node.value)


def _check(value, schema, path):
    if value is None or schema is ANY:
        return
    expected = schema if isinstance(schema, type) else type(schema)
    if type(value) is not expected:
        found, wanted = _GO_TYPES.get(type(value), "value"), _GO_TYPES[expected]
        raise Invalid(f"json: cannot unmarshal {found} into Go struct field {path} of type {wanted}")
    if expected is list:
        for index, item in enumerate(value):
            _check(item, schema[0], f"{path}[{index}]")
    elif expected is dict:
        for key, item in value.items():
            inner = f"{path}.{key}".lstrip(".")
            if key not in schema and str not in schema:
                raise Invalid(f'strict decoding error: unknown field "{inner}"')
            _check(item, schema.get(key) or schema[str], inner)


def _decoded(text):
    try:
        manifest = next(yaml.load_all(text, _Strict), None)
    except yaml.YAMLError as error:
        raise Invalid(f"yaml: {error}") from None
    if not isinstance(manifest, dict) or not manifest.get("kind"):
        raise Invalid("Object 'Kind' is missing")
    version, kind = str(manifest.get("apiVersion", "")), str(manifest["kind"])
    if (version, kind) not in _SPECS:
        raise Invalid(f'no kind "{kind}" is registered for version "{version}" in scheme')
    schema = {"apiVersion": str, "kind": str, "metadata": _METADATA, "spec": _SPECS[version, kind], "status": ANY}
    _check(manifest, schema, "")
    return merged({"metadata": {"name": ""}, "spec": {}, "status": {}}, manifest)


def _cpu_faults(spec):
    cpu = spec.get("cpu")
    if cpu is None:
        yield "spec.cpu: Required value: cpu section required"
        return
    for name in ("isolated", "reserved"):
        if name not in cpu:
            yield f"spec.cpu.{name}: Required value: {name} CPUs required"
        elif not cpu[name]:
            yield f'spec.cpu.{name}: Invalid value: "": {name} CPUs can not be empty'
    try:
        sets = {name: cpus_in(cpu.get(name, "")) for name in ("reserved", "isolated", "offlined", "shared")}
    except Invalid as error:
        yield f"spec.cpu: Internal error: {error}"
        return
    for first, second in itertools.combinations(sets, 2):
        if both := sets[first] & sets[second]:
            yield f"spec.cpu: Forbidden: {first} and {second} cpus overlap: {sorted(both)}"


def _selector_faults(spec):
    for name in ("machineConfigLabel", "machineConfigPoolSelector", "nodeSelector"):
        if len(spec.get(name, ())) > 1:
            yield f"spec.{name}: Invalid value: you should provide only 1 entry"
    if "nodeSelector" not in spec:
        yield "spec.nodeSelector: Required value: the nodeSelector required"
    elif not {"machineConfigLabel", "machineConfigPoolSelector"} <= spec.keys():  # noqa: SIM102
        if next(iter(spec["nodeSelector"]), "").count("/") != 1:
            yield "spec.nodeSelector: Invalid value: a label key that can't be split into domain/role"


def _page_faults(spec):
    pages, default = dig(spec, "hugepages", "pages", default=[]), dig(spec, "hugepages", "defaultHugepagesSize")
    if pages and default is None:
        yield "spec.hugepages.defaultHugepagesSize: Required value: a default size is needed when pages are given"
    for size in [page.get("size") for page in pages] + ([] if default is None else [default]):
        if size not in _PAGE_SIZES:
            yield f'spec.hugepages: Invalid value: "{size}": the page size should be one of {list(_PAGE_SIZES)}'
    places = [(page.get("size"), page.get("node")) for page in pages]
    if len(set(places)) < len(places):
        yield "spec.hugepages.pages: Invalid value: a page with the same size and NUMA node has duplication"


def _other_faults(spec):
    hints = spec.get("workloadHints", {})
    if dig(spec, "numa", "topologyPolicy", default="none") not in _POLICIES:
        yield "spec.numa.topologyPolicy: Invalid value: unrecognized value for topologyPolicy"
    for device in dig(spec, "net", "devices", default=()):
        if device.get("interfaceName") == "":
            yield "spec.net.devices: Invalid value: device name cannot be empty"
        for key in ("vendorID", "deviceID"):
            if device.get(key) is not None and not re.fullmatch("0x[0-9a-fA-F]{1,4}", device[key]):
                yield f"spec.net.devices: Invalid value: {key} {device[key]} has an invalid format"
        if device.get("deviceID") and not device.get("vendorID"):
            yield "spec.net.devices: Invalid value: device model ID can not be used without the device vendor ID"
    if dig(spec, "realTimeKernel", "enabled") and hints.get("realTime") is False:
        yield "spec.workloadHints.realTime: Invalid value: the realtime kernel needs the realtime hint"
    if hints.get("highPowerConsumption") and hints.get("perPodPowerManagement"):
        yield "spec.workloadHints: Invalid value: HighPowerConsumption and PerPodPowerManagement exclude each other"
    if hints.get("mixedCpus") and not dig(spec, "cpu", "shared"):
        yield "spec.workloadHints.mixedCpus: Invalid value: MixedCpus needs shared CPUs"
    if "hardwareTuning" in spec and not all(map(spec["hardwareTuning"].get, _PROFILE["hardwareTuning"])):
        yield "spec.hardwareTuning: Invalid value: both isolated and reserved cpu frequency must be declared, above 0"


@cached
def decode(text):
    """The kind of the one object in a `tuning` key, and that object written out again."""
    try:
        manifest = _decoded(text)
    except Invalid as error:
        raise Invalid(f"error decoding config: {error}") from None
    if manifest["kind"] == "PerformanceProfile":
        checks = (_cpu_faults, _selector_faults, _page_faults, _other_faults)
        if faults := [fault for check in checks for fault in check(manifest["spec"])]:
            name = manifest["metadata"]["name"]
            raise Invalid(f"PerformanceProfile validation failed pp:{name} : " + "\n".join(faults))
    return manifest["kind"], dump({**manifest, "metadata": {"creationTimestamp": None, **manifest["metadata"]}})
