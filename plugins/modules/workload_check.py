#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: workload_check
short_description: Predict whether workloads will be admitted, scheduled and pinned
description:
  - Takes any manifests with a pod template, and answers for a pool before anything is applied.
  - Admission is the server's own dry run, made as the pod's ServiceAccount, with the quota of all replicas.
  - The QoS class, exclusive CPUs, SMT and NUMA alignment, the fit on a node and CRI-O's annotations follow from the
    pool's plan. Each no comes with a remediation.
version_added: 1.0.0
author:
  - The cnf.tuning maintainers
extends_documentation_fragment:
  - cnf.tuning.attributes.read_only
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
  - cnf.tuning.workloads
options:
  admission:
    description: Whether to ask the cluster. With V(false) the module is offline, and admission stays unknown.
    type: bool
    default: true
  fail_on_errors:
    description: Whether the task fails if a workload cannot run, or will not be pinned although it should be.
    type: bool
    default: true
seealso:
  - module: cnf.tuning.workload
"""

EXAMPLES = r"""
- name: Will the user plane be pinned?
  cnf.tuning.workload_check:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"
    workloads:
      - {name: upf, namespace: cnf, pool: demo-cnf, src: upf.yaml}
"""

RETURN = r"""
passed:
  description: Whether no error was found.
  returned: when the manifests could be loaded
  type: bool
workloads:
  description:
    - Each with C(name), C(namespace), C(pool), C(manifests) as they would be applied but without Secrets' values, and
      C(prediction).
    - A prediction has C(admitted), C(scheduled) and C(pinned), each V(yes), V(no) or V(unknown); C(pods), each with
      C(owner), C(replicas), C(qos_class), C(exclusive_cpus), C(requests) and C(per_node); and C(findings), each with
      C(severity), C(question), C(check), C(subject), C(reason) and C(mend).
  returned: when the manifests could be loaded
  type: list
  elements: dict
summary:
  description: The predictions as lines to print.
  returned: when the manifests could be loaded
  type: list
  elements: str
errors:
  description: What would have failed the task, had O(fail_on_errors) been set.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._core.task import run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._model.workload.entries import MODULE_OPTIONS
from ..module_utils._stages.base import Context
from ..module_utils._stages.workloads.check import check


def main() -> None:
    switches = {"admission": {"type": "bool", "default": True}, "fail_on_errors": {"type": "bool", "default": True}}
    run(kube_module({**HOSTED_CLUSTER_OPTION, **MODULE_OPTIONS, **switches}), check, Context)


if __name__ == "__main__":
    main()
