#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _site_start
short_description: Private to the collection's playbooks
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Does what M(cnf.tuning.site_check) does. A run with work to do then takes the cluster's lock, and one without
    verifies the nodes and writes the report.
  - Do not use it elsewhere; it may change in any release.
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
  - cnf.tuning.site.report
options:
  lock_timeout:
    description: The site's C(cnf_lock_timeout).
    type: raw
    default: 0
"""

EXAMPLES = r"""
- name: Start a deploy
  cnf.tuning._site_start:
    hosted_cluster: {name: demo}
    report: {dir: cnf-reports, prefix: "", cluster: {name: demo}}
"""

RETURN = r"""
lock:
  description: The folder that stands for the lock, for the variable E(CNF_TUNING_LOCK) of the later tasks.
  returned: when the run has work to do
  type: str
steps:
  description: The roles to run, in order.
  returned: when the run has work to do
  type: list
  elements: dict
closing:
  description: The last lines for the console.
  returned: when the run has no work to do
  type: list
  elements: str
evidence_files:
  description: The JSON files with the results of the verification, the audit and the report, by their variables' names.
  returned: when the run has no work to do
  type: dict
"""

from ..module_utils._core.task import run
from ..module_utils._kube.connection import kube_module
from ..module_utils._site.arguments import CHECK_ARGUMENTS, REPORT_ARGUMENT
from ..module_utils._site.playbook import start
from ..module_utils._stages.base import Context


def main() -> None:
    options = {**CHECK_ARGUMENTS, **REPORT_ARGUMENT, "lock_timeout": {"type": "raw", "default": 0}}
    run(kube_module(options), start, Context)


if __name__ == "__main__":
    main()
