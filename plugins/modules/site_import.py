#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: site_import
short_description: Describe a cluster and its cloud as a site file
description:
  - Reads a cluster's pools, profiles, node config, SR-IOV settings and quota tiers, and its cloud's flavors and
    networks, whether they were made by hand or by this collection. It writes nothing to the cluster or the cloud.
  - The site has no default values and no secret. It is tried in a dry run of a deploy, and a hand-made pool that
    could not be adopted without a disruption is left out and listed.
version_added: 1.1.0
author:
  - The cnf.tuning maintainers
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
- name: Save a cluster as a site file
  cnf.tuning.site_import:
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant, admin_cloud: admin}
    dest: site.yml
"""

RETURN = r"""
site:
  description: The site's variables, such as C(cnf_pools).
  returned: success
  type: dict
left_out:
  description: What was found and is not in the site, each as its C(subject) and the C(reason).
  returned: success
  type: list
  elements: dict
pending:
  description: What a deploy of the site would refuse or change, other than by adopting. It is usually empty.
  returned: success
  type: list
  elements: str
summary:
  description: Lines for a person to read.
  returned: success
  type: list
  elements: str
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
