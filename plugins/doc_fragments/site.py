# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  networks:
    description:
      - The site's C(cnf_networks), a list. The collection's C(docs/reference/site-file.md) describes the keys.
    type: raw
  pools:
    description:
      - The site's C(cnf_pools), a list. The collection's C(docs/reference/site-file.md) describes the keys.
      - A pool has a C(name), a C(flavor), and C(replicas) or C(autoscaling). It may have C(networks), C(profile),
        C(labels), C(taints), C(image), C(release_image), C(availability_zone), C(upgrade_type), C(auto_repair),
        C(node_drain_timeout), C(adopt), C(allow_degraded_tuned), C(allow_over_quota), C(node_config) and C(rollout).
      - On a standalone cluster it may have C(server_group_policy), and C(nodes) in place of C(flavor) and C(replicas).
    type: raw
"""

    CLOUD = r"""
options:
  openstack:
    description: The logins to the OpenStack cloud, as in the site's C(cnf_openstack).
    type: dict
    suboptions:
      cloud:
        description: The cluster's project, as a name in C(clouds.yaml) or as a mapping of the same shape.
        type: raw
        required: true
      admin_cloud:
        description: An administrator's login, in the same form. Without it nothing is created in the cloud.
        type: raw
requirements:
  - openstacksdk >= 1.0.0, with O(openstack)
"""

    REST = r"""
options:
  sriov:
    description: The site's C(cnf_sriov), a mapping as for O(cnf.tuning.sriov_config#module:settings).
    type: raw
  projects:
    description: The site's C(cnf_projects), a list as for M(cnf.tuning.quota_policy).
    type: raw
  resource_override:
    description: The site's C(cnf_resource_override), with options of M(cnf.tuning.cluster_resource_override).
    type: raw
  workloads:
    description: The site's C(cnf_workloads), a list as for M(cnf.tuning.workload).
    type: raw
  acceptance:
    description: The site's C(cnf_acceptance), a list. It is only checked.
    type: raw
    version_added: 1.1.0
  rules:
    description:
      - The site's C(cnf_rules), a mapping with the C(sets) of design rules to apply and any C(waivers).
        The collection's C(docs/reference/rules.md) lists the rules.
    type: raw
    version_added: 1.1.0
  rendered:
    description:
      - What M(cnf.tuning.workload_render) returns, for the workloads that have C(helm) or C(kustomize).
    type: dict
    version_added: 1.1.0
  site_timeout:
    description: The site's C(cnf_timeout). It is only checked, so that a bad value cannot stop a deploy halfway.
    type: raw
    default: 0
  variables:
    description: The names of the variables that are set. One that is a near miss of a site variable is an error.
    type: list
    elements: str
    default: []
"""

    CHECK = r"""
options:
  allow_disruption:
    description: Whether the deploy may replace or reboot nodes, or stop what runs on them.
    type: bool
    default: false
  preview:
    description: Whether, in check mode, the task reports the stages' writes as its own changes, with their diffs.
    type: bool
    default: false
    version_added: 1.1.0
  tags:
    description:
      - The parts of the site that the playbook will run, of V(flavors), V(networks), V(pools), V(sriov), V(projects),
        V(workloads) and V(verify). The default is all of them.
    type: list
    elements: str
    version_added: 1.1.0
  skip_tags:
    description: The parts that it will leave out.
    type: list
    elements: str
    default: []
    version_added: 1.1.0
  only_pools:
    description: The site's C(cnf_only_pools). The other pools are left out, with what only they use.
    type: list
    elements: str
    version_added: 1.1.0
  prune:
    description: The site's C(cnf_prune), which has a deploy remove what the site no longer has.
    type: bool
    default: false
    version_added: 1.1.0
"""

    PURPOSE = r"""
options:
  purpose:
    description:
      - The playbook of which to make a dry run.
      - With V(verify), whatever would stop a deploy of a valid site is returned in C(drift) and fails nothing.
    type: str
    choices: [deploy, verify, teardown]
    default: deploy
  role_variables:
    description:
      - The roles' own variables that are set beside one of the collection's playbooks, which fill this in.
        Each stage is then checked with what its role will be given. The value's form may change in any release.
    type: dict
    version_added: 1.1.0
"""

    REPORT = r"""
options:
  report:
    description: The report's C(dir), C(prefix) and C(cluster), unless the role's own variables give them.
    type: dict
    default: {}
"""
