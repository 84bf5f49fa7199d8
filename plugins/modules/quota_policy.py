#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: quota_policy
short_description: Put projects into quota tiers, and enforce them
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Gives each project the ResourceQuotas and the LimitRange of its tier, and creates its namespace if that is missing.
  - Three ValidatingAdmissionPolicies, which all projects share, refuse what a quota cannot. On a server without that
    API, the module warns of what stays open.
  - Checks all projects before it writes any, never leaves a namespace unguarded during a change, and ends only when the
    server enforces the result.
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
options:
  projects:
    description:
      - Up to 20,000 projects. Those that are left out are not touched. Each is a mapping with these keys.
      - C(namespace), required.
      - C(tier), required. V(free) admits only BestEffort pods, V(paid) only Burstable and Guaranteed ones, and V(mixed)
        both. V(cnf) is like V(paid), and is never overcommitted.
      - C(best_effort_pods), how many BestEffort pods V(free) or V(mixed) may run. The default is 10.
      - C(hard), ResourceQuota keys and amounts for compute, storage, object counts, huge pages and devices. A page
        size or a device that is not named here is refused.
      - C(defaults), a container's default limits, and C(default_requests), each with C(cpu) and C(memory). For V(paid)
        and V(cnf).
      - C(max), the largest limits of a container, and of a pod's own C(spec.resources). Not for V(free).
      - C(min), the smallest requests, and C(max_ratio), the largest limit divided by request. For V(paid) and V(cnf).
      - C(short_lived), an allowance of their own for pods with a deadline. It has C(max_deadline_seconds), and C(hard)
        or C(best_effort_pods) or both. Without it such pods count like any other.
      - C(overcommit), whether the ClusterResourceOverride applies. If it is left out, an opt-in that was made in some
        other way stays.
    type: list
    elements: dict
    required: true
  state:
    description:
      - V(absent) removes the policy. It deletes a namespace only if this module created it and it holds nothing else.
        Of each project it reads only C(namespace).
    type: str
    choices: [present, absent]
    default: present
  prove:
    description:
      - Sends about 20 server-side dry-run pods to each project and returns RV(proof). The task fails if a pod that
        breaks the tier is admitted.
    type: bool
    default: false
  sample_pods:
    description:
      - More pods for RV(proof), as a mapping from a name to one container's C(resources). Implies O(prove).
    type: dict
  timeout:
    description: How many seconds each wait may take. V(0) looks once and does not wait.
    type: int
    default: 300
seealso:
  - module: cnf.tuning.cluster_resource_override
"""

EXAMPLES = r"""
- name: Give a sandbox five BestEffort pods and nothing else
  cnf.tuning.quota_policy:
    projects:
      - {namespace: sandbox, tier: free, best_effort_pods: 5}

- name: Fence in a paying tenant, with an allowance of its own for short jobs
  cnf.tuning.quota_policy:
    hosted_cluster: {name: demo}
    projects:
      - namespace: shop
        tier: paid
        hard: {limits.cpu: 16, limits.memory: 32Gi, requests.storage: 100Gi, services: 10}
        defaults: {cpu: 500m, memory: 512Mi}
        max: {cpu: 4, memory: 8Gi}
        short_lived:
          max_deadline_seconds: 3600
          hard: {limits.cpu: 4, limits.memory: 8Gi}

- name: Give a network function huge pages and VFs, prove the policy, and try a pod of your own
  cnf.tuning.quota_policy:
    hosted_cluster: {name: demo}
    projects:
      - namespace: upf
        tier: cnf
        hard: {limits.cpu: 16, limits.memory: 16Gi, requests.hugepages-1Gi: 16Gi, requests.openshift.io/n3: 4}
    prove: true
    sample_pods:
      user-plane: {limits: {cpu: 4, memory: 2Gi, hugepages-1Gi: 2Gi}}
  register: fenced

- name: Remove a project's policy, and its namespace if the module made it and it is empty
  cnf.tuning.quota_policy:
    projects:
      - namespace: sandbox
    state: absent
"""

RETURN = r"""
objects:
  description:
    - The manifests of the shared admission policies, and of each project's Namespace, ResourceQuotas and LimitRange.
      The list is empty with O(state=absent).
  returned: success
  type: list
  elements: dict
  sample: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: tier-compute, namespace: shop}}]
ready:
  description: Whether the end state already held when the task began.
  returned: success
  type: bool
  sample: false
kept:
  description:
    - The namespaces that were not deleted. One is kept if somebody else created it, if it holds anything but what every
      namespace gets, or if an API cannot be read.
  returned: when O(state=absent)
  type: list
  elements: dict
  contains:
    namespace:
      description: The name of the namespace.
      returned: always
      type: str
      sample: shop
    reason:
      description: Why it was kept.
      returned: always
      type: str
      sample: it was not created by this collection
proof:
  description: One entry for each dry-run pod. Check mode leaves out the projects that it would change.
  returned: with O(prove=true) or O(sample_pods), also when the policy leaks
  type: list
  elements: dict
  contains:
    namespace:
      description: The namespace of the project.
      returned: always
      type: str
      sample: shop
    pod:
      description: The shape of the pod, or its name in O(sample_pods).
      returned: always
      type: str
      sample: cpu limit of 0
    admitted:
      description: Whether the server would store the pod.
      returned: always
      type: bool
      sample: false
    qos_class:
      description: The QoS class of an admitted pod, or null.
      returned: always
      type: str
      sample: Guaranteed
    refusal:
      description: The server's reason for a refusal. It is empty for an admitted pod.
      returned: always
      type: str
      sample: "exceeded quota: tier-compute"
    leak:
      description: How an admitted pod breaks the tier. It is empty if the pod does not.
      returned: always
      type: str
      sample: ""
changes:
  description: The writes to the admission policies and the projects. Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [create ResourceQuota shop/tier-compute]
missing:
  description: What the projects still lacked when the wait ended.
  returned: when a wait has failed
  type: list
  elements: str
  sample: [shop has no default ServiceAccount]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample:
    - variable: projects[0].tier
      value: piad
      reason: is not one of the choices
      mend: Write 'paid' if that is what you meant
"""

from typing import Any

from ..module_utils._core.arguments import STATE_ARGUMENT
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._stages.base import run_stage
from ..module_utils._stages.quota.enforcement import DEFAULT_TIMEOUT
from ..module_utils._stages.quota.removal import ProjectRemoval
from ..module_utils._stages.quota.stage import Projects

OPTIONS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    "projects": {"type": "list", "elements": "dict", "required": True},
    **STATE_ARGUMENT,
    "prove": {"type": "bool", "default": False},
    "sample_pods": {"type": "dict"},
    "timeout": {"type": "int", "default": DEFAULT_TIMEOUT},
}


def main() -> None:
    run_stage(kube_module(OPTIONS), Projects, ProjectRemoval)


if __name__ == "__main__":
    main()
