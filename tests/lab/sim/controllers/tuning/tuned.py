"""As much of TuneD as decides a node's kernel arguments and IRQ affinity.

Follows redhat-performance/tuned, profiles/cpu-partitioning/tuned.conf: the isolated CPUs have to be online, and the
others are counted among the online ones. openshift/cluster-node-tuning-operator puts those on the command line in
assets/performanceprofile/tuned/openshift-node-performance.
"""

import configparser
import re
from dataclasses import dataclass

from ...formats import Invalid, cached, cpu_list, cpu_mask, cpus_in

DEFAULT_PROFILE = "openshift-node"
_STOCK = {
    **dict.fromkeys((DEFAULT_PROFILE, "openshift", "throughput-performance", "latency-performance"), ""),
    "network-latency": "[bootloader]\ncmdline_latency=skew_tick=1 tsc=reliable rcupdate.rcu_normal_after_boot=1",
    "cpu-partitioning": "[main]\ninclude=network-latency\n[irqbalance]\nbanned_cpus=${isolated_cores}",
}


@dataclass(frozen=True)
class Tuning:
    profile: str
    profiles: tuple
    cmdline: str
    irq_banned: frozenset


def recommended(tuneds):
    """The profile that a pool's Tuned objects choose for its nodes, and the (name, data) of all that they define."""
    specs = [tuned["spec"] for tuned in tuneds]
    rules = [rule for spec in specs for rule in spec.get("recommend") or () if not rule.get("match")]
    chosen = min(((rule.get("priority", 0), rule["profile"]) for rule in rules), default=(40, DEFAULT_PROFILE))
    defined = sorted((entry["name"], entry["data"]) for spec in specs for entry in spec.get("profile") or ())
    return chosen[1], tuple(defined)


def _load(name, known, vendor, sections, loaded):
    if name in loaded or (name.startswith("-") and name[1:] not in known):
        return
    name = name.removeprefix("-")
    if name not in known:
        raise Invalid(f"Cannot load profile(s) '{name}': Cannot find profile '{name}'")
    loaded.add(name)
    parser = configparser.ConfigParser(delimiters=("=",), interpolation=None, strict=False, allow_no_value=True)
    parser.optionxform = str
    try:
        parser.read_string(known[name])
    except configparser.Error as error:
        raise Invalid(f"Cannot load profile(s) '{name}': {error}") from None
    include = re.sub(r"\$\{f:lscpu_check:Vendor[^}]*\}", vendor, parser.get("main", "include", fallback=""))
    for parent in re.findall(r"[^,;\s]+", re.sub(r"\$\{f:lscpu_check:[^}]*\}", "x86", include)):
        _load(parent, known, vendor, sections, loaded)
    for section in parser.sections():
        sections.setdefault(section, {}).update(parser[section])


@cached
def apply(profile, profiles, online, vendor):
    """Raises Invalid with what TuneD would print. `online` is the CPUs that the node runs."""
    sections, loaded = {}, set()
    _load(profile, {**_STOCK, **dict(profiles)}, vendor, sections, loaded)
    isolated = cpus_in(sections.get("variables", {}).get("isolated_cores", ""))
    if "cpu-partitioning" in loaded and not isolated <= online:
        found = f"'{cpu_list(isolated)}' != '{cpu_list(isolated & online)}'"
        raise Invalid(f"Assertion 'isolated_cores contains online CPU(s)' failed: {found}")
    variables = {
        **sections.get("variables", {}),
        "not_isolated_cpumask": cpu_mask(online - isolated),
        "not_isolated_cores_expanded": ",".join(map(str, sorted(online - isolated))),
        "f:intel_recommended_pstate": "active",
    }
    cmdline = ""
    for key, value in sections.get("bootloader", {}).items():
        if key.startswith("cmdline") and value:
            value = re.sub(r"\$\{([^{}]+)\}", lambda match: variables.get(match[1], match[0]), value)
            if value.startswith("-"):
                cmdline = " ".join(word for word in cmdline.split() if word not in value[1:].split())
            else:
                cmdline += " " + value.removeprefix("+").strip()
    bans_irqs = "irqbalance" in sections and sections["irqbalance"].get("enabled") != "false"
    return Tuning(profile, profiles, cmdline.strip(), isolated if bans_irqs else frozenset())


def apply_on(node, profile, profiles):
    return apply(profile, profiles, node.online_ids, node.hardware.vendor)
