#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cfs_quota_check
short_description: Check that CPU limits are enforced and that pinned containers have no quota
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Sets each running container's CPU limit against the tightest CFS quota over its cgroup and that cgroup's ancestors.
  - With O(pods), O(root), O(kubelet_config) or O(kubelet_version) it reads the files of the host that it runs on, and
    needs only Python's standard library. Otherwise it reads cAdvisor and configz of each node through the API server.
  - It fails if a verdict is in O(fail_on), or if nothing could be judged. The result is complete either way.
extends_documentation_fragment:
  - cnf.tuning.attributes.read_only
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
  - cnf.tuning.node_source
options:
  kubelet_version:
    description: The kubelet's version, such as V(v1.33.4), in quotes. It tells why a pinned container has a quota.
    type: str
  containers_elsewhere:
    description:
      - With O(pods), the sum of RV(cnf.tuning.node_info#module:running_containers) over the audit's other nodes.
      - If there are any, this node passes though it runs no container.
    type: int
    default: 0
  pools:
    description: Through the API, only the nodes of these pools are audited. The default is the whole cluster.
    type: list
    elements: str
  namespaces:
    description: Only the pods in these namespaces are audited. The default is all namespaces.
    type: list
    elements: str
  sample_seconds:
    description:
      - Also measures each container's CPU usage over this time, at most 600 seconds. V(0) takes no sample.
      - Through the API it can take 25 seconds longer, as cAdvisor renews its counters slowly.
    type: float
    default: 0
  fail_on:
    description: The verdicts that fail the task. Add V(unknown) to fail on an unreachable node.
    type: list
    elements: str
    choices: [unenforced, too_tight, pinned_with_quota, unknown]
    default: [unenforced, too_tight]
notes:
  - An entry of O(pods) may be a whole PodList. Pods of other nodes are passed over.
  - Through the API the module needs C(list) on nodes and pods, and C(get) on C(nodes/proxy). On a node it needs root.
  - The API does not show cpusets, so only a node's files reveal a pinned container whose cpuset has been widened.
seealso:
  - module: cnf.tuning.node_verify
"""

EXAMPLES = r"""
- name: Audit every node of the cluster that KUBECONFIG names
  cnf.tuning.cfs_quota_check:

- name: Audit one pool of a hosted cluster strictly, with a sample of real usage
  cnf.tuning.cfs_quota_check:
    hosted_cluster: {name: demo}
    pools: [demo-cnf]
    sample_seconds: 20
    fail_on: [unenforced, too_tight, pinned_with_quota, unknown]

- name: List the findings in one namespace without failing on them
  cnf.tuning.cfs_quota_check:
    namespaces: [shop]
    node_selector: node-role.kubernetes.io/worker
    fail_on: []
  register: audit

- name: Audit files that were saved from a node, with no cluster
  cnf.tuning.cfs_quota_check:
    root: evidence/worker-0
    pods: "{{ (lookup('ansible.builtin.file', 'evidence/worker-0/pods.json') | from_json)['items'] }}"
    kubelet_version: v1.34.3
"""

RETURN = r"""
passed:
  description: Whether something was judged and no verdict is in O(fail_on). See also O(containers_elsewhere).
  returned: unless the input is refused or the API server cannot be read
  type: bool
  sample: true
containers:
  description: Every running container. A value that does not apply or was not seen is null.
  returned: with RV(passed)
  type: list
  elements: dict
  contains: &containers
    node:
      description: The name of the node.
      returned: always
      type: str
      sample: demo-cnf-x7k2p
    namespace:
      description: The namespace of the pod.
      returned: always
      type: str
      sample: shop
    pod:
      description: The name of the pod.
      returned: always
      type: str
      sample: web-0
    container:
      description: The name of the container.
      returned: always
      type: str
      sample: web
    verdict:
      description:
        - V(ok) means that the effective limit is the container's limit, or that there is no quota and the container has
          no limit or has exclusive CPUs.
        - V(unenforced) means that nothing holds the container to its limit.
        - V(too_tight) means that the effective limit is below the limit, or that the container has a quota but no
          limit.
        - V(pinned_with_quota) means that a quota can throttle a container with exclusive CPUs. Kubelets before 1.33 do
          this to every pinned container that lacks C(cpu-quota.crio.io).
        - V(unknown) means that the cgroup or the kubelet could not be read, or that the pod is being resized.
      returned: always
      type: str
      choices: [ok, unenforced, too_tight, pinned_with_quota, unknown]
      sample: unenforced
    limit_millicores:
      description: The limit in the container's status, or else in its spec, or else the pod's own.
      returned: always
      type: int
      sample: 200
    effective_millicores:
      description: The tightest quota over the container's cgroup and all its ancestors.
      returned: always
      type: int
      sample: 200
    expected_quota:
      description: The right quota and its period, in microseconds.
      returned: always
      type: str
      sample: 20000 100000
    found_quota:
      description: The tightest quota and its period, in microseconds.
      returned: always
      type: str
      sample: max 100000
    cgroup:
      description: The path of the container's cgroup.
      returned: always
      type: str
      sample: /kubepods/burstable/pod5c1e/8f3a
    quota_cgroup:
      description: The path of the cgroup that has the tightest quota.
      returned: always
      type: str
      sample: /kubepods/burstable/pod5c1e
    pinned:
      description: Whether the container has exclusive CPUs.
      returned: always
      type: bool
      sample: false
    cpus:
      description: The container's cpuset. It is null through the API, which does not show cpusets.
      returned: always
      type: str
      sample: 2-3
    throttling:
      description: The counters of the cgroup whose quota applies.
      returned: always
      type: dict
      contains:
        nr_periods:
          description: The number of periods in which the cgroup has run.
          returned: always
          type: int
          sample: 600
        nr_throttled:
          description: The number of periods in which it was throttled.
          returned: always
          type: int
          sample: 12
        throttled_seconds:
          description: The total time for which it was throttled.
          returned: always
          type: float
          sample: 0.4
    usage_millicores:
      description: The container's CPU usage during O(sample_seconds).
      returned: always
      type: int
      sample: 950
    over_limit:
      description:
        - Whether that usage was above the limit by more than the sample's error, which is 5%, 10m and one period's
          quota. The verdict does not depend on it, since an idle container proves nothing.
      returned: always
      type: bool
      sample: true
    cause:
      description: Why the verdict is not V(ok).
      returned: always
      type: str
      sample: "the kubelet runs with cpuCFSQuota: false"
    mend:
      description: What to do about it.
      returned: always
      type: str
      sample: "Set cpuCFSQuota to true, then recreate the pod"
    notes:
      description: The levels of the cgroup tree that are wrong while another level still holds the limit.
      returned: always
      type: list
      elements: str
      sample: []
findings:
  description: The entries of RV(containers) whose verdict is not V(ok).
  returned: with RV(passed)
  type: list
  elements: dict
  contains: *containers
summary:
  description: The number of containers with each verdict.
  returned: with RV(passed)
  type: dict
  contains:
    ok:
      description: The containers whose quota is right.
      returned: always
      type: int
      sample: 41
    unenforced:
      description: The containers that nothing holds to their limit.
      returned: always
      type: int
      sample: 1
    too_tight:
      description: The containers that get less than their limit.
      returned: always
      type: int
      sample: 0
    pinned_with_quota:
      description: The containers that can be throttled on their exclusive CPUs.
      returned: always
      type: int
      sample: 0
    unknown:
      description: The containers that could not be judged.
      returned: always
      type: int
      sample: 0
unreachable_nodes:
  description:
    - The nodes whose kubelet could not be read. Their containers are V(unknown), and the other nodes are still judged.
  returned: with RV(passed)
  type: list
  elements: dict
  contains:
    node:
      description: The name of the node.
      returned: always
      type: str
      sample: demo-cnf-x7k2p
    reason:
      description: Why it could not be read.
      returned: always
      type: str
      sample: GET /api/v1/nodes/demo-cnf-x7k2p/proxy/metrics/cadvisor failed with 503
table:
  description: The findings as lines to print.
  returned: with RV(passed)
  type: list
  elements: str
  sample: ["Containers: 42 ok"]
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
  sample: [{variable: sample_seconds, value: 900.0, reason: must be from 0 to 600, mend: ""}]
"""

from ..module_utils._core.task import run
from ..module_utils._kube.connection import kube_module
from ..module_utils._stages.base import Context
from ..module_utils._verify.cfs.audit import AUDIT_OPTIONS, audit


def main() -> None:
    run(kube_module(AUDIT_OPTIONS), audit, Context)


if __name__ == "__main__":
    main()
