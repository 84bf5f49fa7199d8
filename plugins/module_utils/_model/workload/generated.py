"""Keeps what a chart generates, such as passwords and certificates, the same from one run to the next.

The chart is rendered twice. A word in which the two differ is generated, and is replaced by the one that the cluster
has. All else comes from the chart, so a setting still changes in a file that also holds a generated password.
"""

from __future__ import annotations

import base64
import copy
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Union

from ..objects import Object, name_of
from .hooks import events_of, runs_to_its_end
from .manifests import HIDDEN
from .spec import Chart, WorkloadSpec
from .templates import dig, is_core, pod_of, title_of

_PEM = r"-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----"
# Parts of two UUIDs or times are often equal, so each is one word.
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_TIME = r"\d{4}-\d\d-\d\d[T _-]\d\d[:-]?\d\d[:-]?\d\d[.\d]*"
_BCRYPT = r"\$2[aby]\$\d\d\$[A-Za-z0-9./]{53}"
_WORD = f"({_PEM}|{_UUID}|{_TIME}|{_BCRYPT}|[A-Za-z0-9+/.]+=*)"
_ENCODED_PEM = base64.b64encode(b"-----BEGIN").decode()[:12]
_SHORTEST_SECRET = 6

# A key of a mapping, a place in a list, or the name of a list's entry, which holds when the list gets other entries.
Step = Union[str, int, list[str]]


@dataclass
class _Field:
    """Its text is `fixed[0] + fresh[0] + fixed[1] + ...`. `kept` has None for each word that is taken as it is."""

    manifest: Object
    path: list[Step]
    slot: str
    encoding: str
    fixed: list[str]
    fresh: list[str]
    pattern: str
    kept: list[str | None]

    @property
    def words(self) -> list[str]:
        return [fresh if kept is None else kept for fresh, kept in zip(self.fresh, self.kept)]

    @property
    def labels(self) -> list[str]:
        """The fixed word before each generated one, such as a setting's name."""
        return [["", *re.findall(_WORD, text)][-1] for text in self.fixed[:-1]]

    @property
    def is_checksum(self) -> bool:
        return self.path[-4:-1] == ["template", "metadata", "annotations"] or (
            is_core(self.manifest, "Pod") and self.path[:2] == ["metadata", "annotations"]
        )

    def matching(self, pattern: str) -> list[int]:
        return [index for index, word in enumerate(self.fresh) if re.search(pattern, word)]

    def write(self) -> None:
        text = "".join(fixed + word for fixed, word in zip(self.fixed, [*self.words, ""]))
        value = base64.b64encode(text.encode("latin-1")).decode() if self.encoding == "base64" else text
        holder, last = _at(self.manifest, self.path[:-1]), self.path[-1]
        place = holder.index(_at(holder, [last])) if isinstance(last, list) else last
        holder[place] = json.loads(value) if self.encoding == "json" else value


@dataclass(frozen=True)
class Settled:
    manifests: list[Object]
    record: Object  # for the next run
    secrets: list[str]
    warnings: list[str]


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def keep_generated(
    workload: WorkloadSpec, chart: Chart, record: Object, read: Callable[[Object], Object | None], unfinished: bool
) -> Settled:
    """The cluster's word counts before the record's, unless a run that was to write the record's is `unfinished`."""
    manifests, fields = [], []
    numbers: Counter[str] = Counter()
    for manifest, second in zip(workload.manifests, chart.second):
        manifests.append(manifest if manifest == second else copy.deepcopy(manifest))
        title, named = title_of(manifest), name_of(manifest) == name_of(second)
        if not named:
            title = re.sub("[a-z0-9]*$", "", title[: _agreeing(title, title_of(second))])
            numbers[title] += 1
            title += f"#{numbers[title]}"
        own = [_field(manifests[-1], title, *difference) for difference in _differences(manifest, second, [])]
        # What an earlier run of a hook has left behind says nothing about the next.
        live = own and named and not (events_of(workload, manifest) and runs_to_its_end(manifest)) and read(manifest)
        for field in own:
            found = [_from_object(field, live), _from_record(field, record)]
            field.kept = next(filter(None, found[::-1] if unfinished else found), field.kept)
        fields += own
    _share(fields)
    warnings = [*_renew_certificates(fields), *_renew_hashes(fields, record.get("values") not in (None, chart.values))]
    slots: Object = {}
    # Deepest first, since a path may lead through a generated name. Checksums depend on all the rest.
    for field in sorted(fields, key=lambda field: (field.is_checksum, field.path[-1] == "name", -len(field.path))):
        inputs = _inputs(field.manifest, manifests) if field.is_checksum else None
        if dig(record, "slots", field.slot, "inputs") not in (None, inputs):
            field.kept = [None] * len(field.fresh)
        slots.setdefault(field.slot, {"labels": field.labels, "words": field.words, "inputs": inputs})
        # An install hook and an upgrade hook can be the same object.
        field.kept = _from_record(field, {"slots": slots}) or field.kept
        field.write()
    names = "\n".join(map(name_of, manifests))
    secrets = {word for field in fields if not field.is_checksum for word in field.words if word not in names}
    ordered = sorted((word for word in secrets if len(word) >= _SHORTEST_SECRET), key=len, reverse=True)
    return Settled(manifests, {"slots": slots, "values": chart.values}, ordered, warnings)


def hiding(value: Any, secrets: list[str]) -> Any:
    """For a diff: charts also put generated passwords into ConfigMaps and variables."""
    if isinstance(value, dict):
        return {key: hiding(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [hiding(item, secrets) for item in value]
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, HIDDEN)
    return value


def _differences(first: Any, second: Any, path: list[Step]) -> Iterator[tuple[list[Step], Any, Any]]:
    if first == second:
        return
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        for key in first:
            yield from _differences(first[key], second[key], [*path, key])
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        names = [dig(one, "name") for one in first]
        for index, (name, one, other) in enumerate(zip(names, first, second)):
            named = isinstance(name, str) and name == dig(other, "name") and names.count(name) == 1
            yield from _differences(one, other, [*path, [name] if named else index])
    else:
        yield path, first, second


def _at(value: Any, path: list[Step]) -> Any:
    for step in path:
        if isinstance(step, str):
            value = dig(value, step)
        else:
            entries = enumerate(value if isinstance(value, list) else [])
            value = next((one for index, one in entries if step in (index, [dig(one, "name")])), None)
    return value


def _text(value: Any, encoding: str) -> str:
    if encoding == "base64":
        return base64.b64decode(value).decode("latin-1")
    return json.dumps(value, sort_keys=True) if encoding == "json" else value


def _field(manifest: Object, title: str, path: list[Step], first: Any, second: Any) -> _Field:
    encoding = "text" if isinstance(first, str) and isinstance(second, str) else "json"
    secret = is_core(manifest, "Secret") and path[0] == "data"
    if encoding == "text" and (secret or re.fullmatch(f"{_ENCODED_PEM}[A-Za-z0-9+/]+=*", first)):
        encoding = "base64"
    texts = _text(first, encoding), _text(second, encoding)
    pieces = list(_pieces(*texts)) if encoding != "json" else []
    fixed, fresh = [""], []
    for text, pattern in pieces:
        if pattern:
            fresh.append(text)
            fixed.append("")
        else:
            fixed[-1] += text
    whole = "".join(pattern or re.escape(text) for text, pattern in pieces)
    # Random text can agree in a character or two by chance.
    if not re.search("[A-Za-z0-9]{3}", " ".join(fixed)) and not any(re.fullmatch(_PEM, one) for one in fresh):
        fixed, fresh, whole = ["", ""], [texts[0]], "((?s:.+))"
    return _Field(manifest, path, json.dumps([title, *path]), encoding, fixed, fresh, whole, [None] * len(fresh))


def _pieces(first: str, second: str) -> Iterator[tuple[str, str]]:
    """The first text in pieces, each generated one with a pattern for what may stand in its place."""
    lines = [re.findall(f"(?:{_PEM}|.)+|\n", text) for text in (first, second)]
    for line, other in zip(*lines) if len(lines[0]) == len(lines[1]) else ():
        ours, theirs = re.split(_WORD, line), re.split(_WORD, other)
        if ours[::2] == theirs[::2]:
            yield from ((word, "" if word == their else _WORD) for word, their in zip(ours, theirs))
            continue
        # The generated part has punctuation of its own, as from randAscii.
        start = _agreeing(ours, theirs)
        end = len(ours) - _agreeing(ours[start:][::-1], theirs[start:][::-1])
        yield from (("".join(ours[:start]), ""), ("".join(ours[start:end]), "(.*)"), ("".join(ours[end:]), ""))


def _agreeing(first: Sequence[str], second: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second))))


def _from_object(field: _Field, live: Any) -> list[str | None] | None:
    value = _at(live, field.path)
    # The server adds its defaults to a mapping or a list.
    if not isinstance(value, (int, float) if field.encoding == "json" else str):
        return None
    found = re.fullmatch(field.pattern, _text(value, field.encoding))
    return list(found.groups()) if found else None


def _from_record(field: _Field, record: Object) -> list[str | None] | None:
    slot = dig(record, "slots", field.slot)
    if not slot:
        return None
    if len(slot["words"]) == len(field.fresh) and (
        slot["labels"] == field.labels or sorted(slot["labels"]) != sorted(field.labels)
    ):
        return slot["words"]
    by_label: dict[str, list[str]] = {}
    for label, word in zip(slot["labels"], slot["words"]):
        by_label.setdefault(label, []).append(word)
    return [by_label[label].pop(0) if by_label.get(label) else None for label in field.labels]


def _share(fields: list[_Field]) -> None:
    """A new or lost object gets the word that another object has for the same value."""
    known = {fresh: kept for field in fields for fresh, kept in zip(field.fresh, field.kept) if kept is not None}
    for field in fields:
        for index, word in enumerate(field.fresh):
            parts = [part for part in known if part == word or (len(part) >= _SHORTEST_SECRET and part in word)]
            if parts and field.kept[index] is None:
                longest_first = "|".join(map(re.escape, sorted(parts, key=len, reverse=True)))
                field.kept[index] = re.sub(longest_first, lambda found: known[found[0]], word)


def _renew_certificates(fields: list[_Field]) -> Iterator[str]:
    """A new certificate is signed by this run's CA, so the objects that share a certificate with it are renewed too."""
    places = [(field, index, title_of(field.manifest)) for field in fields for index in field.matching(_PEM)]
    titles = {title for field, index, title in places if field.kept[index] is None}
    while titles:
        words = {field.fresh[index] for field, index, title in places if title in titles}
        if (sharing := {title for field, index, title in places if field.fresh[index] in words}) == titles:
            break
        titles = sharing
    for field, index, title in places:
        if title in titles and field.kept[index] is not None:
            field.kept[index] = None
            yield f"{title} gets new certificates, since they have to match one that the cluster does not have"


def _renew_hashes(fields: list[_Field], values_changed: bool) -> Iterator[str]:
    """htpasswd and bcrypt add a random salt, so the hash of a password from the values looks generated."""
    secrets = [field for field in fields if is_core(field.manifest, "Secret") and field.path[0] == "data"]
    passwords = any(len(field.matching(f"{_PEM}|{_BCRYPT}")) < len(field.fresh) for field in secrets)
    for field in fields if values_changed else ():
        for index in field.matching(_BCRYPT):
            if passwords:
                yield f"{title_of(field.manifest)} keeps its password hash, which may be that of a generated password"
            else:
                field.kept[index] = None


def _inputs(owner: Object, manifests: list[Object]) -> str:
    """A checksum over generated values cannot be computed again. It is renewed when what its pod reads changes."""
    spec = json.dumps(dig(pod_of(owner), "spec"))
    read = (one for one in manifests if one["kind"] in ("Secret", "ConfigMap") and json.dumps(name_of(one)) in spec)
    return fingerprint({title_of(one): [one.get("data"), one.get("binaryData")] for one in read})
