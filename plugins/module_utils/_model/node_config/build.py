"""From a pool's `node_config` to all that its nodes get from it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..._core.problems import Problems
from ..objects import Object, name_of
from ..profile.build import KUBELET_CONFIG, Tuning, describe_tuning
from ..profile.cmdline import PAGE_KEYS, key_of
from ..profile.fit import shortages
from ..profile.kernel_args import all_pages, parse_release
from . import machine_config
from .machine_config import CRASH_KERNEL, MACHINE_CONFIG_KIND, MCO_VERSION, arguments_of, files_of, modules_of
from .manifests import Source, check_machine_config, load_sources
from .merging import merge_patches
from .patch import TUNED_KIND, Patch, base_profile
from .runtime import RUNTIME_CONFIG, check_runtime, runtime_meaning, runtime_settings
from .spec import NodeConfigPlan, NodeConfigSpec, module_name

_PLANNED_KEYS = (
    *PAGE_KEYS,
    "isolcpus",
    "nohz_full",
    "rcu_nocbs",
    "nosmt",
    "systemd.cpu_affinity",
    "tuned.non_isolcpus",
)


@dataclass(frozen=True)
class NodeConfig:
    spec: NodeConfigSpec
    manifests: list[Object] = field(default_factory=list)
    patch: Patch | None = None
    runtime: Object = field(default_factory=dict)
    crash_kernel: bool = False  # kdump needs the argument from us, since nothing else of the pool gives it

    @property
    def machine_configs(self) -> list[Object]:
        return [item for item in self.manifests if item["kind"] == MACHINE_CONFIG_KIND]

    @property
    def kernel_args(self) -> list[str]:
        own = [argument for item in self.machine_configs for argument in arguments_of(item)]
        return [*(self.patch.kernel_args if self.patch else []), *own, *([CRASH_KERNEL] if self.crash_kernel else [])]

    def plan(self, tuned_profile: str | None) -> NodeConfigPlan:
        items = self.machine_configs
        return {
            "sysctls": self.patch.sysctls if self.patch else {},
            "kernel_modules": sorted({*self.spec.kernel_modules, *(name for one in items for name in modules_of(one))}),
            "allowed_unsafe_sysctls": self.spec.allowed_unsafe_sysctls,
            "kdump": self.spec.kdump or any(map(machine_config.enables_kdump, items)),
            "container_runtime": self.runtime,
            "manifests": self.manifests,
            "tuned_profile": tuned_profile,
        }


def build_node_config(
    spec: NodeConfigSpec,
    pool: str,
    problems: Problems,
    *,
    profile: Object | None,
    tuning: Tuning | None,
    in_place: bool,
    release: str | None,
    stored: list[Object] | None = None,
) -> NodeConfig:
    """`profile` is the PerformanceProfile that the pool will have, which need not be the site's `tuning`."""
    sources = load_sources(spec, stored, problems)
    by_kind = {
        kind: [one for one in sources if one.item["kind"] == kind]
        for kind in (MACHINE_CONFIG_KIND, TUNED_KIND, RUNTIME_CONFIG)
    }
    own = sorted(by_kind[MACHINE_CONFIG_KIND], key=lambda one: name_of(one.item))
    for source in own:
        check_machine_config(source, pool, in_place, parse_release(release), problems)
        if profile and source.item["spec"].get("kernelType") not in (None, "", "default"):
            reason = "chooses the kernel, which the pool's profile does"
            problems.error(f"{source.where}.spec.kernelType", None, reason, "Use the profile's realtime_kernel")
    _warn_of_overwritten_files(own, problems)
    in_files = {name: value for one in own for name, value in machine_config.sysctls_of(one.item).items()}
    patch = merge_patches(spec, by_kind[TUNED_KIND], base_profile(profile, pool), pool, in_files, problems)
    config = NodeConfig(spec, [one.item for one in sources], patch, _runtime(spec, by_kind[RUNTIME_CONFIG], problems))
    arguments = [*(tuning.kernel_args if tuning else []), *config.kernel_args]
    config = replace(config, crash_kernel=spec.kdump and "crashkernel" not in map(key_of, arguments))
    for argument in config.kernel_args if profile else ():
        if key_of(argument) in _PLANNED_KEYS:
            reason = "sets CPUs or huge pages behind the back of the pool's profile, so its plan would be wrong"
            problems.error(f"{spec.where}.manifests", argument, reason, "Make the change in the profile")
    _check_modules(config, arguments, problems)
    if tuning:
        _check_memory(config, tuning, problems)
    return config


def kubelet_tuning(allowed: list[str], metadata: Object, release: str | None) -> Tuning:
    """The one kubelet config of a pool that has no profile to carry the setting."""
    spec = {"kubeletConfig": {"allowedUnsafeSysctls": allowed}}
    manifest = {"apiVersion": MCO_VERSION, "kind": KUBELET_CONFIG, "metadata": metadata, "spec": spec}
    return describe_tuning(manifest, release=release)


def _runtime(spec: NodeConfigSpec, sources: list[Source], problems: Problems) -> Object:
    """HyperShift cannot make a pool's config of two ContainerRuntimeConfigs, so they become one."""
    merged = dict(spec.container_runtime)
    for source in sources:
        where = f"{source.where}.spec.containerRuntimeConfig"
        settings = check_runtime(runtime_settings(source.item), where, problems)
        for key, meaning in runtime_meaning(settings).items():
            if runtime_meaning(merged).get(key, meaning) != meaning:
                reason = f"is {merged[key]} elsewhere in this pool's node_config"
                problems.error(f"{where}.{key}", settings[key], reason, "Keep one of the two")
            merged[key] = settings[key]
    return merged


def _warn_of_overwritten_files(sources: list[Source], problems: Problems) -> None:
    earlier: dict[str, tuple[str, bytes | None]] = {}
    for source in sources:
        for path, content in files_of(source.item).items():
            if path in earlier and earlier[path][1] != content:
                reason = f"replaces the file of the MachineConfig {earlier[path][0]}, since the last name wins"
                problems.warn(source.where, path, reason, "Keep one of the two")
            earlier[path] = name_of(source.item), content


def _check_modules(config: NodeConfig, arguments: list[str], problems: Problems) -> None:
    """A module that does not load fails no rollout."""
    spec, modules = config.spec, config.plan(None)["kernel_modules"]
    for name, path in machine_config.banned_modules(modules, config.machine_configs).items():
        if name not in spec.kernel_modules:
            reason = f"is to be loaded at boot, but the operating system bans it in {path}"
            problems.error(f"{spec.where}.manifests", name, reason, "Name it in kernel_modules, which lifts the ban")
    if "sctp" not in modules and any(name.startswith("net.sctp.") for name in spec.sysctls):
        reason = "has net.sctp settings, which exist only once the module sctp is loaded"
        problems.warn(f"{spec.where}.sysctls", None, reason, "Add sctp to kernel_modules")
    for argument in (one for one in arguments if key_of(one) in ("module_blacklist", "modprobe.blacklist")):
        for name in sorted(set(map(module_name, argument.partition("=")[2].split(","))) & set(modules)):
            reason = f"is banned by the kernel argument {argument}"
            problems.error(f"{spec.where}.kernel_modules", name, reason, "Keep one of the two")


def _check_memory(config: NodeConfig, tuning: Tuning, problems: Problems) -> None:
    """The kernel takes the crash kernel's memory from the first NUMA node, before any huge page."""
    taken, topology = machine_config.crash_kernel_mib(config.kernel_args), tuning.topology
    if not (taken and tuning.profile and topology and topology.memory_mib):
        return
    first = min(topology.memory_mib)
    left = replace(topology, memory_mib={**topology.memory_mib, first: topology.memory_mib[first] - taken})
    for reason, remediation in shortages(all_pages(tuning.profile), left, tuning.kubelet):
        where = f"{config.spec.where}.{'kdump' if config.crash_kernel else 'manifests'}"
        problems.error(where, None, f"takes {taken} MiB for the crash kernel, and then {reason}", remediation)
