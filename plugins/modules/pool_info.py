#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: pool_info
short_description: Work out what the nodes of a site's pools should look like
description:
  - Completes the site's pools with what only the cloud and the cluster know, such as the size of a flavor that is
    given by name, and the name of an adopted profile.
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
notes:
  - Without O(hosted_cluster) no cluster is read, and without O(openstack) no cloud.
"""

EXAMPLES = r"""
- name: Read the pools' plans
  cnf.tuning.pool_info:
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant}
    pools:
      - {name: demo-cnf, replicas: 2, flavor: m1.xlarge.nfv, profile: {reserved_count: 2}}
  register: planned
"""

RETURN = r"""
pools:
  description: The plan of each pool, as in RV(cnf.tuning.nodepool#module:pools).
  returned: success
  type: list
  elements: dict
"""


from ..module_utils._core.task import run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._site.arguments import OPENSTACK_ARGUMENT, POOLS_ARGUMENTS
from ..module_utils._stages.base import Context
from ..module_utils._stages.pools.stage import describe_pools


def main() -> None:
    run(kube_module({**HOSTED_CLUSTER_OPTION, **OPENSTACK_ARGUMENT, **POOLS_ARGUMENTS}), describe_pools, Context)


if __name__ == "__main__":
    main()
