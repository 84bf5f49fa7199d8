#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: workload_check
short_description: Predict whether workloads will be admitted, scheduled and pinned
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Takes any manifests with a pod template, and answers for a pool before anything is applied.
  - Admission is the server's own dry run, made as the pod's ServiceAccount, with the quota of all replicas.
  - The QoS class, exclusive CPUs, SMT and NUMA alignment, the fit on a node and CRI-O's annotations follow from the
    pool's plan. Each no comes with a remediation.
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
- name: Fail unless the user plane will be admitted, scheduled and pinned
  cnf.tuning.workload_check:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"
    workloads:
      - {name: upf, namespace: cnf, pool: demo-cnf, src: upf.yaml}

- name: Check the site's workloads against its pools and quotas, with no cluster
  cnf.tuning.workload_check:
    admission: false
    pools: "{{ planned.pools }}"
    projects: "{{ cnf_projects }}"
    workloads: "{{ cnf_workloads }}"

- name: Find out why a pod with half a CPU is not pinned, without failing
  cnf.tuning.workload_check:
    admission: false
    fail_on_errors: false
    pools: "{{ planned.pools }}"
    workloads:
      - name: probe
        namespace: cnf
        pool: demo-cnf
        definition:
          apiVersion: v1
          kind: Pod
          metadata: {name: probe}
          spec:
            containers:
              - name: probe
                image: registry.example.com/probe:1.0
                resources: {limits: {cpu: 500m, memory: 256Mi}}
  register: predicted
"""

RETURN = r"""
passed:
  description: Whether no error was found.
  returned: when the manifests could be loaded
  type: bool
  sample: true
workloads:
  description: The prediction for each workload.
  returned: with RV(passed)
  type: list
  elements: dict
  contains:
    name:
      description: The name of the workload.
      returned: always
      type: str
      sample: upf
    namespace:
      description: The namespace that it would run in.
      returned: always
      type: str
      sample: cnf
    pool:
      description: The pool that it would run on.
      returned: always
      type: str
      sample: demo-cnf
    manifests:
      description: The manifests as they would be applied, but without the values of Secrets.
      returned: always
      type: list
      elements: dict
      sample: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: upf, namespace: cnf}}]
    prediction:
      description:
        - The answers, and the findings behind them. The collection's C(docs/reference/prediction.md) lists the checks.
      returned: always
      type: dict
      contains:
        admitted:
          description: Whether the API server will accept the pods, with the quota of all replicas.
          returned: always
          type: str
          choices: ["yes", "no", unknown]
          sample: "yes"
        scheduled:
          description: Whether all replicas fit on the pool's nodes.
          returned: always
          type: str
          choices: ["yes", "no", unknown]
          sample: "yes"
        pinned:
          description:
            - Whether the containers that should be pinned will get exclusive CPUs. It is V(no) if no container gets
              any.
          returned: always
          type: str
          choices: ["yes", "no", unknown]
          sample: "yes"
        pods:
          description: One entry for each pod template in the manifests.
          returned: always
          type: list
          elements: dict
          contains:
            owner:
              description: The kind and name of the object that has the template.
              returned: always
              type: str
              sample: Deployment upf
            replicas:
              description: How many of these pods run at once.
              returned: always
              type: int
              sample: 2
            qos_class:
              description: The QoS class that the pods will have.
              returned: always
              type: str
              choices: [Guaranteed, Burstable, BestEffort]
              sample: Guaranteed
            exclusive_cpus:
              description: The number of exclusive CPUs, by the name of each container that gets any.
              returned: always
              type: dict
              sample: {upf: 4}
            requests:
              description: What one pod requests of each resource.
              returned: always
              type: dict
              sample: {cpu: "4", memory: 1Gi, openshift.io/n3: "1"}
            per_node:
              description: How many of these pods fit on one node, or null if that is not known.
              returned: always
              type: int
              sample: 1
            hook:
              description: The events at which the hook runs.
              returned: for a hook of a Helm chart
              type: list
              elements: str
              sample: [pre-install]
              version_added: 1.1.0
        findings:
          description: The reasons for each answer that is not a plain yes.
          returned: always
          type: list
          elements: dict
          contains:
            severity:
              description:
                - An V(error) stops a deploy, and a V(warning) does not. V(unknown) means that the check could not look.
                  A V(note) explains a no that does no harm.
              returned: always
              type: str
              choices: [error, warning, unknown, note]
              sample: error
            question:
              description: The answer that the finding bears on.
              returned: always
              type: str
              choices: [admitted, scheduled, pinned]
              sample: admitted
            check:
              description: The name of the check. Compare this, and not the wording of the reason.
              returned: always
              type: str
              sample: dry_run
            subject:
              description: The object or the container that is concerned.
              returned: always
              type: str
              sample: Deployment upf
            reason:
              description: What was found.
              returned: always
              type: str
              sample: admission is unknown until the policy of project cnf is applied
            mend:
              description: What to do about it. It may be empty.
              returned: always
              type: str
              sample: ""
summary:
  description: The predictions as lines to print.
  returned: with RV(passed)
  type: list
  elements: str
  sample: ["workload cnf/upf on demo-cnf: admitted yes, scheduled yes, pinned yes"]
errors:
  description: The errors that would have failed the task with O(fail_on_errors=true).
  returned: success
  type: list
  elements: str
  sample: []
changes:
  description: The list is empty, since the module only reads.
  returned: always
  type: list
  elements: str
  sample: []
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample: [{variable: "workloads[0].namespace", value: null, reason: is required, mend: ""}]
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
