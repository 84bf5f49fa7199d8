#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: acceptance
short_description: Measure latency and packet forwarding on the nodes of tuned pools
description:
  - Runs oslat or cyclictest in a pinned pod on each node, or a testpmd generator and forwarder on each pair of nodes,
    and holds the figures to thresholds.
  - A test that measured nothing, opened no port, ran on shared CPUs or found no room never passes. No pod is evicted.
  - The pods are privileged. They and their rights are in the namespace C(cnf-acceptance), which is removed afterwards,
    also after a failure or an interrupt.
version_added: 1.1.0
author:
  - The cnf.tuning maintainers
extends_documentation_fragment:
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
attributes:
  check_mode:
    description: Can run in check mode, and then says where the tests would run and which nodes lack room.
    support: full
  diff_mode:
    description: Shows what changed in diff mode.
    details: The only change is the removal of a namespace that a killed run has left.
    support: full
  idempotent:
    description: A second run with the same options changes nothing.
    details: Each run measures anew, and leaves the cluster as it was.
    support: full
options:
  tests:
    description: The site's C(cnf_acceptance), a list. The collection's C(docs/acceptance.md) describes the keys.
    type: raw
  pools:
    description: The pools' plans, as M(cnf.tuning.pool_info) returns them.
    type: list
    elements: dict
    default: []
  baseline:
    description: The JSON report of an earlier run, with which each result is compared.
    type: path
  timeout:
    description: The seconds that a pod may take to start, its image's download included, and to end after its time.
    type: int
    default: 600
  fail_on_findings:
    description: Whether the task fails if a result is V(failed) or V(unknown).
    type: bool
    default: true
  variables:
    description: The names of the host's variables that start like ours. A near miss of one of ours is an error.
    type: list
    elements: str
    default: []
requirements:
  - jmespath, with C(pass_when)
"""

EXAMPLES = r"""
- name: Measure the new pool
  cnf.tuning.acceptance:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"
    tests:
      - {name: quiet, pool: edge, latency: {tool: oslat, seconds: 60, max_us: 20}}
      - {name: line-rate, pool: edge, forwarding: {network: n3, seconds: 60, min_mpps: 5, max_loss: 0}}
"""

RETURN = r"""
status:
  description: The worst of all results, V(failed), V(unknown) or V(ok). Check mode gives V(not_checked) for V(ok).
  returned: unless the input is refused
  type: str
tests:
  description:
    - Each with C(name), C(pool), C(kind), C(settings), C(status) and C(results).
    - A result is for one node or pair. It has C(subject), C(nodes), C(status), C(reasons) and C(figures), which is null
      if nothing was measured. With O(baseline) it has the C(earlier) figures too.
  returned: unless the input is refused
  type: list
  elements: dict
findings:
  description: A line for each result that is V(failed) or V(unknown).
  returned: unless the input is refused
  type: list
  elements: str
"""

from typing import Any

from ..module_utils._acceptance.stage import accept
from ..module_utils._core.task import Params, run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._site.variables import check_variables
from ..module_utils._stages.base import Context

OPTIONS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    "tests": {"type": "raw"},
    "pools": {"type": "list", "elements": "dict", "default": []},
    "baseline": {"type": "path"},
    "timeout": {"type": "int", "default": 600},
    "fail_on_findings": {"type": "bool", "default": True},
    "variables": {"type": "list", "elements": "str", "default": []},
}


def work(ctx: Context, params: Params) -> dict[str, Any]:
    check_variables(params["variables"], ctx.problems)
    return accept(ctx, params)


def main() -> None:
    run(kube_module(OPTIONS), work, Context)


if __name__ == "__main__":
    main()
