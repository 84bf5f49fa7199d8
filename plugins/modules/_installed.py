#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _installed
short_description: Private to the collection's action plugin
version_added: 1.1.0
author: The cnf.tuning maintainers
description:
  - Runs one of the collection's modules on the controller, from the folder in which the collection is installed.
  - Do not use it elsewhere; it may change in any release.
"""

EXAMPLES = r"""
# No playbook calls it.
"""

import gc
import importlib
import os
import sys
from typing import TYPE_CHECKING

# Ansible packs what a module's text imports, and these are what our modules need of other people's.
# ruff: noqa: F401
import ansible.module_utils.basic
import ansible.module_utils.common.validation
import ansible_collections.kubernetes.core.plugins.module_utils.args_common
import ansible_collections.openstack.cloud.plugins.module_utils.openstack


def main() -> None:
    folder, name = os.path.split(os.environ["CNF_TUNING_MODULE"])
    sys.modules["ansible_collections.cnf.tuning.plugins"].__path__.append(os.path.dirname(folder))
    sys.modules["ansible_collections.cnf.tuning.plugins.modules"].__path__.append(folder)
    gc.disable()  # imports make many objects, and no garbage
    module = importlib.import_module(f"ansible_collections.cnf.tuning.plugins.modules.{name}")
    gc.enable()
    module.main()


if __name__ == "__main__":
    main()
