"""As much of TuneD as decides a node's kernel arguments, sysctls and IRQ affinity.

Follows redhat-performance/tuned: loader.py, locator.py and merger.py in tuned/profiles, tuned/plugins/plugin_sysctl.py,
and the stock profiles. In cpu-partitioning the isolated CPUs have to be online, and the others are counted among the
online ones. openshift/cluster-node-tuning-operator puts those on the command line in
assets/performanceprofile/tuned/openshift-node-performance.
"""

import configparser
import re
from dataclasses import dataclass

from ...formats import Invalid, cached, cpu_list, cpu_mask, cpus_in
from ...kernel import STOCK_FILES, system_sysctls

_STOCK = {
    "throughput-performance": "[sysctl]\nvm.swappiness=10\nnet.core.somaxconn=>2048",
    "virtual-guest": "[main]\ninclude=throughput-performance\n[sysctl]\nvm.swappiness=30",
    "openshift": "[main]\ninclude=virtual-guest\n[sysctl]\nkernel.pid_max=>4194304\nfs.aio-max-nr=>1048576\n"
    "net.netfilter.nf_conntrack_max=1048576\nnet.ipv4.conf.all.arp_announce=2\nvm.max_map_count=262144\n"
    + STOCK_FILES["/etc/sysctl.d/gc-thresh.conf"],
    "openshift-node": "[main]\ninclude=openshift\n[sysctl]\nnet.ipv4.tcp_fastopen=3\n"
    + STOCK_FILES["/etc/sysctl.d/inotify.conf"],
    "openshift-control-plane": "[main]\ninclude=openshift",
    "latency-performance": "[sysctl]\nvm.swappiness=10",
    "network-latency": "[main]\ninclude=latency-performance\n[sysctl]\nnet.core.busy_read=50\nnet.core.busy_poll=50\n"
    "kernel.numa_balancing=0\nkernel.timer_migration=0\n"
    "[bootloader]\ncmdline_latency=skew_tick=1 tsc=reliable rcupdate.rcu_normal_after_boot=1",
    "cpu-partitioning": "[main]\ninclude=network-latency\n[irqbalance]\nbanned_cpus=${isolated_cores}",
}
_NOT_OPTIONS = ("type", "enabled", "replace", "drop", "priority", "devices")


@dataclass(frozen=True)
class Tuning:
    profile: str
    profiles: tuple
    cmdline: str
    irq_banned: frozenset
    sysctls: tuple  # (name, value as written)
    reapply: bool


def _load(name, known, vendor, sections, loaded):
    """No file is read twice, so a profile that includes its own name gets the stock one."""
    optional, name = name.startswith("-"), name.removeprefix("-")
    texts = [place[name] for place in (known, _STOCK) if name in place]
    if not texts and not optional:
        raise Invalid(f"Cannot load profile(s) '{name}': Cannot find profile '{name}'")
    text = next((each for each in texts if (name, each) not in loaded), None)
    if text is None:
        return
    loaded.add((name, text))
    parser = configparser.RawConfigParser(delimiters=("=",), inline_comment_prefixes=("#",), strict=False)
    parser.optionxform = str
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise Invalid(f"Cannot load profile(s) '{name}': {error}") from None
    include = re.sub(r"\$\{f:lscpu_check:Vendor[^}]*\}", vendor, parser.get("main", "include", fallback=""))
    for parent in re.findall(r"[^,;\s]+", re.sub(r"\$\{f:lscpu_check:[^}]*\}", "x86", include)):
        _load(parent, known, vendor, sections, loaded)
    for section in parser.sections():
        options = dict(parser[section])
        dropped = re.findall(r"[^,;\s]+", options.get("drop", ""))
        kept = {} if options.get("replace", "").lower() in ("true", "1") else sections.get(section, {})
        sections[section] = {**{key: value for key, value in kept.items() if key not in dropped}, **options}


@cached
def apply(profile, profiles, reapply, online, vendor):
    """Raises Invalid with what TuneD would print. `online` is the CPUs that the node runs."""
    sections, loaded = {}, set()
    _load(profile, dict(profiles), vendor, sections, loaded)
    isolated = cpus_in(sections.get("variables", {}).get("isolated_cores", ""))
    if "cpu-partitioning" in dict(loaded) and not isolated <= online:
        found = f"'{cpu_list(isolated)}' != '{cpu_list(isolated & online)}'"
        raise Invalid(f"Assertion 'isolated_cores contains online CPU(s)' failed: {found}")
    variables = {
        **sections.get("variables", {}),
        "not_isolated_cpumask": cpu_mask(online - isolated),
        "not_isolated_cores_expanded": ",".join(map(str, sorted(online - isolated))),
        "f:intel_recommended_pstate": "active",
    }

    def expanded(value):
        return re.sub(r"\$\{([^{}]+)\}", lambda match: variables.get(match[1], match[0]), value)

    cmdline = ""
    for key, value in sections.get("bootloader", {}).items():
        if key.startswith("cmdline") and (value := expanded(value)):
            if value.startswith("-"):
                cmdline = " ".join(word for word in cmdline.split() if word not in value[1:].split())
            else:
                cmdline += " " + value.removeprefix("+").strip()
    bans_irqs = "irqbalance" in sections and sections["irqbalance"].get("enabled") != "false"
    sysctls = tuple(
        (key, expanded(value))
        for name, options in sections.items()
        if options.get("type", name) == "sysctl" and options.get("enabled") != "false"
        for key, value in options.items()
        if key not in _NOT_OPTIONS
    )
    return Tuning(profile, profiles, cmdline.strip(), isolated if bans_irqs else frozenset(), sysctls, reapply)


def apply_on(node, choice):
    if choice.conflict:
        raise Invalid(f"two TuneD profiles are named {choice.conflict}, and differ")
    return apply(choice.profile, choice.defined, choice.reapply, node.online_ids, node.hardware.vendor)


class Sysctls:
    """TuneD's sysctl plugin during one boot of a node."""

    def __init__(self, node):
        self._kernel, self._system = node.kernel, system_sysctls(node.settings.files)
        self._originals, self._applied = {}, None
        self.complaint = None  # the reason of the Profile's condition Degraded

    def apply(self, tuning):
        """Takes the last profile's values back first. None stands for a profile that could not be loaded."""
        wanted = tuning and (tuning.profile, tuning.sysctls, tuning.reapply)
        if wanted == self._applied:
            return
        self._kernel.sysctls.update(self._originals)
        self._originals, self._applied, self.complaint = {}, wanted, None
        if not tuning:
            return
        refused = [name for name, value in tuning.sysctls if not self._set(name, value)]
        own, system = dict(tuning.sysctls), self._system if tuning.reapply else ()
        for name, value in system:
            self._kernel.write(name, value)
        overridden = any(own.get(name, value) != value for name, value in system)
        self.complaint = "TunedError" if refused else "TunedSysctlOverride" if overridden else None

    def _set(self, name, value):
        old, value = self._kernel.sysctls.get(name), re.sub(r'^"(.*)"$', r"\1", value)
        if old is None:
            return False
        if re.fullmatch(r"[<>]-?\d+", value) and old.lstrip("-").isdigit():
            value = str((max if value[0] == ">" else min)(int(value[1:]), int(old)))
        self._originals.setdefault(name, old)
        return self._kernel.write(name, value)
