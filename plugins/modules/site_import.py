#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: site_import
short_description: Describe a cluster and its cloud as a site file
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Reads a cluster's pools, profiles, node config, SR-IOV settings and quota tiers, and its cloud's flavors and
    networks, whether they were made by hand or by this collection. It writes nothing to the cluster or the cloud.
  - The site has no default values and no secret. It is tried in a dry run of a deploy, and a hand-made pool that
    could not be adopted without a disruption is left out and listed.
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
  - cnf.tuning.site.cloud
options:
  dest:
    description: The file in which to save the site. Without it, the site is only returned.
    type: path
  overwrite:
    description: Whether to replace a file that exists and differs.
    type: bool
    default: false
notes:
  - O(hosted_cluster) is required.
  - Only O(openstack.admin_cloud) can see a network's physical network and VLAN, and a flavor's aggregate.
"""

EXAMPLES = r"""
- name: Save a hosted cluster and its cloud as a site file
  cnf.tuning.site_import:
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant, admin_cloud: admin}
    dest: site.yml

- name: Read a standalone cluster into a variable, and write no file
  cnf.tuning.site_import:
    hosted_cluster: {name: edge, platform: standalone}
  register: imported

- name: Show how the cluster differs from the file of an earlier import
  cnf.tuning.site_import:
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant, admin_cloud: admin}
    dest: site.yml
    overwrite: true
  check_mode: true
  diff: true
"""

RETURN = r"""
site:
  description:
    - The variables of the site, without default values and secrets. The collection's C(docs/reference/site-file.md)
      describes their keys.
  returned: success
  type: dict
  contains:
    cnf_cluster:
      description: The cluster.
      returned: always
      type: dict
      sample: {name: demo}
    cnf_openstack:
      description: The names of the logins to the cloud.
      returned: when O(openstack) names a cloud
      type: dict
      sample: {cloud: tenant}
    cnf_networks:
      description: The networks.
      returned: when a pool has a network
      type: list
      elements: dict
      sample: [{name: n3, physical_network: sriov0, vlan: 103, cidr: 198.51.100.0/24}]
    cnf_pools:
      description: The pools, with their flavors, profiles and node configuration.
      returned: when a pool was imported
      type: list
      elements: dict
      sample: [{name: edge, replicas: 2, flavor: m1.xlarge.nfv, adopt: true}]
    cnf_sriov:
      description: The settings of the SR-IOV operator.
      returned: when the SR-IOV operator has settings of its own
      type: dict
      sample: {approval: Manual}
    cnf_projects:
      description: The projects.
      returned: when a namespace has a quota tier
      type: list
      elements: dict
      sample: [{namespace: sandbox, tier: free}]
    cnf_resource_override:
      description: The ratios for overcommit.
      returned: when the cluster has a ClusterResourceOverride
      type: dict
      sample: {cpu_request_to_limit_percent: 25}
left_out:
  description: What was found and is not in the site. The same list is in comments at the top of O(dest).
  returned: success
  type: list
  elements: dict
  contains:
    subject:
      description: What was left out.
      returned: always
      type: str
      sample: The pool storage
    reason:
      description: Why the site does not have it.
      returned: always
      type: str
      sample: it is being deleted
pending:
  description: What a deploy of the site would refuse or change, other than by adopting. The list is usually empty.
  returned: success
  type: list
  elements: str
  sample: []
summary:
  description: What was imported and what was left out, as lines to print.
  returned: success
  type: list
  elements: str
  sample: ["site.yml: 1 pool, 1 network, 0 projects"]
changes:
  description: The write to O(dest). Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [create site.yml]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample: [{variable: hosted_cluster, value: null, reason: is required, mend: ""}]
"""

from typing import Any

from ..module_utils._core.task import run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._site.arguments import OPENSTACK_ARGUMENT
from ..module_utils._site.importing.run import import_site
from ..module_utils._stages.base import Context

OPTIONS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    **OPENSTACK_ARGUMENT,
    "dest": {"type": "path"},
    "overwrite": {"type": "bool", "default": False},
}


def main() -> None:
    run(kube_module(OPTIONS), import_site, Context)


if __name__ == "__main__":
    main()
