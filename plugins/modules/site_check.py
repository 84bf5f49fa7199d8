#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: site_check
short_description: Check a whole site against its cloud and clusters, without writing
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Validates every variable of a site, reads what exists, and makes a dry run of each stage of a playbook.
    It reports all errors at once, each with the variable, the value, the reason and the remediation.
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
- name: Find every error that would stop a deploy, and the stages that have work to do
  cnf.tuning.site_check:
    hosted_cluster: "{{ cnf_cluster }}"
    openstack: "{{ cnf_openstack }}"
    networks: "{{ cnf_networks }}"
    pools: "{{ cnf_pools }}"
    projects: "{{ cnf_projects }}"
    workloads: "{{ cnf_workloads }}"
  register: checked

- name: Fail if the pools have drifted from the site
  cnf.tuning.site_check:
    purpose: verify
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant}
    pools:
      - {name: demo-cnf, replicas: 2, flavor: m1.xlarge.nfv, profile: {reserved_count: 2}}
  register: compared
  failed_when: compared is failed or compared.drift | length > 0

- name: Show the diff of a teardown of one pool
  cnf.tuning.site_check:
    purpose: teardown
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant, admin_cloud: admin}
    networks: "{{ cnf_networks }}"
    pools: "{{ cnf_pools }}"
    only_pools: [demo-cnf]
    preview: true
  check_mode: true
  diff: true
"""

RETURN = r"""
pending:
  description:
    - The stages that have to run. They can be V(flavors), V(networks), V(pools), V(sriov), V(resource_override),
      V(projects), V(workloads) and V(prune). The others have nothing to write, and their end state holds.
  returned: success
  type: list
  elements: str
  sample: [pools, sriov, workloads]
summary:
  description: The planned writes and their impact, as lines to print.
  returned: success
  type: list
  elements: str
  sample: ["create flavor: m1.xlarge.nfv"]
drift:
  description: One line for each difference between the site and the cloud or the clusters.
  returned: success
  type: list
  elements: str
  sample: [create flavor m1.xlarge.nfv]
differences:
  description: The entries of RV(drift), with the fields that differ.
  returned: success
  type: list
  elements: dict
  version_added: 1.1.0
  contains:
    subject:
      description: The write that a deploy would make, or the error that would stop it.
      returned: always
      type: str
      sample: update NodePool clusters/demo-cnf
    unknown:
      description: Whether this is a part of the site that could not be read, and so was not compared.
      returned: always
      type: bool
      sample: false
    fields:
      description: The fields that differ. The list is empty for an error.
      returned: always
      type: list
      elements: dict
      contains:
        field:
          description: The path of the field. It is empty if the whole object is missing or unwanted.
          returned: always
          type: str
          sample: spec.replicas
        wanted:
          description: What the site asks for.
          returned: always
          type: str
          sample: "3"
        found:
          description: What the server has.
          returned: always
          type: str
          sample: "2"
pools:
  description:
    - The plan of each pool.
    - Each has the keys of RV(cnf.tuning.pool_info#module:pools).
  returned: success
  type: list
  elements: dict
impacts:
  description:
    - What the playbook would do to each pool's nodes.
    - Each has the keys of RV(cnf.tuning.nodepool#module:impacts).
  returned: success
  type: list
  elements: dict
hypervisors:
  description: The hypervisor of each node, as in RV(cnf.tuning.nodepool#module:hypervisors).
  returned: success
  type: dict
  sample: {demo-cnf-x7k2p: 9f2c41d7a0be}
  version_added: 1.1.0
workloads:
  description:
    - The site's workloads as they are now.
    - Each has the keys of RV(cnf.tuning.workload#module:workloads).
  returned: success
  type: list
  elements: dict
cloud:
  description:
    - What a teardown may remove in the cloud.
    - It has the keys of RV(cnf.tuning.nodepool#module:cloud).
  returned: success
  type: dict
leftovers:
  description:
    - What this collection made for the cluster and the site no longer has.
    - Each has the keys of RV(cnf.tuning.site_prune#module:leftovers).
  returned: success
  type: list
  elements: dict
  version_added: 1.1.0
prune:
  description:
    - The leftovers that C(deploy_cnf.yml) removes with O(prune=true), by the step at which it does so. The form of this
      value may change in any release.
  returned: success
  type: dict
  version_added: 1.1.0
  contains:
    first:
      description: The leftovers that are in the way of the site, and go before all stages.
      returned: always
      type: list
      elements: str
      sample: [network n3]
    workloads:
      description: The leftovers that go just before the workloads are applied.
      returned: always
      type: list
      elements: str
      sample: [workload core/amf]
    last:
      description: The leftovers that go after all stages.
      returned: always
      type: list
      elements: str
      sample: [pool edge]
rules:
  description:
    - The results of the design rules, or null without O(rules).
    - It has the keys of RV(cnf.tuning.site_plan#module:rules).
  returned: on success, and on a failure after the rules were judged
  type: dict
  version_added: 1.1.0
left_out:
  description: The tags and the pools that O(tags), O(skip_tags) and O(only_pools) leave out.
  returned: success
  type: list
  elements: str
  sample: [workloads, pool edge]
  version_added: 1.1.0
only:
  description: What O(only_pools) has chosen. It is empty without that option.
  returned: success
  type: dict
  version_added: 1.1.0
  contains:
    pools:
      description: The names of the chosen pools.
      returned: with O(only_pools)
      type: list
      elements: str
      sample: [demo-cnf]
    flavors:
      description: The names of their flavors.
      returned: with O(only_pools)
      type: list
      elements: str
      sample: [m1.xlarge.nfv]
    networks:
      description: The names of their networks.
      returned: with O(only_pools)
      type: list
      elements: str
      sample: [n3]
role_variables:
  description:
    - The variables that the collection's playbooks hand on to the roles. The form of this value may change in any
      release.
  returned: success
  type: dict
  sample: {cfs_audit_pools: [demo-cnf]}
  version_added: 1.1.0
changes:
  description: The writes that the playbook would make, in check mode with O(preview=true). Otherwise the list is empty.
  returned: always
  type: list
  elements: str
  sample: [create NodePool clusters/demo-cnf]
problems:
  description:
    - Every error that was found. All modules of the collection report errors in this form, and write nothing after one.
  returned: when the input is refused
  type: list
  elements: dict
  contains:
    variable:
      description: The variable or option that is wrong, or the object that is in the way.
      returned: always
      type: str
      sample: "cnf_networks[0].vlan"
    value:
      description: Its value, or null if it has none to show.
      returned: always
      type: raw
      sample: 5000
    reason:
      description: What is wrong.
      returned: always
      type: str
      sample: must be 1 to 4094
    mend:
      description: What to do about it. It may be empty.
      returned: always
      type: str
      sample: Leave it out for a flat network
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
