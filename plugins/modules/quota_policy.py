#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: quota_policy
short_description: Put projects into quota tiers that have no back door
version_added: 1.0.0
author: The cnf.tuning maintainers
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
- name: Fence in three tenants, and prove it
  cnf.tuning.quota_policy:
    prove: true
    projects:
      - namespace: sandbox
        tier: free
        best_effort_pods: 5
      - namespace: shop
        tier: paid
        hard: {limits.cpu: 16, limits.memory: 32Gi, requests.storage: 100Gi, services: 10}
        defaults: {cpu: 500m, memory: 512Mi}
        max: {cpu: 4, memory: 8Gi}
        short_lived:
          max_deadline_seconds: 3600
          hard: {limits.cpu: 4, limits.memory: 8Gi}
      - namespace: upf
        tier: cnf
        hard: {limits.cpu: 16, limits.memory: 16Gi, requests.hugepages-1Gi: 16Gi, requests.openshift.io/n3: 4}
"""

RETURN = r"""
objects:
  description: The manifests of the shared admission policies, and of each project's Namespace, quotas and LimitRange.
  returned: success
  type: list
  elements: dict
changes:
  description: The writes that were made, or would be.
  returned: always
  type: list
  elements: str
  sample: [create ResourceQuota shop/tier-compute]
ready:
  description: Whether the end state already held when the task began.
  returned: success
  type: bool
kept:
  description: Each C(namespace) that was not deleted, with the C(reason).
  returned: when O(state=absent)
  type: list
  elements: dict
proof:
  description: One entry for each dry-run pod.
  returned: when O(prove=true)
  type: list
  elements: dict
  contains:
    namespace:
      description: The project.
      type: str
    pod:
      description: The pod's shape, or the sample's name.
      type: str
      sample: cpu limit of 0
    admitted:
      description: Whether the server would store the pod.
      type: bool
    qos_class:
      description: The QoS class of an admitted pod.
      type: str
    refusal:
      description: The server's reason, or empty.
      type: str
    leak:
      description: How an admitted pod breaks the tier, or empty.
      type: str
"""

from typing import Any

from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._stages.base import run_stage
from ..module_utils._stages.quota.enforcement import DEFAULT_TIMEOUT
from ..module_utils._stages.quota.removal import ProjectRemoval
from ..module_utils._stages.quota.stage import Projects

OPTIONS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    "projects": {"type": "list", "elements": "dict", "required": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "prove": {"type": "bool", "default": False},
    "sample_pods": {"type": "dict"},
    "timeout": {"type": "int", "default": DEFAULT_TIMEOUT},
}


def main() -> None:
    run_stage(kube_module(OPTIONS), Projects, ProjectRemoval)


if __name__ == "__main__":
    main()
