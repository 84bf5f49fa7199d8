#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: olm_operator
short_description: Install or remove an operator through the Operator Lifecycle Manager
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Makes the namespace, the OperatorGroup and the Subscription, and ends when the ClusterServiceVersion has succeeded.
  - Works on a hosted cluster, which has no masters for an operator to select.
  - An OperatorGroup or a Subscription that somebody else made is used as it is, under any name.
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
  - cnf.tuning.olm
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
  register: installed

- name: Take the upgrade that is waiting
  cnf.tuning.olm_operator:
    hosted_cluster: {name: demo}
    package: sriov-network-operator
    namespace: openshift-sriov-network-operator
    starting_csv: "{{ installed.upgrade }}"
  when: installed.upgrade is not none

- name: Install an operator from an index image on a disconnected cluster
  cnf.tuning.olm_operator:
    package: ptp-operator
    namespace: openshift-ptp
    catalog_image: registry.example.com/olm/operator-index:v4.20

- name: Remove an operator, unless objects of its kinds are left
  cnf.tuning.olm_operator:
    package: ptp-operator
    namespace: openshift-ptp
    state: absent
"""

RETURN = r"""
csv:
  description: The name of the installed ClusterServiceVersion, or null if check mode finds none.
  returned: when O(state=present)
  type: str
  sample: sriov-network-operator.v4.20.0-202603010000
version:
  description: The version of the installed operator, or null if check mode finds none.
  returned: when O(state=present)
  type: str
  sample: 4.20.0-202603010000
upgrade:
  description:
    - The ClusterServiceVersion of an upgrade that awaits approval, or null. Set O(starting_csv) to it to take the
      upgrade.
  returned: when O(state=present)
  type: str
  sample: sriov-network-operator.v4.20.0-202604150000
missing:
  description: What keeps the operator from running.
  returned: when O(state=present), or when a wait has failed
  type: list
  elements: str
  sample: [OLM has not installed sriov-network-operator]
kept_for:
  description: The objects for whose sake the operator was not removed.
  returned: when O(state=absent)
  type: list
  elements: str
  sample: [SriovNetworkNodePolicy openshift-sriov-network-operator/other]
ready:
  description: Whether the cluster is in the wanted state. It can be false only in check mode.
  returned: success
  type: bool
  sample: true
changes:
  description: The writes to the namespace and to OLM's objects. Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [create Namespace openshift-sriov-network-operator]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample:
    - variable: tolerations[0].effect
      value: NoRun
      reason: is not one of the choices
      mend: 'Known: NoExecute, NoSchedule, PreferNoSchedule'
"""

from typing import Any

from ..module_utils._core.arguments import STATE_ARGUMENT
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
    **STATE_ARGUMENT,
    "timeout": {"type": "int", "default": DEFAULT_TIMEOUT},
}


def main() -> None:
    run_stage(kube_module(OPTIONS), OperatorInstall, OperatorRemoval)


if __name__ == "__main__":
    main()
