#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: site_check
short_description: Check a whole site against its cloud and clusters, without writing
description:
  - Validates every variable of a site, reads what exists, and makes a dry run of each stage of a playbook.
    It reports all errors at once, each with the variable, the value, the reason and the remediation.
version_added: 1.0.0
author:
  - The cnf.tuning maintainers
extends_documentation_fragment:
  - cnf.tuning.attributes.read_only
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
  - cnf.tuning.site
  - cnf.tuning.site.cloud
  - cnf.tuning.site.rest
  - cnf.tuning.site.check
  - cnf.tuning.site.purpose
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
  description: The plan of each pool, as in RV(cnf.tuning.nodepool#module:pools).
  returned: success
  type: list
  elements: dict
impacts:
  description: What a deploy does to each pool's nodes, as in RV(cnf.tuning.nodepool#module:impacts).
  returned: success
  type: list
  elements: dict
hypervisors:
  description: Each node's hypervisor, as in RV(cnf.tuning.nodepool#module:hypervisors).
  returned: success
  type: dict
  version_added: 1.1.0
pending:
  description:
    - The stages that have to run, of V(flavors), V(networks), V(pools), V(sriov), V(resource_override), V(projects)
      and V(workloads). The others have nothing to write, and their end state holds.
  returned: success
  type: list
  elements: str
cloud:
  description: What a teardown may remove in the cloud, as in RV(cnf.tuning.nodepool#module:cloud).
  returned: success
  type: dict
drift:
  description: Each difference between the site and the cloud or the clusters.
  returned: success
  type: list
  elements: str
differences:
  description:
    - The same, each as its C(subject) and its C(fields). Each of those has C(field), C(wanted) and C(found).
    - C(unknown) is true for a part of the site that could not be read, and so was not compared.
  returned: success
  type: list
  elements: dict
  version_added: 1.1.0
leftovers:
  description:
    - What is ours and no longer in the site, as in RV(cnf.tuning.site_prune#module:leftovers).
  returned: success
  type: list
  elements: dict
  version_added: 1.1.0
prune:
  description:
    - The leftovers that C(deploy_cnf.yml) hands to the role C(prune), by step.
      If there are any, RV(pending) has V(prune).
      The value's form may change in any release.
  returned: success
  type: dict
  version_added: 1.1.0
rules:
  description: The results of the design rules, as in RV(cnf.tuning.site_plan#module:rules).
  returned: success, or when the rules were judged
  type: dict
  version_added: 1.1.0
left_out:
  description: The tags, and each C(pool NAME), that O(tags), O(skip_tags) and O(only_pools) leave out.
  returned: success
  type: list
  elements: str
  version_added: 1.1.0
only:
  description: The names of the C(pools) that O(only_pools) chose, and of their C(flavors) and C(networks).
  returned: success
  type: dict
  version_added: 1.1.0
role_variables:
  description: The variables that the collection's playbooks hand on to the roles.
  returned: success
  type: dict
  version_added: 1.1.0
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

from ..module_utils._core.task import run
from ..module_utils._kube.connection import kube_module
from ..module_utils._site.arguments import CHECK_ARGUMENTS
from ..module_utils._site.preflight import check_site_live
from ..module_utils._stages.base import Context


def main() -> None:
    run(kube_module(CHECK_ARGUMENTS), check_site_live, Context)


if __name__ == "__main__":
    main()
