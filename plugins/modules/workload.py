#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: workload
short_description: Check workloads, apply them to their pools, and wait until they run
description:
  - Makes the checks of M(cnf.tuning.workload_check), and refuses what cannot run or will not be pinned.
  - Adds the pool's node selector and tolerations to each pod, applies the manifests, and removes the objects that have
    left them. If the pods do not start, the message has their states and events.
version_added: 1.0.0
author:
  - The cnf.tuning maintainers
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
  - cnf.tuning.workloads
options:
  state:
    description:
      - V(absent) removes what the module applied and restores the namespace's labels. It needs neither O(pools) nor the
        manifests.
    type: str
    choices: [present, absent]
    default: present
  allow_disruption:
    description:
      - Whether a running bare pod or Job may be replaced, and running pods and claims that left the manifests removed.
    type: bool
    default: false
  timeout:
    description: How many seconds each wait may take. V(0) looks once and does not wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Run testpmd on the network n3
  cnf.tuning.workload:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"
    workloads:
      - {name: testpmd, namespace: cnf, pool: demo-cnf, testpmd: {network: n3}}
"""

RETURN = r"""
ready:
  description: Whether there was nothing to write, and the wanted state held already.
  returned: when the cluster could be read
  type: bool
workloads:
  description:
    - Each with C(name), C(namespace), C(pool), C(ready), C(missing) (why it is not ready), C(prediction) as in
      M(cnf.tuning.workload_check), and C(pods) with C(name), C(node) and C(phase).
  returned: when the cluster could be read, also on failure
  type: list
  elements: dict
changes:
  description: The writes that were made, or in check mode would be.
  returned: always
  type: list
  elements: str
"""


from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._model.workload.entries import MODULE_OPTIONS
from ..module_utils._stages.base import run_stage
from ..module_utils._stages.workloads.objects import DEFAULT_TIMEOUT
from ..module_utils._stages.workloads.removal import WorkloadRemoval
from ..module_utils._stages.workloads.stage import Workloads


def main() -> None:
    options = {
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "allow_disruption": {"type": "bool", "default": False},
        "timeout": {"type": "int", "default": DEFAULT_TIMEOUT},
    }
    run_stage(kube_module({**HOSTED_CLUSTER_OPTION, **MODULE_OPTIONS, **options}), Workloads, WorkloadRemoval)


if __name__ == "__main__":
    main()
