#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: site_plan
short_description: Validate and describe a site offline
description:
  - Validates a site, draws each pool's CPU map, works out what is left for pods, and predicts whether the workloads
    will be scheduled and pinned. It needs neither a cluster nor a cloud.
  - With O(rules) it judges the site by design rules, and fails if a required one is broken and not waived.
  - It can write the pools' manifests to a folder for GitOps, byte for byte the same on each run.
version_added: 1.0.0
author:
  - The cnf.tuning maintainers
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.site
  - cnf.tuning.site.rest
options:
  cluster_name:
    description: The HostedCluster's name. Required with O(dest).
    type: str
  cluster_namespace:
    description: The HostedCluster's namespace.
    type: str
    default: clusters
  platform:
    description: The kind of cluster, which decides the manifests and the labels that select a pool's nodes.
    type: str
    choices: [hosted, standalone]
    default: hosted
    version_added: 1.1.0
  worker_machine_set:
    description:
      - For a standalone cluster, a file with the output of C(oc get machinesets -n openshift-machine-api -o yaml).
      - The MachineSets that are written to O(dest) take the workers' image, network and login from it.
    type: path
    version_added: 1.1.0
  release:
    description: The cluster's OpenShift version, such as V(4.20), which some kernel arguments depend on.
    type: str
  dest:
    description: A folder. Each pool's NodePool and ConfigMap are written to a folder in it named after the cluster.
    type: path
requirements:
  - PyYAML
"""

EXAMPLES = r"""
- name: Plan a pool
  cnf.tuning.site_plan:
    pools:
      - name: demo-cnf
        replicas: 2
        flavor: {name: m1.xlarge.nfv, vcpus: 8, ram: 16384, disk: 100, threads_per_core: 2}
        profile: {reserved_count: 2}
  register: planned
"""

RETURN = r"""
changes:
  description: The writes that were made, or in check mode would be.
  returned: always
  type: list
  elements: str
  sample: [create manifests/demo/nodepool-demo-cnf.yaml]
pools:
  description: The plan of each pool, as in RV(cnf.tuning.nodepool#module:pools), and its C(left_for_pods).
  returned: success
  type: list
  elements: dict
files:
  description: The paths of the manifests.
  returned: success
  type: list
  elements: str
rules:
  description:
    - The C(sets), C(results), C(unused_waivers) and C(not_judged) of the design rules, or null without O(rules).
      The collection's C(docs/rules.md) describes them.
  returned: success, or when the rules were judged
  type: dict
  version_added: 1.1.0
summary:
  description: Lines for a person to read.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._core.secrets import SecretiveModule
from ..module_utils._core.task import run
from ..module_utils._model.names import PLATFORM_OPTION
from ..module_utils._site.arguments import SITE_ARGUMENTS
from ..module_utils._site.offline import plan_site
from ..module_utils._stages.base import Context


def main() -> None:
    options = {
        **SITE_ARGUMENTS,
        "cluster_name": {"type": "str"},
        "cluster_namespace": {"type": "str", "default": "clusters"},
        "platform": PLATFORM_OPTION,
        "worker_machine_set": {"type": "path"},
        "release": {"type": "str"},
        "dest": {"type": "path"},
    }
    run(SecretiveModule(argument_spec=options, supports_check_mode=True), plan_site, Context)


if __name__ == "__main__":
    main()
