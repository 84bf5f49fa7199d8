#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster_resource_override
short_description: Overcommit a cluster with the ClusterResourceOverride operator
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Installs the operator through OLM, sets the cluster's ratios, and opts namespaces in or out.
  - The webhook fails closed, so no namespace is opted in before a dry-run pod has shown the ratios. That pod is sent to
    the empty namespace C(cnf-tuning-override-probe), which the module creates.
  - Refuses ratios that the LimitRange of an opted-in namespace would turn into rejections, and any opt-in of a V(cnf)
    project.
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
  - cnf.tuning.olm
options:
  memory_request_to_limit_percent:
    description:
      - A container's memory request becomes this share of its limit, from 1 to 100. It is rounded down to whole Mi, or
        to whole M if the limit is decimal.
    type: int
  limit_cpu_to_memory_percent:
    description: A container's CPU limit is derived from its memory limit. At 100, each 1Gi gives one CPU.
    type: int
  cpu_request_to_limit_percent:
    description: A container's CPU request becomes this share of its new limit, from 1 to 100.
    type: int
  cpu_request_to_request_percent:
    description:
      - A container's CPU request becomes this share of what it asked for, from 1 to 100. It wins over
        O(cpu_request_to_limit_percent), and needs the operator of OpenShift 4.23 or later.
    type: int
  projects:
    description:
      - The projects of M(cnf.tuning.quota_policy). The ratios are checked against the LimitRanges that they will have.
      - Those with C(overcommit) are opted in or out. M(cnf.tuning.quota_policy) does that for a namespace that it has
        yet to create.
    type: list
    elements: dict
    default: []
  opt_in:
    description: Other namespaces to opt in. They must exist. One that is taken off the list stays opted in.
    type: list
    elements: str
    default: []
  opt_out:
    description: Namespaces to opt out, whoever opted them in.
    type: list
    elements: str
    default: []
  adopt:
    description: Allows a change to a ClusterResourceOverride that somebody else created. It is never deleted.
    type: bool
    default: false
  replicas:
    description: How many webhook pods run, each on a node of its own. The default is 2, or 1 if only one node suits.
    type: int
  namespace:
    description: The namespace in which the operator and its webhook run.
    type: str
    default: clusterresourceoverride-operator
  state:
    description:
      - V(absent) takes back our opt-ins, and then removes the override and the operator, unless somebody else made them
        or a namespace is still opted in.
    type: str
    choices: [present, absent]
    default: present
  timeout:
    description: How many seconds each wait may take. V(0) looks once and does not wait.
    type: int
    default: 900
notes:
  - The webhook applies the four ratios in the order memory request, CPU limit, CPU request from the limit, and CPU
    request from the request. One that is left out is off. Each result is kept between the namespace's lowest
    LimitRange C(min) and its highest C(max).
  - A request below its limit makes a pod Burstable, which costs it exclusive CPUs.
  - O(node_selector) and O(tolerations) place the webhook as well as the operator.
  - After an edit of the ratios or the placement, the webhook is unregistered until its new pods are ready. A pod that
    starts meanwhile keeps its own requests and limits, so restart it afterwards.
seealso:
  - module: cnf.tuning.quota_policy
  - plugin: cnf.tuning.resource_override
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Schedule the pods of one namespace by a quarter of their limits
  cnf.tuning.cluster_resource_override:
    hosted_cluster: {name: demo}
    memory_request_to_limit_percent: 25
    cpu_request_to_limit_percent: 25
    opt_in: [shop]

- name: Derive CPU limits from memory, and check the ratios against a project's LimitRange
  cnf.tuning.cluster_resource_override:
    hosted_cluster: {name: demo}
    limit_cpu_to_memory_percent: 200
    cpu_request_to_limit_percent: 25
    projects:
      - namespace: shop
        tier: paid
        hard: {limits.cpu: 16, limits.memory: 32Gi}
        defaults: {cpu: 500m, memory: 512Mi}
        overcommit: true

- name: Install from a mirrored catalog, and run the webhook on infrastructure nodes
  cnf.tuning.cluster_resource_override:
    memory_request_to_limit_percent: 50
    catalog: mirrored-operators
    node_selector: {node-role.kubernetes.io/infra: ""}
    tolerations:
      - {key: node-role.kubernetes.io/infra, operator: Exists, effect: NoSchedule}

- name: Take back the opt-ins, and remove the override and its operator
  cnf.tuning.cluster_resource_override:
    hosted_cluster: {name: demo}
    state: absent
"""

RETURN = r"""
ratios:
  description: The override's percent fields, as P(cnf.tuning.resource_override#filter) takes them.
  returned: when O(state=present)
  type: dict
  contains:
    memoryRequestToLimitPercent:
      description: The value of O(memory_request_to_limit_percent).
      returned: when it is set
      type: int
      sample: 25
    limitCPUToMemoryPercent:
      description: The value of O(limit_cpu_to_memory_percent).
      returned: when it is set
      type: int
      sample: 200
    cpuRequestToLimitPercent:
      description: The value of O(cpu_request_to_limit_percent).
      returned: when it is set
      type: int
      sample: 25
    cpuRequestToRequestPercent:
      description: The value of O(cpu_request_to_request_percent).
      returned: when it is set
      type: int
      sample: 50
opted_in:
  description: The namespaces that are opted in afterwards.
  returned: success
  type: list
  elements: str
  sample: [shop]
csv:
  description: The name of the operator's ClusterServiceVersion, or null if check mode finds none installed.
  returned: when O(state=present)
  type: str
  sample: clusterresourceoverride-operator.v4.20.0-202603010000
ready:
  description: Whether the end state held with nothing left to write.
  returned: success
  type: bool
  sample: true
changes:
  description: The writes to the operator, the override and the namespaces. Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [create Namespace clusterresourceoverride-operator]
missing:
  description: What the operator or its webhook still lacked when the wait ended.
  returned: when a wait has failed
  type: list
  elements: str
  sample: [OLM has not installed clusterresourceoverride]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample:
    - variable: projects[2].tier
      value: fre
      reason: is not one of the choices
      mend: Write 'free' if that is what you meant
"""

from ..module_utils._core.arguments import STATE_ARGUMENT
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._model.quota.override import OVERRIDE_OPTIONS
from ..module_utils._stages.base import run_stage
from ..module_utils._stages.quota.override import Override
from ..module_utils._stages.quota.override_removal import OverrideRemoval


def main() -> None:
    options = {
        **HOSTED_CLUSTER_OPTION,
        **OVERRIDE_OPTIONS,
        "projects": {"type": "list", "elements": "dict", "default": []},
        **STATE_ARGUMENT,
        "timeout": {"type": "int", "default": 900},
    }
    run_stage(kube_module(options), Override, OverrideRemoval)


if __name__ == "__main__":
    main()
