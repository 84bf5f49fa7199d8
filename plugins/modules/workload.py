#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: workload
short_description: Check workloads, apply them to their pools, and wait until they run
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Makes the checks of M(cnf.tuning.workload_check), and refuses what cannot run or will not be pinned.
  - Adds the pool's node selector and tolerations to each pod, applies the manifests, and removes the objects that have
    left them. If the pods do not start, the message has their states and events.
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
- name: Run testpmd on the network n3, with the plans that cnf.tuning.pool_info returned
  cnf.tuning.workload:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"
    workloads:
      - {name: testpmd, namespace: cnf, pool: demo-cnf, testpmd: {network: n3}}

- name: Apply manifests in which only one container must be pinned, and wait for a condition
  cnf.tuning.workload:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"
    workloads:
      - name: upf
        namespace: cnf
        pool: demo-cnf
        src: upf.yaml
        pinned: [upf]
        ready_when:
          - {kind: Deployment, name: upf, query: "status.readyReplicas >= `1`"}
    timeout: 1200

- name: Remove a workload, for which its manifests are not needed
  cnf.tuning.workload:
    hosted_cluster: {name: demo}
    workloads:
      - {name: upf, namespace: cnf, pool: demo-cnf}
    state: absent
"""

RETURN = r"""
ready:
  description: Whether there was nothing to write, and the wanted state held already.
  returned: on success, and on a failure after the cluster was read
  type: bool
  sample: false
workloads:
  description: The state of each workload when the task ended.
  returned: with RV(ready)
  type: list
  elements: dict
  contains:
    name:
      description: The name of the workload.
      returned: always
      type: str
      sample: testpmd
    namespace:
      description: The namespace that it runs in.
      returned: always
      type: str
      sample: cnf
    pool:
      description: The pool that it runs on.
      returned: always
      type: str
      sample: demo-cnf
    ready:
      description: Whether it runs as its manifests say. With O(state=absent), whether it is gone.
      returned: always
      type: bool
      sample: true
    missing:
      description: Why it is not ready.
      returned: always
      type: list
      elements: str
      sample: [ServiceAccount testpmd does not exist]
    pods:
      description: Its pods.
      returned: always
      type: list
      elements: dict
      contains:
        name:
          description: The name of the pod.
          returned: always
          type: str
          sample: testpmd
        node:
          description: The pod's node, or null if it has not been scheduled.
          returned: always
          type: str
          sample: demo-cnf-x7k2p
        phase:
          description: The phase of the pod.
          returned: always
          type: str
          sample: Running
    prediction:
      description:
        - Whether its pods will be admitted, scheduled and pinned. It is null with O(state=absent).
        - It has the keys of RV(cnf.tuning.workload_check#module:workloads[].prediction).
      returned: always
      type: dict
changes:
  description: The writes to the workloads' objects and namespaces. Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [create ServiceAccount cnf/testpmd, create Pod cnf/testpmd]
missing:
  description: What the workloads still lacked when the wait ended.
  returned: when a wait has failed
  type: list
  elements: str
  sample: [Pod testpmd is Pending]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample:
    - variable: pools
      value: null
      reason: are not all pool plans
      mend: Pass the pools that cnf.tuning.pool_info returns
"""

from ..module_utils._core.arguments import DISRUPTION_ARGUMENT, STATE_ARGUMENT
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._model.workload.entries import MODULE_OPTIONS
from ..module_utils._stages.base import run_stage
from ..module_utils._stages.workloads.objects import DEFAULT_TIMEOUT
from ..module_utils._stages.workloads.removal import WorkloadRemoval
from ..module_utils._stages.workloads.stage import Workloads


def main() -> None:
    options = {
        **STATE_ARGUMENT,
        **DISRUPTION_ARGUMENT,
        "timeout": {"type": "int", "default": DEFAULT_TIMEOUT},
    }
    run_stage(kube_module({**HOSTED_CLUSTER_OPTION, **MODULE_OPTIONS, **options}), Workloads, WorkloadRemoval)


if __name__ == "__main__":
    main()
