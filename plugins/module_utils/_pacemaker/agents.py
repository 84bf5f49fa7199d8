"""The two resource agents that write utilization themselves, and the parameters that stop them."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from .cib import PARAMETERS, Cib

NODE_AGENT = "NodeUtilization"
VM_AGENT = "VirtualDomain"
ATTRIBUTES = ("cpu", "host_memory", "hv_memory")

_SWITCH = {NODE_AGENT: "utilization_{}", VM_AGENT: "autoset_utilization_{}"}
_UNSET = "unset_utilization_{}"
_TRUE = ("yes", "true", "1", "YES", "TRUE", "True", "ja", "on", "ON")


def using(cib: Cib, agent: str) -> list[Element]:
    """Templates come first: what is set on one need not be repeated on its resources."""
    found = [each for each in cib.resources.values() if each.tag in ("template", "primitive")]
    return sorted((each for each in found if cib.agent(each) == agent), key=lambda each: each.tag != "template")


def switch(cib: Cib, resource: Element, attribute: str) -> str:
    return _SWITCH[cib.agent(resource)].format(attribute)


def writes(cib: Cib, resource: Element) -> list[str]:
    """The attributes that the resource's agent overwrites."""
    if cib.agent(resource) not in _SWITCH:
        return []
    parameters = cib.values(resource, PARAMETERS)
    return [name for name in ATTRIBUTES if parameters.get(switch(cib, resource, name), "true") in _TRUE]


def deletes(cib: Cib, resource: Element) -> list[str]:
    """The attributes that the resource's agent deletes whenever it does not write them."""
    parameters = cib.values(resource, PARAMETERS) if cib.agent(resource) == VM_AGENT else {}
    return [name for name in ATTRIBUTES if parameters.get(_UNSET.format(name)) in _TRUE]


def to_turn_off(cib: Cib, resource: Element, attribute: str, keep_value: bool) -> list[str]:
    """The parameters that must become false for the agent to leave an attribute alone."""
    parameters = [switch(cib, resource, attribute)] if attribute in writes(cib, resource) else []
    if keep_value and attribute in deletes(cib, resource):
        parameters.append(_UNSET.format(attribute))
    return parameters


def is_idle(cib: Cib, resource: Element) -> bool:
    """Whether a NodeUtilization resource waits for a recurring monitor that it does not have."""
    holders = [each for each in (resource, cib.template(resource)) if each is not None]
    monitors = [op for holder in holders for op in holder.iterfind("operations/op[@name='monitor']")]
    recurs = any(set(op.get("interval", "")) & set("123456789") for op in monitors)
    shares_operations = any(holder.find("operations[@id-ref]") is not None for holder in holders)
    dynamic = cib.values(resource, PARAMETERS).get("dynamic", "true") in _TRUE
    return dynamic and not recurs and not shares_operations
