#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: site_prune
short_description: Remove what this collection made for a cluster and its site no longer has
description:
  - Finds the workloads, quota tiers, attachments, SR-IOV policies, pools, networks and flavors that carry the cluster's
    ownership records and are not in the site, and removes them in that order.
  - A list that is left out prunes nothing of its kinds, while an empty one prunes them all.
  - It keeps what others use, releases what was adopted, and deletes no tenant's namespace.
version_added: 1.1.0
author:
  - The cnf.tuning maintainers
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
  - cnf.tuning.site
  - cnf.tuning.site.cloud
  - cnf.tuning.site.rest
options:
  only:
    description: Limits the task to these leftovers, each given as its kind and name, such as V(pool edge).
    type: list
    elements: str
  allow_disruption:
    description: Whether what is in service may be removed.
    type: bool
    default: false
  timeout:
    description:
      - How many seconds each wait may take. The default is that of the module which makes the same kind of object.
    type: int
notes:
  - O(hosted_cluster) is required.
  - Give it the whole site. What another site file has put on the same cluster counts as a leftover.
"""

EXAMPLES = r"""
- name: Remove every pool of ours but one, and the flavors that only those used
  cnf.tuning.site_prune:
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant, admin_cloud: admin}
    pools:
      - {name: demo-cnf, replicas: 2, flavor: m1.xlarge.nfv}
    allow_disruption: true
"""

RETURN = r"""
leftovers:
  description: What this collection owns for the cluster and the site no longer has.
  returned: success
  type: list
  elements: dict
  contains:
    kind:
      description: V(workload), V(tier), V(attachment), V(policy), V(operator), V(pool), V(network) or V(flavor).
      type: str
    name:
      description: With the namespace before a workload's or an attachment's. Empty if the kind could not be listed.
      type: str
    in_service:
      description: Whether it has nodes, pods or data.
      type: bool
    removed:
      description: Whether this run removes it.
      type: bool
    kept:
      description: Why pruning leaves it in place, or null.
      type: str
impacts:
  description: What happens to each pool's nodes, as in RV(cnf.tuning.nodepool#module:impacts).
  returned: success
  type: list
  elements: dict
changes:
  description: The writes that were made, or in check mode would be.
  returned: always
  type: list
  elements: str
"""

from typing import Any

from ..module_utils._core.task import run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._site.arguments import OPENSTACK_ARGUMENT, SITE_ARGUMENTS
from ..module_utils._site.prune.stage import Prune
from ..module_utils._stages.base import Context, converge

OPTIONS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    **OPENSTACK_ARGUMENT,
    **SITE_ARGUMENTS,
    "only": {"type": "list", "elements": "str"},
    "allow_disruption": {"type": "bool", "default": False},
    "timeout": {"type": "int"},
}


def main() -> None:
    run(kube_module(OPTIONS), lambda ctx, params: converge(Prune(ctx, Prune.parse(ctx, params))), Context)


if __name__ == "__main__":
    main()
