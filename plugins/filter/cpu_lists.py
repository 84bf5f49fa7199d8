# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Filters for CPU lists. Each is documented in the YAML file of its name."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._core.cpuset import MAX_CPUS, format_cpus, format_mask, parse_cpus, parse_mask
from ..module_utils._model.profile.schema import MAX_LIST_LENGTH
from ..module_utils._model.profile.schema import cpu_list as tidy_list


def cpu_ids(cpus: Any) -> list[int]:
    if isinstance(cpus, Iterable) and not isinstance(cpus, (str, Mapping)):
        cpus = list(islice(cpus, MAX_LIST_LENGTH))
    try:
        return sorted(parse_cpus(tidy_list(cpus)))
    except ValueError as error:
        # str() lets an undefined variable raise its own error.
        raise AnsibleFilterError(f"'{str(cpus)[:60]}' is not a CPU list: {error}") from None


def cpu_list(cpus: Any) -> str:
    return format_cpus(cpu_ids(cpus))


def cpu_union(cpus: Any, *others: Any) -> str:
    return format_cpus(set(cpu_ids(cpus)).union(*map(cpu_ids, others)))


def cpu_intersect(cpus: Any, *others: Any) -> str:
    return format_cpus(set(cpu_ids(cpus)).intersection(*map(cpu_ids, others)))


def cpu_difference(cpus: Any, *others: Any) -> str:
    return format_cpus(set(cpu_ids(cpus)).difference(*map(cpu_ids, others)))


def cpu_mask(cpus: Any, grouped: bool = True) -> str:
    mask = format_mask(cpu_ids(cpus))
    return mask if grouped else format(int(mask.replace(",", ""), 16), "x")


def cpu_list_from_mask(mask: Any) -> str:
    groups = str(mask).strip().lower().removeprefix("0x").split(",")
    digits = "".join(group.zfill(8) for group in groups)
    aligned = all(groups) and all(len(group) <= 8 for group in groups[1:])
    # A number is refused because nothing tells whether YAML read 10 or 0x0a.
    if not isinstance(mask, str) or not aligned or not re.fullmatch(f"[0-9a-f]{{1,{MAX_CPUS // 4}}}", digits):
        raise AnsibleFilterError(f"'{str(mask)[:60]}' is not a hex mask, in quotes, of at most {MAX_CPUS} CPUs")
    return format_cpus(parse_mask(digits))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {
            "cpu_ids": cpu_ids,
            "cpu_list": cpu_list,
            "cpu_union": cpu_union,
            "cpu_intersect": cpu_intersect,
            "cpu_difference": cpu_difference,
            "cpu_mask": cpu_mask,
            "cpu_list_from_mask": cpu_list_from_mask,
        }
