#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: site_report
short_description: Write a run's results as JSON, JUnit XML and one HTML page
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Gathers the results of other tasks, and reads quota use and the pods' use of pages and VFs from the cluster.
  - Any result may be missing, skipped or failed. What was not looked at is never shown as passed.
  - The report is written even if the cluster cannot be reached. It is a record and not managed state, so the task never
    reports a change, and does not fail because of what the report says.
extends_documentation_fragment:
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
attributes:
  check_mode:
    description: Can run in check mode, and then writes no file.
    support: full
  diff_mode:
    description: Shows what changed in diff mode.
    details: The module reports no change.
    support: N/A
  idempotent:
    description: A second run with the same options changes nothing.
    details: Each run replaces the three files. One that does not pass keeps the last passing ones beside them.
    support: partial
options:
  dir:
    description: The folder for the files. It is made if it is missing.
    type: path
    required: true
  prefix:
    description: Comes before the cluster's namespace and name in the files' names, for a fleet in which those recur.
    type: str
  playbook:
    description: The kind of run, which ends the files' names.
    type: str
    choices: [deploy, verify, accept]
    default: verify
  hosted_cluster:
    description:
      - The HostedCluster's C(name) and C(namespace), and optionally the management cluster's C(kubeconfig) and
        C(context). A faulty value is reported, and not refused.
    type: raw
  plans:
    description: The pools' plans, as M(cnf.tuning.pool_info) returns them.
    type: list
    elements: dict
    default: []
  nodes:
    description: The result of M(cnf.tuning.node_verify).
    type: raw
  cfs:
    description: The result of M(cnf.tuning.cfs_quota_check).
    type: raw
  workloads:
    description: The result of M(cnf.tuning.workload), or its list of workloads.
    type: raw
  drift:
    description:
      - A list with a line for each difference from the site, or RV(cnf.tuning.site_check#module:differences).
        Anything but a list means not looked at.
    type: raw
  projects:
    description: The projects of M(cnf.tuning.quota_policy), whose quota use is read.
    type: raw
  failure:
    description:
      - The C(task) and C(message) of what ended the run, if anything did. With C(printed), the summary does not repeat
        the message.
    type: raw
  rules:
    description: The results of the design rules, as in RV(cnf.tuning.site_plan#module:rules).
    type: raw
    version_added: 1.1.0
  acceptance:
    description: RV(cnf.tuning.acceptance#module:tests). With O(playbook=accept) the report shows only these.
    type: raw
    version_added: 1.1.0
  leftovers:
    description:
      - What earlier runs made for this cluster and the site no longer has. Each entry has C(kind), C(name),
        C(in_service), C(removed), and as C(kept) the reason why it was not removed, if there is one.
      - They are named, and fail nothing. Anything but a list means not looked at.
    type: raw
    version_added: 1.1.0
  hypervisors:
    description: A mapping from each node's name to its hypervisor's id. Nodes of a pool that share one are a warning.
    type: raw
    version_added: 1.1.0
  left_out:
    description:
      - The parts of the site that this run was told to leave out. They are shown as neither passed nor unknown.
      - V(verify) stands for the sections on nodes and CFS quotas, V(workloads) and V(projects) for their sections, and
        V(pool NAME) for a pool. Any other text is only listed.
    type: list
    elements: str
    default: []
    version_added: 1.1.0
"""

EXAMPLES = r"""
- name: Report on a verification and an audit
  cnf.tuning.site_report:
    dir: cnf-reports
    hosted_cluster: {name: demo}
    plans: "{{ planned.pools }}"
    nodes: "{{ verified }}"
    cfs: "{{ audit }}"
    projects: "{{ cnf_projects }}"
  register: report
  failed_when: report is failed or report.status != 'ok'

- name: Report on acceptance tests, under a prefix for the region
  cnf.tuning.site_report:
    dir: cnf-reports
    prefix: north
    playbook: accept
    hosted_cluster: {name: demo}
    acceptance: "{{ measured.tests }}"

- name: Record a failed deploy from a rescue section, without waiting long for the cluster
  cnf.tuning.site_report:
    dir: cnf-reports
    playbook: deploy
    hosted_cluster: {name: demo}
    failure:
      task: "{{ ansible_failed_task.name }}"
      message: "{{ ansible_failed_result.msg }}"
    retry_timeout: 5
"""

RETURN = r"""
status:
  description:
    - The verdict of the report. V(unknown) means that nothing failed, but that something could not be judged. The task
      itself succeeds with any of them.
  returned: success
  type: str
  choices: [ok, failed, unknown]
  sample: ok
unproven:
  description: One line for each thing that should have been checked and could not be. A warning names them too.
  returned: success
  type: list
  elements: str
  sample: []
  version_added: 1.1.0
paths:
  description: The absolute paths of the three files. In check mode they are not written.
  returned: success
  type: dict
  contains:
    json:
      description: The JSON document. The collection's C(docs/reference/report.md) describes it.
      returned: always
      type: str
      sample: /var/tmp/cnf-reports/clusters_demo_verify.json
    junit:
      description: The JUnit XML file, for a CI system.
      returned: always
      type: str
      sample: /var/tmp/cnf-reports/clusters_demo_verify.xml
    html:
      description: The HTML page, which needs no other file.
      returned: always
      type: str
      sample: /var/tmp/cnf-reports/clusters_demo_verify.html
summary:
  description: The verdict, the pools, the workloads, the findings and the page's path, as lines to print.
  returned: success
  type: list
  elements: str
  sample: [Verification of clusters/demo passed]
changes:
  description: The list is empty, since a report is a record and not managed state.
  returned: always
  type: list
  elements: str
  sample: []
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample:
    - variable: retry_timeout
      value: -1
      reason: is negative
      mend: Give seconds, or 0 to look once without waiting
"""

from typing import Any

from ..module_utils._core.task import run
from ..module_utils._kube.connection import kube_module
from ..module_utils._report.run import make_report

_RAW = (
    "hosted_cluster",
    "nodes",
    "cfs",
    "workloads",
    "drift",
    "projects",
    "failure",
    "rules",
    "leftovers",
    "hypervisors",
)

OPTIONS: dict[str, dict[str, Any]] = {
    "dir": {"type": "path", "required": True},
    "prefix": {"type": "str"},
    "playbook": {"type": "str", "choices": ["deploy", "verify", "accept"], "default": "verify"},
    "acceptance": {"type": "raw"},
    "plans": {"type": "list", "elements": "dict", "default": []},
    "left_out": {"type": "list", "elements": "str", "default": []},
    **{name: {"type": "raw"} for name in _RAW},
}


def main() -> None:
    run(kube_module(OPTIONS), make_report)


if __name__ == "__main__":
    main()
