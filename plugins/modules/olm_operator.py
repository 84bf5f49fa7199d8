#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: olm_operator
short_description: Install or remove an operator through the Operator Lifecycle Manager
description:
  - Makes the namespace, the OperatorGroup and the Subscription, and ends when the ClusterServiceVersion has succeeded.
  - Works on a hosted cluster, which has no masters for an operator to select.
  - An OperatorGroup or a Subscription that somebody else made is used as it is, under any name.
version_added: 1.0.0
author:
  - The cnf.tuning maintainers
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
options:
  package:
    description: The operator's package in the catalog.
    type: str
    required: true
  namespace:
    description: The namespace that the operator runs in. A new OperatorGroup targets this namespace alone.
    type: str
    required: true
  state:
    description:
      - V(absent) removes what this collection installed, unless an object of one of the operator's kinds is left.
      - The CustomResourceDefinitions that came with this collection's Subscription go too. Older ones stay.
    type: str
    choices: [present, absent]
    default: present
  catalog:
    description: The CatalogSource. The default is C(redhat-operators), or C(<package>-catalog) with O(catalog_image).
    type: str
  catalog_namespace:
    description: The namespace of O(catalog). The default is C(openshift-marketplace), or O(namespace) with
      O(catalog_image).
    type: str
  catalog_image:
    description: An index image, for which a CatalogSource is made.
    type: str
  channel:
    description: The package's channel.
    type: str
    default: stable
  starting_csv:
    description:
      - The whole name of the ClusterServiceVersion to install. With manual approval the operator stays on it.
      - To upgrade, set it to the name in RV(upgrade).
    type: str
  approval:
    description:
      - The default is V(Manual) with O(starting_csv), and otherwise V(Automatic).
      - With V(Manual) the module approves the first install, and an upgrade only to O(starting_csv).
    type: str
    choices: [Automatic, Manual]
  node_selector:
    description: Replaces the node selector of the operator's pods. On a cluster with no masters the default selects
      the workers.
    type: dict
  tolerations:
    description: Tolerations for the operator's pods, as in a pod's spec.
    type: list
    elements: dict
  timeout:
    description: How many seconds to wait for the operator. V(0) looks once and does not wait.
    type: int
    default: 900
seealso:
  - module: cnf.tuning.sriov_config
"""

EXAMPLES = r"""
- name: Install the SR-IOV operator on a hosted cluster, and upgrade it only by hand
  cnf.tuning.olm_operator:
    hosted_cluster: {name: demo}
    package: sriov-network-operator
    namespace: openshift-sriov-network-operator
    approval: Manual

- name: Remove it
  cnf.tuning.olm_operator:
    hosted_cluster: {name: demo}
    package: sriov-network-operator
    namespace: openshift-sriov-network-operator
    state: absent
"""

RETURN = r"""
ready:
  description: Whether the cluster is in the wanted state. It can be false only in check mode.
  returned: success
  type: bool
changes:
  description: The writes that were made, or would be.
  returned: always
  type: list
  elements: str
missing:
  description: What keeps the operator from running.
  returned: when O(state=present), or a wait failed
  type: list
  elements: str
csv:
  description: The name of the installed ClusterServiceVersion, or null.
  returned: when O(state=present)
  type: str
version:
  description: Its version, or null.
  returned: when O(state=present)
  type: str
upgrade:
  description: The ClusterServiceVersion of an upgrade that awaits approval, or null.
  returned: when O(state=present)
  type: str
kept_for:
  description: The objects for whose sake the operator was not removed.
  returned: when O(state=absent)
  type: list
  elements: str
"""

from typing import Any

from ..module_utils._core.grace import DEFAULT_TIMEOUT
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._model.operators import OLM_OPTIONS
from ..module_utils._stages.base import run_stage
from ..module_utils._stages.operator import OperatorInstall, OperatorRemoval

OPTIONS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    **OLM_OPTIONS,
    "package": {"type": "str", "required": True},
    "namespace": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "timeout": {"type": "int", "default": DEFAULT_TIMEOUT},
}


def main() -> None:
    run_stage(kube_module(OPTIONS), OperatorInstall, OperatorRemoval)


if __name__ == "__main__":
    main()
