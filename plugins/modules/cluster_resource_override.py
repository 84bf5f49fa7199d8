#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster_resource_override
short_description: Overcommit a cluster with the ClusterResourceOverride operator
version_added: 1.0.0
author: The cnf.tuning maintainers
description:
  - Installs the operator through OLM, sets the cluster's ratios, and opts namespaces in or out.
  - The webhook fails closed, so no namespace is opted in before a dry-run pod has shown the ratios. That pod is sent to
    the empty namespace C(cnf-tuning-override-probe), which the module creates.
  - Refuses ratios that the LimitRange of an opted-in namespace would turn into rejections, and any opt-in of a V(cnf)
    project.
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
options:
  memory_request_to_limit_percent:
    description: A container's memory request becomes this share of its limit, from 1 to 100.
    type: int
  limit_cpu_to_memory_percent:
    description: A container's CPU limit is derived from its memory limit. At 100, 1Gi gives one CPU.
    type: int
  cpu_request_to_limit_percent:
    description: A container's CPU request becomes this share of its limit, from 1 to 100.
    type: int
  cpu_request_to_request_percent:
    description:
      - A container's CPU request becomes this share of what it asked for, from 1 to 100. It wins over
        O(cpu_request_to_limit_percent), and needs the operator of OpenShift 4.23 or later.
    type: int
  projects:
    description:
      - The projects of M(cnf.tuning.quota_policy). The ratios are checked against the LimitRanges that they will have.
      - Those with C(overcommit) are opted in or out. M(cnf.tuning.quota_policy) does that for a namespace that it has
        yet to create.
    type: list
    elements: dict
    default: []
  opt_in:
    description: Other namespaces to opt in. They must exist. One that is taken off the list stays opted in.
    type: list
    elements: str
    default: []
  opt_out:
    description: Namespaces to opt out, whoever opted them in.
    type: list
    elements: str
    default: []
  adopt:
    description: Allows a change to a ClusterResourceOverride that somebody else created. It is never deleted.
    type: bool
    default: false
  replicas:
    description: How many webhook pods run, each on a node of its own. The default is 2, or 1 if only one node suits.
    type: int
  node_selector:
    description: Where the operator and the webhook run. The default is the workers if the cluster has no masters.
    type: dict
  tolerations:
    description: The tolerations of the operator and the webhook.
    type: list
    elements: dict
  namespace:
    description: The operator's namespace.
    type: str
    default: clusterresourceoverride-operator
  catalog:
    description: The CatalogSource. The default is V(redhat-operators), or one of its own with O(catalog_image).
    type: str
  catalog_namespace:
    description:
      - The CatalogSource's namespace. The default is V(openshift-marketplace), or O(namespace) with O(catalog_image).
    type: str
  catalog_image:
    description: An index image to make a CatalogSource from.
    type: str
  channel:
    description: The Subscription's channel.
    type: str
    default: stable
  starting_csv:
    description: The ClusterServiceVersion to install. Unless O(approval=Automatic), the operator stays at that version.
    type: str
  approval:
    description: How upgrades are approved. The default is V(Manual) with O(starting_csv), and V(Automatic) without.
    type: str
    choices: [Automatic, Manual]
  state:
    description:
      - V(absent) takes back our opt-ins, and then removes the override and the operator, unless somebody else made them
        or a namespace is still opted in.
    type: str
    choices: [present, absent]
    default: present
  timeout:
    description: How many seconds each wait may take. V(0) looks once and does not wait.
    type: int
    default: 900
seealso:
  - module: cnf.tuning.quota_policy
  - plugin: cnf.tuning.resource_override
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Schedule the shop by a quarter of its limits
  cnf.tuning.cluster_resource_override:
    hosted_cluster: {name: demo}
    memory_request_to_limit_percent: 25
    cpu_request_to_limit_percent: 25
    opt_in: [shop]
"""

RETURN = r"""
ratios:
  description: The percent fields, as P(cnf.tuning.resource_override#filter) takes them.
  returned: when O(state=present)
  type: dict
  sample: {memoryRequestToLimitPercent: 25, cpuRequestToLimitPercent: 25}
opted_in:
  description: The namespaces that are opted in afterwards.
  returned: success
  type: list
  elements: str
csv:
  description: The operator's ClusterServiceVersion.
  returned: when O(state=present)
  type: str
changes:
  description: The writes that were made, or would be.
  returned: always
  type: list
  elements: str
ready:
  description: Whether the end state held with nothing left to write.
  returned: success
  type: bool
"""


from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._model.quota.override import OVERRIDE_OPTIONS
from ..module_utils._stages.base import run_stage
from ..module_utils._stages.quota.override import Override
from ..module_utils._stages.quota.override_removal import OverrideRemoval


def main() -> None:
    options = {
        **HOSTED_CLUSTER_OPTION,
        **OVERRIDE_OPTIONS,
        "projects": {"type": "list", "elements": "dict", "default": []},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "timeout": {"type": "int", "default": 900},
    }
    run_stage(kube_module(options), Override, OverrideRemoval)


if __name__ == "__main__":
    main()
