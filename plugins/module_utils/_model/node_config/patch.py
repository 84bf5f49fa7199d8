"""A pool's Tuned patch: the one TuneD profile that its nodes run on top of what they would run without it.

A node runs only the recommended profile with the lowest priority number, so patches do not stack, and are merged here.
"""

from __future__ import annotations

import configparser
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..objects import Object
from ..profile.cmdline import split_args
from ..profile.fields import listed, written
from .spec import is_literal, sysctl_name

TUNED_KIND = "Tuned"
PROFILE_PREFIX = "openshift-node-performance-"
STOCK_PROFILES = ("openshift-node", "openshift-control-plane")
PRIORITY = 18  # a PerformanceProfile's is 20, and the stock profiles have 30 and 40
_MOST_PROFILES = 32
_REMARKS = ("summary", "description")

Settings = dict[tuple[str, str], str]  # by section and key


@dataclass(frozen=True)
class Patch:
    """The profiles that a patch defines are written out, so `includes` has only those from elsewhere."""

    includes: list[str] = field(default_factory=list)
    settings: Settings = field(default_factory=dict)
    operand: Object = field(default_factory=dict)

    def section(self, name: str) -> dict[str, str]:
        return {key: value for (section, key), value in self.settings.items() if section == name}

    @property
    def sysctls(self) -> dict[str, str]:
        """Those whose value is known beforehand."""
        return {name: value for name, value in self.section("sysctl").items() if "." in name and is_literal(value)}

    @property
    def cmdlines(self) -> dict[str, str]:
        return {key: value for key, value in self.section("bootloader").items() if key.startswith("cmdline")}

    @property
    def kernel_args(self) -> list[str]:
        """Those that are known beforehand. A value that starts with a dash takes arguments away."""
        added = (value.removeprefix("+") for value in self.cmdlines.values() if not value.startswith("-"))
        return [argument for value in added if "${" not in value for argument in split_args(value)]

    @property
    def includes_profile(self) -> bool:
        return any(name.startswith(PROFILE_PREFIX) for name in self.includes)

    @property
    def boot_settings(self) -> list[Any]:
        """All that can change the kernel's arguments, other than a PerformanceProfile. Empty if there is nothing."""
        others = [name for name in self.includes if name not in STOCK_PROFILES and not name.startswith(PROFILE_PREFIX)]
        bootloader = sorted(self.section("bootloader").items())
        return [*others, *bootloader, *sorted(self.section("variables").items() if others or bootloader else ())]

    @property
    def has_arguments(self) -> bool:
        return self.includes_profile or bool(self.boot_settings)

    def text(self) -> str:
        sections = {"main": {"summary": "Node configuration from cnf.tuning", "include": ",".join(self.includes)}}
        for (section, key), value in self.settings.items():
            sections.setdefault(section, {})[key] = value
        if not self.includes:
            del sections["main"]["include"]
        return "\n".join(
            f"[{section}]\n" + "".join(f"{key}={value}".replace("\n", "\n  ") + "\n" for key, value in entries.items())
            for section, entries in sections.items()
        )


def base_profile(profile: Object | None, pool: str) -> str:
    """What the pool's nodes run without a patch. The default Tuned gives infra nodes the control plane's profile."""
    if profile:
        return f"{PROFILE_PREFIX}{written(profile, 'metadata.name')}"
    return STOCK_PROFILES[pool in ("master", "infra")]


def texts_of(tuned: Object) -> dict[str, str]:
    """The TuneD profiles of a Tuned, or of a node's Profile, by name."""
    return {str(entry.get("name")): str(entry.get("data") or "") for entry in listed(tuned, "spec.profile")}


def read_patch(texts: Mapping[str, str], entry: Object) -> Patch:
    """What an entry of `recommend` has a node run. Raises ValueError for a profile that TuneD could not read."""
    includes: list[str] = []
    settings: Settings = {}
    seen: set[str] = set()

    def load(name: str) -> None:
        if name in seen:  # as TuneD's loader does
            return
        seen.add(name)
        if name.removeprefix("-") not in texts:
            includes.append(name)
            return
        if len(seen) > _MOST_PROFILES:
            raise ValueError(f"includes more than the limit of {_MOST_PROFILES} profiles")
        own = _parse(name, texts[name.removeprefix("-")])
        # A function such as ${f:regex_search_ternary:...} can have commas inside.
        listed = own.pop(("main", "include"), "")
        for included in [listed] if "${" in listed else re.split(r"\s*[,;]\s*", listed):
            if included:
                load(included)
        for section in {section for (section, key), value in own.items() if key == "replace" and _is_on(value)}:
            for key in [key for key in settings if key[0] == section]:
                del settings[key]
        settings.update({key: value for key, value in own.items() if key[0] != "main" or key[1] not in _REMARKS})

    load(str(entry.get("profile")))
    return Patch(includes, settings, _operand(entry.get("operand")))


def _is_on(value: str) -> bool:
    return value.lower() in ("true", "1")


def _operand(given: Any) -> Object:
    """Without what is the default."""
    operand = dict(given) if isinstance(given, Mapping) else {}
    reapply = written(operand, "tunedConfig.reapply_sysctl")
    operand["tunedConfig"] = {"reapply_sysctl": False} if reapply is False else None
    return {key: value for key, value in operand.items() if value}


def _parse(name: str, text: str) -> Settings:
    """With the options of TuneD's own parser (tuned/utils/config_parser.py and tuned/profiles/loader.py)."""
    parser = configparser.RawConfigParser(delimiters=("=",), inline_comment_prefixes=("#",), strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(f"has the profile {name}, which TuneD cannot read: {' '.join(str(error).split())}") from None
    settings = {}
    for section in parser.sections():
        for key, value in parser.items(section):
            if section == "sysctl":  # TuneD takes the quotes off a value
                settings[section, sysctl_name(key)] = " ".join(re.sub(r'^"(.*)"$', r"\1", value).split())
            else:
                settings[section, key] = value
        if not parser.items(section) and section not in ("main", "sysctl", "variables", "bootloader"):
            settings[section, "enabled"] = "true"  # a section with no keys loads its plugin all the same
    return settings
