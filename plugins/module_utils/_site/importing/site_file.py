"""A site as the text of a variables file, and the write that saves it."""

from __future__ import annotations

import json
import os
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._core.documents import load_documents
from ..._core.libraries import library
from ..._core.problems import ValidationError
from ..._core.task import Task
from ..._model.objects import Object
from ..manifests import read_file, write_file
from .found import looks_secret

_TEMPLATE = re.compile(r"\{[{%#]")
_WIDTH = 120
_SHORT = 70  # up to this length, a list or a mapping of plain values stands on one line
_HIDDEN = "(hidden)"
_NEVER_SHOWN = ("definition", "manifests", "auth", "kubeconfig", "cloud", "admin_cloud")


class Template(str):
    """Text that Ansible is meant to template. All other text is marked so that it never is."""


def site_text(site: Object, comments: Mapping[str, list[str]]) -> str:
    """`comments` has lists under their headings."""
    lines = ["---", "# Imported by cnf.tuning. The collection's docs/reference/site-file.md describes every key."]
    for heading, items in comments.items():
        lines += ["#", f"# {heading}"] if items else []
        for item in items:
            plain = "".join(character if character.isprintable() else " " for character in item)
            lines += textwrap.wrap(
                plain, _WIDTH, initial_indent="# - ", subsequent_indent="#   ", break_on_hyphens=False
            )
    return "\n".join([*lines, "", *(_dump({name: value}) for name, value in site.items())])


def _dump(value: Object) -> str:
    yaml = library("yaml")

    def text(dumper: Any, given: str) -> Any:
        marked = _TEMPLATE.search(given) and not isinstance(given, Template)
        # What is not a plain word could be another type for YAML 1.2, or be edited into one, as a CPU list of `0`.
        plain = re.fullmatch(r"[A-Za-z][\w./=-]*|[0-9]+[KMGT]?i?[Bm]?|[0-9.]+/[0-9]+|(\d+\.){3}\d+", given, re.ASCII)
        return dumper.represent_scalar(
            "!unsafe" if marked else "tag:yaml.org,2002:str", str(given), None if plain else '"'
        )

    def is_short(values: Any, whole: Any) -> bool:
        return not any(isinstance(item, (list, dict)) for item in values) and len(json.dumps(whole)) <= _SHORT

    def mapping(dumper: Any, given: Object) -> Any:
        inline = given is not value and "name" not in given and is_short(given.values(), given)
        return dumper.represent_mapping(
            "tag:yaml.org,2002:map", given, inline and given is not next(iter(value.values()))
        )

    def sequence(dumper: Any, given: list[Any]) -> Any:
        return dumper.represent_sequence("tag:yaml.org,2002:seq", given, is_short(given, given))

    def indent_lists(dumper: Any, flow: bool = False, indentless: bool = False) -> None:
        yaml.SafeDumper.increase_indent(dumper, flow, False)

    dumper: Any = type(
        "Dumper", (yaml.SafeDumper,), {"increase_indent": indent_lists, "ignore_aliases": lambda *_: True}
    )
    for kind, represent in ((str, text), (Template, text), (dict, mapping), (list, sequence)):
        dumper.add_representer(kind, represent)
    return yaml.dump(value, Dumper=dumper, sort_keys=False, width=1 << 20, allow_unicode=True)


def plan_file(task: Task, dest: str, text: str, overwrite: bool) -> None:
    path = Path(os.path.realpath(dest))
    present = read_file(path)
    if present == text:
        return
    if present is not None and not overwrite:
        remediation = "Choose another file, or set site_import_overwrite: true (overwrite on the module)"
        task.refuse_at_write(dest, "exists, and differs from what was imported", remediation)
    after = _parsed(text)
    before = None if present is None else _without_secrets(_parsed(present), after, top=True)
    task.plan.add(str(path), before, after, write_file, path, text)


def _parsed(text: str) -> Object:
    try:
        (document,) = load_documents(text.replace(' !unsafe "', ' "'), "", mebibytes=64)
        return dict(document)
    except (ValidationError, ValueError, TypeError):
        return {"content": _HIDDEN}


def _without_secrets(old: Any, new: Any, top: bool = False) -> Any:
    """For the diff. The file that is replaced may hold logins, manifests and other variables of its author's."""
    if old == new:
        return old
    if isinstance(old, list):
        return [
            _without_secrets(item, other)
            for item, other in zip(old, [*(new if isinstance(new, list) else []), *[None] * len(old)])
        ]
    if not isinstance(old, dict):
        return _HIDDEN if looks_secret(old) else old
    known = new if isinstance(new, dict) else {}
    return {
        key: _HIDDEN
        if value != known.get(key) and (key in _NEVER_SHOWN or looks_secret(f"{key}:") or (top and key not in known))
        else _without_secrets(value, known.get(key))
        for key, value in old.items()
    }
