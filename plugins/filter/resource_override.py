# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: resource_override
short_description: Preview what the ClusterResourceOverride webhook makes of a container
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Does the webhook's arithmetic offline, with its rounding. The input is what the webhook sees, so apply a
    LimitRange's defaults first.
positional: percents
options:
  _input:
    description: A container's C(resources), with C(limits) and C(requests).
    type: dict
    required: true
  percents:
    description:
      - The override's percent fields, such as C(memoryRequestToLimitPercent). One that is missing or 0 is off.
      - The options of M(cnf.tuning.cluster_resource_override) are understood too, so C(cnf_resource_override) will do.
    type: dict
    required: true
  floor:
    description:
      - The lowest Container C(min) among the namespace's LimitRanges, as C(cpu) and C(memory).
      - The defaults are 1m and 1Mi.
    type: dict
  ceiling:
    description: The highest Container C(max) among the namespace's LimitRanges, as C(cpu) and C(memory).
    type: dict
  original_cpu_request:
    description: The CPU request that an earlier pass of the webhook noted on the pod. The default is the input's own.
    type: str
"""

EXAMPLES = r"""
- name: Preview all three ratios, given as the fields of the ClusterResourceOverride
  ansible.builtin.debug:
    msg: "{{ resources | cnf.tuning.resource_override(percents) }}"
  vars:
    resources: {limits: {cpu: 1, memory: 1Gi}}
    percents: {memoryRequestToLimitPercent: 25, cpuRequestToLimitPercent: 25, limitCPUToMemoryPercent: 200}
  # Produces: {limits: {cpu: "2", memory: 1Gi}, requests: {cpu: 500m, memory: 256Mi}}

- name: Find the memory request that the site's ratios give a container
  ansible.builtin.debug:
    msg: "{{ (resources | cnf.tuning.resource_override(cnf_resource_override)).requests.memory }}"
  vars:
    resources: {limits: {memory: 4Gi}}
    cnf_resource_override: {memory_request_to_limit_percent: 50}
  # Produces: 2Gi

- name: See how a LimitRange's minimum raises a small request
  ansible.builtin.debug:
    msg: "{{ (resources | cnf.tuning.resource_override(percents, floor={'cpu': '100m'})).requests.cpu }}"
  vars:
    resources: {limits: {cpu: 200m}}
    percents: {cpuRequestToLimitPercent: 10}
  # Produces: 100m
"""

RETURN = r"""
_value:
  description: The container's C(resources) as the webhook leaves them.
  type: dict
  contains:
    limits:
      description: The limit for each resource.
      returned: when the container has a limit
      type: dict
      sample: {cpu: "2", memory: 1Gi}
    requests:
      description: The request for each resource.
      returned: when the container has or gets a request
      type: dict
      sample: {cpu: 500m, memory: 256Mi}
"""

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._core.problems import Failure
from ..module_utils._model.quota.preview import preview


def resource_override(
    resources: Any, percents: Any, floor: Any = None, ceiling: Any = None, original_cpu_request: Any = None
) -> dict[str, Any]:
    try:
        return preview(resources, percents, floor, ceiling, original_cpu_request)
    except Failure as failure:
        raise AnsibleFilterError(str(failure)) from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"resource_override": resource_override}
