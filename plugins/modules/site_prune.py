#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: site_prune
short_description: Remove what this collection made for a cluster and its site no longer has
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Finds the workloads, quota tiers, attachments, SR-IOV policies, pools, networks and flavors that carry the cluster's
    ownership records and are not in the site, and removes them in that order.
  - A list that is left out prunes nothing of its kinds, while an empty one prunes them all.
  - It keeps what others use, releases what was adopted, and deletes no tenant's namespace.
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
- name: List what the site no longer has, and remove nothing
  cnf.tuning.site_prune:
    hosted_cluster: "{{ cnf_cluster }}"
    openstack: "{{ cnf_openstack }}"
    networks: "{{ cnf_networks }}"
    pools: "{{ cnf_pools }}"
    projects: "{{ cnf_projects }}"
    workloads: "{{ cnf_workloads }}"
  check_mode: true
  register: found

- name: Remove one pool that has left the site, although it has nodes
  cnf.tuning.site_prune:
    hosted_cluster: {name: demo}
    networks: "{{ cnf_networks }}"
    pools: "{{ cnf_pools }}"
    only: [pool edge]
    allow_disruption: true

- name: Remove every workload that the collection has applied, and nothing else
  cnf.tuning.site_prune:
    hosted_cluster: {name: demo}
    workloads: []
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
      description: The kind of the leftover.
      returned: always
      type: str
      choices: [workload, tier, attachment, policy, operator, pool, network, flavor]
      sample: pool
    name:
      description:
        - Its name, with the namespace before that of a workload or an attachment. It is empty if the kind could not be
          listed.
      returned: always
      type: str
      sample: edge
    in_service:
      description: Whether it has nodes, pods or data. Its removal then needs O(allow_disruption).
      returned: always
      type: bool
      sample: true
    removed:
      description: Whether this run removes it.
      returned: always
      type: bool
      sample: true
    kept:
      description: Why pruning leaves it in place, or null.
      returned: always
      type: str
      sample: it was adopted, so it is released
impacts:
  description:
    - What happens to the nodes of each pool that goes.
    - Each has the keys of RV(cnf.tuning.nodepool#module:impacts).
  returned: success
  type: list
  elements: dict
ready:
  description: Whether nothing is left to remove. It is false if check mode found work.
  returned: success
  type: bool
  sample: true
changes:
  description: The removals in the cluster and in the cloud. Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [delete NodePool clusters/edge]
missing:
  description: What was still there when the wait ended.
  returned: when a wait has failed
  type: list
  elements: str
  sample: [edge is being deleted]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample: [{variable: "pools[0].name", value: null, reason: is required, mend: ""}]
"""

from typing import Any

from ..module_utils._core.arguments import DISRUPTION_ARGUMENT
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
    **DISRUPTION_ARGUMENT,
    "timeout": {"type": "int"},
}


def main() -> None:
    run(kube_module(OPTIONS), lambda ctx, params: converge(Prune(ctx, Prune.parse(ctx, params))), Context)


if __name__ == "__main__":
    main()
