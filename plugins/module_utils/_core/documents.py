"""Reads the YAML that users hand in, within limits, and writes YAML that Go reads back unchanged."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any, NoReturn

from .json_text import dump_json, is_json, json_as_yaml
from .libraries import library
from .problems import Finding, ValidationError, invalid

MAX_BYTES = 1024 * 1024  # also the most that a ConfigMap holds
MAX_DEPTH = 64
MAX_VALUES = 100_000
_TOO_LARGE = "is larger than the limit of {} MiB"
_TAG = "tag:yaml.org,2002:"
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_./=-]*")
_NOT_TEXT = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))


def read_text(path: str, where: str) -> str:
    """A UTF-8 file's text, without a byte-order mark and with plain line ends."""
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        _refuse(where, path, f"cannot be read: {getattr(error, 'strerror', error)}")
    if len(content) > MAX_BYTES:
        _refuse(where, path, _TOO_LARGE.format(1))
    try:
        return re.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        _refuse(where, path, f"is not UTF-8 text (at byte {error.start})", "Save it as UTF-8")


def check_size(text: str, where: str, mebibytes: int = 1) -> None:
    if len(text) > mebibytes * MAX_BYTES or len(text.encode(errors="replace")) > mebibytes * MAX_BYTES:
        _refuse(where, None, _TOO_LARGE.format(mebibytes))


def load_documents(
    text: str, where: str, numbers_as_written: bool = False, warnings: list[Finding] | None = None, mebibytes: int = 1
) -> list[Any]:
    """The documents that are not empty, with the items of a `List` in its place. They hold only JSON's types.

    With `numbers_as_written`, only plain decimal integers become numbers: `0x8086`, `010` and `1.10` stay text.
    With `warnings`, the last of two equal keys counts, as in Helm and kubectl. Without, they are refused.
    """
    check_size(text, where, mebibytes)
    text = json_as_yaml(text) if is_json(text) else text
    yaml = library("yaml")

    def repeated(key: Any) -> None:
        problem = f"the key '{key.value}' is given twice"
        if warnings is None:
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        warnings.append(Finding("warning", where, f"{problem}, and the one at line {key.start_mark.line + 1} counts"))

    loader = _loader(yaml, numbers_as_written, repeated)
    try:
        _check_expansion(yaml, yaml.parse(str(text), loader), where, mebibytes)
        documents = list(yaml.load_all(str(text), loader))
        dump_json(documents, where)  # refuses .inf and .nan
        return flatten_lists(documents)
    except yaml.MarkedYAMLError as error:
        place = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        reason = f"is not valid YAML{place}: {', '.join(filter(None, (error.context, error.problem)))}"
        odd_space = re.search("[\t\xa0]", text)
        _refuse(where, None, reason, "It has tabs or no-break spaces; YAML needs plain spaces" if odd_space else "")
    except (yaml.YAMLError, ValueError, KeyError, IndexError) as error:  # the last three from tags such as `!!int x`
        _refuse(where, None, f"is not valid YAML: {str(error).splitlines()[0][:200]}")


def flatten_lists(documents: list[Any]) -> list[Any]:
    flat = []
    for document in documents:
        listing = isinstance(document, dict) and str(document.get("kind")).endswith("List")
        if listing and isinstance(document.get("items"), list):
            flat += flatten_lists(document["items"])
        elif document is not None:
            flat.append(document)
    return flat


def dump_document(document: Any) -> str:
    """YAML with sorted keys. Text is quoted unless it is a word, since Go takes `y` or `1e3` for other types."""
    yaml = library("yaml")

    def represent_text(dumper: Any, text: str) -> Any:
        plain = _PLAIN.fullmatch(text) and text.lower() not in _NOT_TEXT
        return dumper.represent_scalar(_TAG + "str", text, style="|" if "\n" in text else None if plain else '"')

    dumper: Any = type("Dumper", (yaml.SafeDumper,), {})
    dumper.add_representer(str, represent_text)
    # The round trip leaves plain types, and no object twice, which would be written as an alias.
    return yaml.dump(json.loads(json.dumps(document)), Dumper=dumper, sort_keys=True, width=MAX_BYTES)


def _refuse(where: str, value: Any, reason: str, remediation: str = "") -> NoReturn:
    raise ValidationError([invalid(where, value, reason, remediation)]) from None


def _check_expansion(yaml: Any, events: Any, where: str, mebibytes: int) -> None:
    """Measures what the text would become, aliases written out, before any of it is built."""
    values = characters = 0
    anchored: dict[str, tuple[int, int, int]] = {}
    opened: list[list[Any]] = []  # for each open collection: anchor, values and characters before it, height
    for event in events:
        height = 0
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append([event.anchor, values, characters, 0])
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before, inner = opened.pop()
            height = inner + 1
            anchored[anchor] = (values - values_before, characters - characters_before, height)
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = (1, len(event.value), 0)
            values, characters = values + 1, characters + len(event.value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                reason = f"has the alias *{event.anchor} at line {event.start_mark.line + 1} before its anchor ends"
                _refuse(where, None, reason, "Put text that starts with * in quotes")
            more_values, more_characters, height = anchored[event.anchor]
            values, characters = values + more_values, characters + more_characters
        if opened:
            opened[-1][3] = max(opened[-1][3], height)
        if len(opened) + height > MAX_DEPTH:
            _refuse(where, None, f"is nested deeper than the limit of {MAX_DEPTH} levels")
        if values > mebibytes * MAX_VALUES or characters > mebibytes * MAX_BYTES:
            limit = f"{mebibytes * MAX_VALUES} values or {mebibytes} MiB"
            _refuse(where, None, f"is past the limit of {limit} once its aliases are written out")


def _loader(yaml: Any, numbers_as_written: bool, repeated: Callable[[Any], None]) -> Any:
    base = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

    def construct_document(loader: Any, root: Any) -> Any:
        _check_keys(yaml, root, repeated)
        return base.construct_document(loader, root)

    def construct_number(loader: Any, node: Any) -> Any:
        unusual = numbers_as_written and not re.fullmatch(r"0|-?[1-9][0-9]{0,30}", node.value)
        # Go has no base 60, so 1:30 is text.
        if unusual or ":" in node.value:
            return node.value
        return base.yaml_constructors[node.tag](loader, node)

    loader: Any = type("Loader", (base,), {"construct_document": construct_document})
    for tag in ("timestamp", "value", "binary"):
        loader.add_constructor(_TAG + tag, base.construct_yaml_str)
    for tag in ("int", "float"):
        loader.add_constructor(_TAG + tag, construct_number)
    for tag in ("set", "omap", "pairs"):
        loader.add_constructor(_TAG + tag, base.construct_undefined)
    return loader


def _check_keys(yaml: Any, node: Any, repeated: Callable[[Any], None]) -> None:
    """PyYAML would keep the last of two equal keys without a word."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check_keys(yaml, item, repeated)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                problem = "a key is not text; is a {{ template }} left unexpanded?"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            if key.value in seen:
                repeated(key)
            seen.add(key.value)
            _check_keys(yaml, item, repeated)
