# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  node_selector:
    description:
      - Through the API, only the nodes with these labels are read. Give a mapping, or a selector such as V(a=b,!c).
    type: raw
  root:
    description:
      - The folder that holds the node's C(proc), C(sys) and C(var), such as a copy that was saved from a node.
      - When the module reads a node's files, the default is V(/).
    type: path
  pods:
    description:
      - When the module reads a node's files, that node's Pod objects with their status, as M(cnf.tuning.node_info) or
        the API returns them.
    type: list
    elements: dict
  kubelet_config:
    description:
      - When the module reads a node's files, the KubeletConfiguration or the answer of C(configz), as a mapping or as
        the path of a YAML or JSON file.
      - By default it is put together from the running kubelet's file, drop-ins and flags.
    type: raw
  _parsed_yaml:
    description: Private. For a node without PyYAML, the action plugin parses the kubelet's files and passes them here.
    type: dict
    version_added: 1.1.0
"""
