#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cfs_quota_check
short_description: Check that CPU limits are enforced and that pinned containers have no quota
version_added: 1.0.0
author: The cnf.tuning maintainers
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
options:
  pods:
    description:
      - The node's Pod objects with their status, as M(cnf.tuning.node_info) or the API returns them.
      - An entry may be a whole PodList. Pods of other nodes are passed over.
    type: list
    elements: dict
  _parsed_yaml:
    description: Private. For a node without PyYAML, the action plugin parses the kubelet's files and passes them here.
    type: dict
    version_added: 1.1.0
  kubelet_config:
    description:
      - The KubeletConfiguration or configz's answer, as a mapping or as the path of a YAML or JSON file.
      - By default it is put together from the running kubelet's file, drop-ins and flags.
    type: raw
  kubelet_version:
    description: The kubelet's version, such as V(v1.33.4). It tells why a pinned container has a quota.
    type: str
  root:
    description: The folder that holds the node's C(sys), C(proc) and C(var). With O(pods), the default is V(/).
    type: path
  containers_elsewhere:
    description:
      - With O(pods), the sum of RV(cnf.tuning.node_info#module:running_containers) over the audit's other nodes.
      - If there are any, this node passes though it runs no container.
    type: int
    default: 0
  node_selector:
    description: Through the API, only nodes with these labels. A mapping, or a selector such as V(a=b,!c).
    type: raw
  pools:
    description: Through the API, only the nodes of these NodePools.
    type: list
    elements: str
  namespaces:
    description: Only pods in these namespaces.
    type: list
    elements: str
  sample_seconds:
    description:
      - Also measures each container's CPU usage over this time, at most 600 seconds. V(0) takes no sample.
      - Through the API it can take 25 seconds longer, as cAdvisor renews its counters slowly.
    type: float
    default: 0
  fail_on:
    description: The verdicts that fail the task.
    type: list
    elements: str
    choices: [unenforced, too_tight, pinned_with_quota, unknown]
    default: [unenforced, too_tight]
seealso:
  - module: cnf.tuning.node_verify
"""

EXAMPLES = r"""
- name: Audit a pool through the API, with a sample of real usage
  cnf.tuning.cfs_quota_check:
    hosted_cluster: {name: demo}
    pools: [demo-cnf]
    sample_seconds: 20
    fail_on: [unenforced, too_tight, pinned_with_quota]

- name: Audit a saved tree
  cnf.tuning.cfs_quota_check:
    root: /srv/evidence/worker-0
    pods: "{{ (lookup('ansible.builtin.file', '/srv/evidence/worker-0/pods.json') | from_json)['items'] }}"
    kubelet_version: v1.34.3
"""

RETURN = r"""
passed:
  description: Whether something was judged and no verdict is in O(fail_on). See also O(containers_elsewhere).
  returned: unless the input is refused or the API server cannot be read
  type: bool
containers:
  description: Every running container. A value that does not apply or was not seen is null.
  returned: with RV(passed)
  type: list
  elements: dict
  contains:
    node: {description: The node's name., type: str}
    namespace: {description: The pod's namespace., type: str}
    pod: {description: The pod's name., type: str}
    container: {description: The container's name., type: str}
    verdict:
      description: What the effective limit means for the container.
      type: str
      choices: [ok, unenforced, too_tight, pinned_with_quota, unknown]
    limit_millicores: {description: The container's limit or else its pod's., type: int}
    effective_millicores: {description: The tightest quota over the cgroup and its ancestors., type: int}
    expected_quota: {description: The right quota and period in microseconds., type: str, sample: 20000 100000}
    found_quota: {description: The tightest quota and its period., type: str, sample: max 100000}
    cgroup: {description: The path of the container's cgroup., type: str}
    quota_cgroup: {description: The path of the cgroup with the tightest quota., type: str}
    pinned: {description: Whether the container has exclusive CPUs., type: bool}
    cpus: {description: The container's cpuset. The API does not show it., type: str}
    throttling:
      description: C(nr_periods), C(nr_throttled) and C(throttled_seconds) of the cgroup whose quota applies.
      type: dict
    usage_millicores: {description: The usage during the sample., type: int}
    over_limit: {description: Whether that usage was above the limit by more than the sample's error., type: bool}
    cause: {description: Why the verdict is not V(ok)., type: str}
    mend: {description: What to do about it., type: str}
    notes: {description: Levels that are wrong while another holds the limit., type: list, elements: str}
findings:
  description: The entries of RV(containers) whose verdict is not V(ok).
  returned: with RV(passed)
  type: list
  elements: dict
summary:
  description: The number of containers for each verdict.
  returned: with RV(passed)
  type: dict
unreachable_nodes:
  description: The C(node) and C(reason) of each kubelet that could not be read. Its containers are V(unknown).
  returned: with RV(passed)
  type: list
  elements: dict
table:
  description: The findings as lines to print.
  returned: with RV(passed)
  type: list
  elements: str
"""

from typing import Any

from ..module_utils._core.task import run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._node.yaml_files import PARSED_OPTION
from ..module_utils._stages.base import Context
from ..module_utils._verify.cfs.audit import audit
from ..module_utils._verify.cfs.rules import VERDICTS

OPTIONS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    "pods": {"type": "list", "elements": "dict"},
    "kubelet_config": {"type": "raw"},
    PARSED_OPTION: {"type": "dict"},
    "kubelet_version": {"type": "str"},
    "root": {"type": "path"},
    "containers_elsewhere": {"type": "int", "default": 0},
    "node_selector": {"type": "raw"},
    "pools": {"type": "list", "elements": "str"},
    "namespaces": {"type": "list", "elements": "str"},
    "sample_seconds": {"type": "float", "default": 0},
    "fail_on": {
        "type": "list",
        "elements": "str",
        "choices": [verdict for verdict in VERDICTS if verdict != "ok"],
        "default": ["unenforced", "too_tight"],
    },
}


def main() -> None:
    run(kube_module(OPTIONS), audit, Context)


if __name__ == "__main__":
    main()
