#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _installed
short_description: Private to the collection's action plugin
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Runs one of the collection's modules on the controller, from the folders in which it and Ansible are installed.
  - Do not use it elsewhere; it may change in any release.
"""

EXAMPLES = r"""
# No playbook calls it.
"""

import gc
import importlib.util
import io
import json
import os
import sys
import types

# This makes it what Ansible's module architecture calls a JSONARGS module, for which nothing is packed.
ARGUMENTS = r"""<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"""


def declare_package(name: str, folders: list[str]) -> None:
    """Lets the package's modules be imported, without running its __init__.py."""
    package = sys.modules[name] = types.ModuleType(name)
    package.__path__, package.__file__ = folders, os.path.join(folders[0], "__init__.py")


def main() -> None:
    gc.disable()  # imports make many objects, and no garbage
    # A script imports first from its own folder, and one that is piped in from the playbook's.
    sys.path[:] = [path for path in sys.path if path not in ("", os.path.dirname(sys.argv[0]))]
    arguments = json.loads(ARGUMENTS)
    name, packages = arguments.pop("_module"), arguments.pop("_packages")
    for package, folders in packages.items():
        declare_package(package, folders)
    # openstacksdk's __init__.py imports the client of every service, and we use only its configuration.
    if (sdk := importlib.util.find_spec("openstack")) and sdk.submodule_search_locations:
        declare_package("openstack", list(sdk.submodule_search_locations))
    module = importlib.import_module(f"ansible_collections.cnf.tuning.plugins.modules.{name}")
    gc.enable()
    # AnsibleModule reads its arguments from standard input when it is not packed.
    given = {"ANSIBLE_MODULE_ARGS": {**arguments, "_ansible_module_name": f"cnf.tuning.{name}"}}
    sys.stdin = io.TextIOWrapper(io.BytesIO(json.dumps(given).encode()))
    module.main()


if __name__ == "__main__":
    main()
