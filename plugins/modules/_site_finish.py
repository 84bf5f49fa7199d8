#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _site_finish
short_description: Private to the collection's playbooks
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Verifies the nodes, audits the CPU limits, writes the report, and gives the cluster's lock back.
  - Do not use it elsewhere; it may change in any release.
extends_documentation_fragment:
  - cnf.tuning.attributes.read_only
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.site.purpose
  - cnf.tuning.site.report
options:
  checked:
    description: The result of the playbook's first task.
    type: dict
    default: {}
  results:
    description: The results of the roles that ran, by stage.
    type: dict
    default: {}
  failure:
    description: What ended the run, as for M(cnf.tuning.site_report).
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Finish a deploy
  cnf.tuning._site_finish:
    report: {dir: cnf-reports, prefix: "", cluster: {name: demo}}
    checked: "{{ preflight_result }}"
"""

RETURN = r"""
closing:
  description: The last lines for the console.
  returned: success
  type: list
  elements: str
failure:
  description: What ended the run, be it a refusal or a role.
  returned: success
  type: dict
evidence_files:
  description: The JSON files with the results of the verification, the audit and the report, by their variables' names.
  returned: unless the run is a teardown
  type: dict
"""

from ..module_utils._core.task import run
from ..module_utils._kube.connection import kube_module
from ..module_utils._site.arguments import PURPOSE_ARGUMENTS, REPORT_ARGUMENT
from ..module_utils._site.playbook import finish
from ..module_utils._stages.base import Context


def main() -> None:
    earlier = {name: {"type": "dict", "default": {}} for name in ("checked", "results", "failure")}
    run(kube_module({**PURPOSE_ARGUMENTS, **REPORT_ARGUMENT, **earlier}), finish, Context)


if __name__ == "__main__":
    main()
