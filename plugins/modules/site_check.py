#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: site_check
short_description: Check a whole site against its cloud and clusters, without writing
description:
  - Validates every variable of a site, reads what exists, and rehearses each stage of a playbook.
    It reports all faults at once, each with the variable, the value, the reason and the mend.
version_added: 1.0.0
author:
  - The cnf.tuning maintainers
extends_documentation_fragment:
  - cnf.tuning.attributes.read_only
  - cnf.tuning.kubernetes
  - cnf.tuning.kubernetes.hosted_cluster
  - cnf.tuning.site
  - cnf.tuning.site.cloud
  - cnf.tuning.site.rest
options:
  purpose:
    description:
      - What is rehearsed.
      - With V(verify), whatever would stop a deploy of a valid site is returned in RV(drift) and fails nothing.
    type: str
    choices: [deploy, verify, teardown]
    default: deploy
  allow_disruption:
    description: Whether the deploy may replace or reboot nodes, or stop what runs on them.
    type: bool
    default: false
notes:
  - O(hosted_cluster) is required.
"""

EXAMPLES = r"""
- name: Check a site
  cnf.tuning.site_check:
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant}
    pools:
      - {name: demo-cnf, replicas: 2, flavor: m1.xlarge.nfv, profile: {reserved_count: 2}}
  register: checked
"""

RETURN = r"""
pools:
  description:
    - The plan of each pool, for M(cnf.tuning.node_verify) and M(cnf.tuning.workload).
    - It has C(name), C(replicas), C(autoscaling), C(flavor), C(topology), C(profile), C(kubelet), C(kernel_args),
      C(labels), C(taints), C(runtime_class), C(resources) and C(networks).
  returned: success
  type: list
  elements: dict
impacts:
  description: What the run does to each pool's nodes.
  returned: success
  type: list
  elements: dict
  contains:
    pool:
      description: The pool's name.
      type: str
    effect:
      description: One of V(none), V(create), V(live), V(replace), V(reboot) and V(evict).
      type: str
    nodes:
      description: How many nodes are created, replaced, rebooted or cleared of pods.
      type: int
    causes:
      description: The fields that disrupt the nodes.
      type: list
      elements: str
    live:
      description: The fields that apply without disruption.
      type: list
      elements: str
    ineffective:
      description: The fields that will not reach the present nodes of an InPlace pool.
      type: list
      elements: str
    summary:
      description: All of this as one line.
      type: str
      sample: "demo-cnf: replaces 2 nodes because of flavor"
pending:
  description:
    - The stages that have to run, of V(flavors), V(networks), V(pools), V(sriov), V(resource_override), V(projects)
      and V(workloads). The others have nothing to write, and their end state holds.
  returned: success
  type: list
  elements: str
cloud:
  description:
    - What a teardown may remove in the cloud.
    - The C(flavors) and C(networks) that the remaining pools name must be kept. C(purge) is true if no managed pool
      remains, so that what an earlier site named can go too.
  returned: success
  type: dict
drift:
  description: Each difference between the site and the cloud or the clusters.
  returned: success
  type: list
  elements: str
workloads:
  description: The site's workloads as they are now, as M(cnf.tuning.workload) returns them.
  returned: success
  type: list
  elements: dict
summary:
  description: Lines for a person to read.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._common.task import run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._site.arguments import OPENSTACK_ARGUMENT, SITE_ARGUMENTS
from ..module_utils._site.preflight import rehearse


def main() -> None:
    options = {
        **HOSTED_CLUSTER_OPTION,
        **OPENSTACK_ARGUMENT,
        **SITE_ARGUMENTS,
        "purpose": {"type": "str", "choices": ["deploy", "verify", "teardown"], "default": "deploy"},
        "allow_disruption": {"type": "bool", "default": False},
    }
    run(kube_module(options), rehearse)


if __name__ == "__main__":
    main()
