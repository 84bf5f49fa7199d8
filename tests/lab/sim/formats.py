"""YAML, CPU lists, quantities and hashes as upstream writes them."""

import base64
import functools
import math
import re
from fractions import Fraction

import yaml

Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
cached = functools.lru_cache(maxsize=4096)

_SUFFIXES = {"": 1, "m": Fraction(1, 1000), "k": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
_SUFFIXES.update(Ki=2**10, Mi=2**20, Gi=2**30, Ti=2**40)


class Invalid(Exception):
    """Upstream's message for input that it refuses."""


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):
    def ignore_aliases(self, _data):
        return True


def _represent_text(dumper, text):
    style = "|" if "\n" in text else '"' if text in ("y", "Y", "n", "N") else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def dump(obj):
    return yaml.dump(obj, Dumper=_Dumper)


@cached
def documents(text):
    return [document for document in yaml.load_all(text, Loader) if document is not None]


@cached
def fnv(text):
    """FNV-1a, 32 bits, as 8 hex digits."""
    value = 0x811C9DC5
    for byte in text.encode():
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return f"{value:08x}"


def b64(data):
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


@cached
def cpus_in(text):
    found = set()
    for item in text.split(",") if text else ():
        match = re.fullmatch(r"\+?(\d+)(?:-(\d+))?", item)
        if not match:
            raise Invalid(f'strconv.Atoi: parsing "{item}": invalid syntax')
        first, last = int(match[1]), int(match[2] or match[1])
        if first > last:
            raise Invalid(f'invalid range "{item}" ({first} > {last})')
        found.update(range(first, last + 1))
    return frozenset(found)


def cpu_list(cpus):
    runs = []
    for cpu in sorted(cpus):
        if runs and runs[-1][1] == cpu - 1:
            runs[-1][1] = cpu
        else:
            runs.append([cpu, cpu])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def cpu_mask(cpus, width=None):
    """Hex, with a comma between 32-bit words. `width` is in CPUs; without it, whole words."""
    digits = f"{sum(1 << cpu for cpu in cpus):x}"
    digits = digits.zfill(math.ceil(width / 4) if width else math.ceil(len(digits) / 8) * 8)
    return ",".join(reversed([digits[max(end - 8, 0) : end] for end in range(len(digits), 0, -8)]))


def quantity(text):
    number, suffix = re.fullmatch(r"([-+.\d]+(?:e\d+)?)([A-Za-z]*)", str(text)).groups()
    return Fraction(number) * _SUFFIXES[suffix]


def binary(kib):
    """The canonical quantity for so many KiB."""
    for suffix, unit in (("Gi", 2**20), ("Mi", 2**10), ("Ki", 1)):
        if kib and kib % unit == 0:
            return f"{kib // unit}{suffix}"
    return "0"


def page_kib(size):
    """A page size as the kernel and a PerformanceProfile spell it."""
    return int(size[:-1]) * {"K": 1, "M": 2**10, "G": 2**20}[size[-1].upper()]
