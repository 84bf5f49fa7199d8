# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  workloads:
    description:
      - The workloads. Each has C(name), C(namespace), C(pool), and one of C(src), C(definition) and C(testpmd).
      - C(src) is the path of a YAML or JSON file of manifests, or a list of paths. C(definition) is a manifest, a list
        of them, or their YAML text.
      - C(testpmd) generates a DPDK pod. It takes C(network) or C(networks), and optionally C(cpus), C(memory),
        C(hugepages), C(hugepage_size), C(image), C(forward_mode), C(attachments), C(eal_args) and C(args).
      - C(pinned) is V(true), V(false), or the names of the containers that must get exclusive CPUs. It is V(true) by
        default in a pool that has a profile.
    type: list
    elements: raw
    required: true
  pools:
    description: The pools' plans, as M(cnf.tuning.pool_info) returns them.
    type: list
    elements: dict
    default: []
  projects:
    description:
      - The projects of M(cnf.tuning.quota_policy). Their defaults and quotas are used offline, and in check mode while
        the cluster does not have them yet.
    type: list
    elements: dict
    default: []
"""
