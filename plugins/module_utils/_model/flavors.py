"""The site's flavors, checked offline and turned into Nova's extra specs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from .._core.options import check_options
from .._core.problems import Problems
from .flavor_layout import SELECTOR, SIZES, as_text
from .flavor_rules import check_flavor, same_spec
from .objects import Object

FLAVOR_OPTIONS: dict[str, dict[str, Any]] = {
    "name": {"required": True},
    "vcpus": {"type": "int"},
    "ram": {"type": "int", "unit": "MiB"},
    "disk": {"type": "int", "unit": "GiB"},
    "dedicated": {"type": "bool"},
    "page_size": {},
    "numa_nodes": {"type": "int"},
    "threads_per_core": {"type": "int"},
    "sockets": {"type": "int"},
    "emulator_threads": {"choices": ["share", "isolate"]},
    "extra_specs": {"type": "dict"},
    "public": {"type": "bool"},
    "aggregate": {
        "type": "dict",
        "options": {
            "name": {"required": True},
            "hosts": {"type": "list", "elements": "str", "default": []},
            "metadata": {"type": "dict"},
        },
    },
}
_SPEC_OF = {
    "page_size": "hw:mem_page_size",
    "numa_nodes": "hw:numa_nodes",
    "threads_per_core": "hw:cpu_threads",
    "sockets": "hw:cpu_sockets",
    "emulator_threads": "hw:emulator_threads_policy",
}
_NOVA_PAGE_SIZES = {"2m": "2MB", "2mi": "2MB", "1g": "1GB", "1gi": "1GB"}


@dataclass(frozen=True)
class AggregateSpec:
    name: str
    hosts: list[str]
    metadata: dict[str, str]  # what the flavor's extra specs select


@dataclass(frozen=True)
class FlavorSpec:
    """A bare name is not `defined`: it refers to a flavor that exists, and has no sizes and no extra specs."""

    name: str
    where: str = field(compare=False)
    defined: bool
    sizes: dict[str, Any]  # vcpus, ram and disk
    extra_specs: dict[str, str]
    public: bool
    aggregate: AggregateSpec | None

    def as_stored(self) -> Object:
        """In the shape in which Nova returns a flavor."""
        return {"name": self.name, **self.sizes, "extra_specs": self.extra_specs}

    def check(self, stored: Object, problems: Problems) -> None:
        """Holds what Nova has, or would have, against its rules."""
        check_flavor({**stored, "aggregate": self.aggregate and asdict(self.aggregate)}, self.where, problems)


def check_flavor_entry(given: Any, where: str, problems: Problems) -> FlavorSpec | None:
    options = check_options(FLAVOR_OPTIONS, {"name": given} if isinstance(given, str) else given, where, problems)
    if options is None:
        return None
    errors_before = len(problems.errors)
    _check_name(options["name"], f"{where}.name", problems)
    defined = any(value is not None for key, value in options.items() if key != "name")
    if defined:
        for key in SIZES:
            if options[key] is None or options[key] < 1:
                remediation = "Give vcpus, ram (MiB) and disk (GiB), or only the name of a flavor that exists"
                problems.error(f"{where}.{key}", options[key], "must be at least 1", remediation)
    flavor = FlavorSpec(
        name=options["name"],
        where=where,
        defined=defined,
        sizes={key: options[key] for key in SIZES},
        extra_specs=_extra_specs(options, where, problems) if defined else {},
        public=bool(options["public"]),
        aggregate=options["aggregate"] and AggregateSpec(**options["aggregate"]),
    )
    if defined and len(problems.errors) == errors_before:
        flavor.check(flavor.as_stored(), problems)
    return flavor if len(problems.errors) == errors_before else None


def distinct_flavors(flavors: Iterable[FlavorSpec], problems: Problems) -> list[FlavorSpec]:
    """One entry a name. Pools may share a flavor: one defines it and the others name it, or all say the same."""
    by_name: dict[str, FlavorSpec] = {}
    for flavor in sorted(flavors, key=lambda flavor: not flavor.defined):
        first = by_name.setdefault(flavor.name, flavor)
        if flavor.defined and flavor != first:
            reason = f"differs from the flavor of the same name in {first.where}"
            problems.error(flavor.where, flavor.name, reason, "Define it once, and give only its name elsewhere")
    return list(by_name.values())


def _check_name(name: str, where: str, problems: Problems) -> None:
    if not 1 <= len(name) <= 255 or name != name.strip():
        problems.error(where, name, "must have 1 to 255 characters, and no space at either end")


def _checked_text(values: Mapping[Any, Any] | None, where: str, problems: Problems) -> dict[str, str]:
    for key, value in (values or {}).items():
        if value is None or isinstance(value, (list, Mapping)):
            problems.error(f"{where}.{key}", value, "must be one value", "Write it as Nova takes it, in quotes")
    return as_text(values)


def _extra_specs(options: dict[str, Any], where: str, problems: Problems) -> dict[str, str]:
    own = _checked_text(options["extra_specs"], f"{where}.extra_specs", problems)
    if options["page_size"] is not None:
        options["page_size"] = _NOVA_PAGE_SIZES.get(options["page_size"].lower(), options["page_size"])
    asked = {spec: str(options[key]) for key, spec in _SPEC_OF.items() if options[key] is not None}
    if options["dedicated"] is not None:
        asked["hw:cpu_policy"] = "dedicated" if options["dedicated"] else "shared"
    aggregate = options["aggregate"]
    if aggregate:
        _check_name(aggregate["name"], f"{where}.aggregate.name", problems)
        metadata = _checked_text(aggregate["metadata"], f"{where}.aggregate.metadata", problems)
        aggregate.update(hosts=sorted(set(aggregate["hosts"])), metadata=metadata or {aggregate["name"]: "true"})
        asked.update({SELECTOR + key: value for key, value in aggregate["metadata"].items()})
    for spec in asked.keys() & own.keys():
        if not same_spec(spec, asked[spec], own[spec]):
            reason = f"contradicts the flavor's other options, which give '{asked[spec]}'"
            problems.error(f"{where}.extra_specs.{spec}", own[spec], reason, "Keep one of the two")
    usual = {"hw:mem_page_size": "1GB"}
    if not any(spec.endswith((":PCPU", ":VCPU")) for spec in own):
        usual["hw:cpu_policy"] = "dedicated"
    return dict(sorted({**usual, **asked, **own}.items()))
