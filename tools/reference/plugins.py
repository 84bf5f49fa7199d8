"""Reads the documentation of the collection's modules, filters and roles."""

from __future__ import annotations

import importlib
import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from ansible.utils.vars import merge_hash

ROOT = Path(__file__).parents[2]
_PLUGINS = "ansible_collections.cnf.tuning.plugins"


def load(text: str) -> Any:
    return yaml.load(text, yaml.CSafeLoader)


def markdown(description: str | list[str]) -> str:
    """From Ansible's markup, in which every macro that the collection uses names code."""
    text = " ".join([description] if isinstance(description, str) else description)
    return re.sub(r"\b(?:C|E|M|O|P|RV|V)\(([^)#]*)(?:#\w+)?\)", r"`\1`", text)


def _with_fragments(documentation: dict[str, Any]) -> dict[str, Any]:
    """With the public options of our own fragments. Those of other collections only say how to log in."""
    options: dict[str, Any] = {}
    for fragment in documentation.get("extends_documentation_fragment", []):
        if ours := re.fullmatch(r"cnf\.tuning\.(\w+)\.?(\w*)", fragment):
            sections = importlib.import_module(f"{_PLUGINS}.doc_fragments.{ours[1]}").ModuleDocFragment
            options = merge_hash(
                options, load(getattr(sections, ours[2].upper() or "DOCUMENTATION")).get("options", {})
            )
    options = merge_hash(options, documentation.get("options", {}))
    return {**documentation, "options": {name: one for name, one in options.items() if not name.startswith("_")}}


@cache
def module(name: str) -> dict[str, Any]:
    return _with_fragments(load(importlib.import_module(f"{_PLUGINS}.modules.{name}").DOCUMENTATION))


def modules() -> dict[str, dict[str, Any]]:
    return {path.stem: module(path.stem) for path in sorted(ROOT.glob("plugins/modules/[a-z]*.py"))}


def filters() -> dict[str, dict[str, Any]]:
    found = {path.stem: load(path.read_text())["DOCUMENTATION"] for path in ROOT.glob("plugins/filter/[a-z]*.yml")}
    for path in ROOT.glob("plugins/filter/[a-z]*.py"):
        if text := getattr(importlib.import_module(f"{_PLUGINS}.filter.{path.stem}"), "DOCUMENTATION", None):
            found[path.stem] = load(text)
    return {name: _with_fragments(found[name]) for name in sorted(found)}


@cache
def roles() -> dict[str, dict[str, Any]]:
    """Each role's argument spec, with the public `modules` that its tasks call."""
    found = {}
    for path in sorted(ROOT.glob("roles/*/meta/argument_specs.yml")):
        tasks = "".join(file.read_text() for file in path.parents[1].glob("tasks/*.yml"))
        called = sorted(set(re.findall(r"(?m)^\s+cnf\.tuning\.([a-z]\w*):", tasks)))
        found[path.parents[1].name] = {**load(path.read_text())["argument_specs"]["main"], "modules": called}
    return found
