"""Misspelt extra specs, which Nova stores without a word and then ignores or fails on."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .._core.problems import closest, suggest
from .flavor_layout import SELECTOR, TRUE_WORDS, Specs

_AGGREGATE = SELECTOR.rstrip(":")
_CHOICES = {
    "hw:cpu_policy": ("dedicated", "shared", "mixed"),
    "hw:cpu_thread_policy": ("prefer", "isolate", "require"),
    "hw:emulator_threads_policy": ("isolate", "share"),
    "hw:pci_numa_affinity_policy": ("required", "preferred", "legacy", "socket"),
    "hw:watchdog_action": ("none", "pause", "poweroff", "reset", "disabled"),
    "hw:viommu_model": ("intel", "smmuv3", "virtio", "auto"),
    "hw:tpm_model": ("tpm-tis", "tpm-crb"),
    "hw:tpm_version": ("1.2", "2.0"),
    "os:secure_boot": ("disabled", "required"),
    "group_policy": ("isolate", "none"),
}
FLAGS = (
    *("hw:boot_menu", "hw:cpu_realtime", "hw:ephemeral_encryption", "hw:hide_hypervisor_id", "hw:locked_memory"),
    *("hw:mem_encryption", "hw:pmu", "hw:vif_multiqueue_enabled", "hw:virtio_packed_ring", "hw_rng:allowed"),
    "hide_hypervisor_id",
)
FLAG_WORDS = (*TRUE_WORDS, "0", "f", "false", "off", "n", "no")
_KEYS = (
    *_CHOICES,
    *FLAGS,
    *(f"hw:cpu_{limit}{part}" for limit in ("", "max_") for part in ("sockets", "cores", "threads")),
    *("hw:cpu_dedicated_mask", "hw:cpu_realtime_mask", "hw:mem_page_size", "hw:numa_nodes", "hw:numa_cpus.0"),
    *("hw:numa_mem.0", "hw:ephemeral_encryption_format", "hw:maxphysaddr_bits", "hw:maxphysaddr_mode"),
    *("hw:mem_encryption_model", "hw:pmem", "hw:redirected_usb_ports", "hw:serial_port_count", "hw:sound_model"),
    *("hw:tpm_secret_security", "hw:usb_model", "pci_passthrough:alias"),
)
# Namespaces whose keys are not listed here. `cnf_tuning` holds this collection's ownership records.
_OPEN = (_AGGREGATE, "accel", "capabilities", "cnf_tuning", "hw_rng", "hw_video", "quota", "vmware")
_GROUPED = re.compile(r"(resources|trait)(?:[1-9][0-9]*|_[A-Za-z0-9_-]*)?")


def check_spelling(specs: Specs, aggregate_metadata: Mapping[str, str]) -> None:
    for key, value in specs.values.items():
        namespace, colon, name = key.partition(":")
        grouped = _GROUPED.fullmatch(namespace) if colon else None
        if not re.fullmatch(r"[A-Za-z0-9_:. -]{1,255}", key) or len(value) > 255:
            specs.error(key, "a key has 1 to 255 letters, digits and '_:. -', and a value at most 255 characters")
        elif key in _KEYS or re.fullmatch(r"hw:numa_(cpus|mem)\.[0-9]+", key):
            _check_value(specs, key, value)
        elif grouped:
            _check_placement(specs, key, grouped[1], name)
        elif namespace == _AGGREGATE:
            if value in ("True", "False") and aggregate_metadata.get(name) != value:
                reason = "is compared with the aggregate's value by its spelling"
                specs.warn(key, reason, f"Write '{value.lower()}' if the aggregate does")
        elif not colon or namespace not in _OPEN:
            _check_unknown(specs, key, aggregate_metadata)


def _check_value(specs: Specs, key: str, value: str) -> None:
    if key in _CHOICES and value not in _CHOICES[key]:
        specs.error(key, "is not a value that Nova knows", suggest(value, _CHOICES[key]))
    elif key in FLAGS and value.strip().lower() not in FLAG_WORDS:
        specs.error(key, "must be true or false")
    elif key == "pci_passthrough:alias" and not all(re.fullmatch(r"[^:]+:[0-9]+ *", item) for item in value.split(",")):
        specs.error(key, "must be alias:count, or several of them with commas between")


def _check_placement(specs: Specs, key: str, kind: str, name: str) -> None:
    if not re.fullmatch(r"[A-Z0-9_]+", name):
        specs.error(key, "Placement's names have only capitals, digits and '_'")
    if kind == "resources":
        specs.number(key, least=0)
    elif specs.values[key] not in ("required", "forbidden"):
        specs.error(key, "must be required or forbidden")


def _check_unknown(specs: Specs, key: str, aggregate_metadata: Mapping[str, str]) -> None:
    namespace, colon, name = key.partition(":")
    meant = f"hw:{name or key}" if f"hw:{name or key}" in _KEYS else closest(key, _KEYS, cutoff=0.85)
    meant_namespace = closest(namespace, (*_OPEN, "resources", "trait"), cutoff=0.85) if colon else None
    if key in aggregate_metadata:
        return
    if meant or meant_namespace:
        remediation = f"Write '{meant or f'{meant_namespace}:{name}'}' if that is what you meant"
        specs.error(key, "is not a key that Nova knows, so it would have no effect", remediation)
    elif namespace == "hw":
        specs.warn(key, "is not a key that Nova knows", "Leave it out, unless your cloud's vendor defines it")
    elif not colon:
        filtered = any(other.startswith(SELECTOR) for other in specs.values)
        (specs.error if filtered else specs.warn)(
            key,
            "has no namespace, so the aggregate filter passes only hosts whose aggregate has this key",
            f"Write '{SELECTOR}{key}' if that is what you meant, or else give it a namespace of your own",
        )
