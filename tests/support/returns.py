"""Holds a module's result to its documented RETURN, in both directions and at any depth.

ansible-core has no fragments for RETURN. So a value that several modules return has `contains` in one of them, and
the others say that it "has the keys of RV(...)". A key in angle brackets stands for any key of a mapping.
"""

import functools
import importlib
import re

import yaml

_REFERENCE = re.compile(r"has the keys of RV\(cnf\.tuning\.(\w+)#module:([\w.\[\]]+)\)")
_TYPES = {"bool": bool, "dict": dict, "float": (int, float), "int": int, "list": list, "raw": object, "str": str}
# Ansible's own, and the files that a node without PyYAML hands to the action plugin, which takes them out.
_NOT_RETURNED_BY_US = {
    *("changed", "deprecations", "diff", "exception", "failed", "invocation", "msg", "warnings"),
    "unparsed_yaml",
}
_MASKED = re.compile(r"\*{8}|VALUE_SPECIFIED_IN_NO_LOG_PARAMETER|\$REDACTED\$")


@functools.cache
def documented(name):
    text = importlib.import_module(f"ansible_collections.cnf.tuning.plugins.modules.{name}").RETURN
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@functools.cache
def _referred_to(name, path):
    entry = {"contains": documented(name)}
    for key in path.replace("[]", "").split("."):
        entry = entry["contains"][key]
    return entry["contains"]


def keys_of(entry):
    """The entries below this one. There are none for a plain value, or for a mapping whose keys are not ours."""
    description = entry["description"]
    found = _REFERENCE.search(description if isinstance(description, str) else " ".join(description))
    return {**(_referred_to(*found.groups()) if found else {}), **entry.get("contains", {})}


def faults_of_value(entry, value, path, seen):
    """Any value may be null. `seen` gets the id of each entry that a value was found for."""
    seen.add(id(entry))
    is_list = entry["type"] == "list" and isinstance(value, list)
    kind, keys = entry["elements"] if is_list else entry["type"], keys_of(entry)
    for item in value if is_list else [value]:
        if item is None or (isinstance(item, str) and _MASKED.search(item)):
            continue
        if not isinstance(item, _TYPES[kind]) or (isinstance(item, bool) and kind in ("int", "float")):
            yield f"{path} is documented as {kind}, and is {item!r:.80}"
        elif item not in entry.get("choices", [item]):
            yield f"{path} is {item!r}, which is not among its documented choices"
        elif keys:
            yield from _faults_of_mapping(keys, item, f"{path}{'[]' * is_list}.", ("always",), seen)


def _faults_of_mapping(entries, given, path, due, seen):
    any_key = next((entry for key, entry in entries.items() if key.startswith("<")), None)
    for key, value in given.items():
        if entry := entries.get(key, any_key):
            yield from faults_of_value(entry, value, f"{path}{key}", seen)
        else:
            yield f"{path}{key} is returned and not documented"
    for key, entry in entries.items():
        if entry["returned"] in due and key not in given and entry is not any_key:
            yield f"{path}{key} is documented and not returned"


def faults_of_result(name, result, seen=None):
    ours = {key: value for key, value in result.items() if key not in _NOT_RETURNED_BY_US}
    # Where Ansible itself refuses the options, none of our code has run.
    due = ("always", "success") if not result.get("failed") else ("always",) if "changed" in result else ()
    return sorted(set(_faults_of_mapping(documented(name), ours, "", due, set() if seen is None else seen)))


def as_documented(name, result):
    """The result, once it is known to agree. What workload_render documents is the result of its action plugin."""
    if not name.startswith("_") and name != "workload_render":
        faults = faults_of_result(name, result)
        assert not faults, f"RETURN in plugins/modules/{name}.py does not fit this result: {'; '.join(faults)}"
    return result
