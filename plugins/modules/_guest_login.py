#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _guest_login
short_description: Private to the collection's roles
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Gives the options with which a module of kubernetes.core reaches the guest, whatever C(K8S_AUTH_*) holds.
  - The guest's key goes into a new folder that only the user can read, and the caller removes that folder.
  - Do not use it elsewhere; it may change in any release.
extends_documentation_fragment:
  - cnf.tuning.attributes.read_only
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
"""

EXAMPLES = r"""
- name: Log in to the guest
  cnf.tuning._guest_login:
    hosted_cluster: {name: demo}
  register: login
  no_log: true
"""

RETURN = r"""
options:
  description: The connection options. They can hold a token or a proxy's password.
  returned: success
  type: dict
folder:
  description: The folder with the certificates and the key.
  returned: success
  type: str
"""

import tempfile
from typing import Any

from ..module_utils._core.task import Params, run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._stages.base import Context


def work(task: Context, _params: Params) -> dict[str, Any]:
    transport: Any = task.client.transport
    folder = tempfile.mkdtemp(prefix="cnf-tuning-")
    return {"options": transport.stock_options(folder), "folder": folder}


def main() -> None:
    run(kube_module(HOSTED_CLUSTER_OPTION), work, Context)


if __name__ == "__main__":
    main()
