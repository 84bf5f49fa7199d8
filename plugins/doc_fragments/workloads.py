# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  workloads:
    description:
      - The workloads. Each has C(name), C(namespace), C(pool), and one of C(src), C(definition), C(testpmd), C(helm)
        and C(kustomize).
      - C(src) is the path of a YAML or JSON file of manifests, or a list of paths. C(definition) is a manifest, a list
        of them, or their YAML text.
      - C(testpmd) generates a DPDK pod. It takes C(network) or C(networks), and optionally C(cpus), C(memory),
        C(hugepages), C(hugepage_size), C(image), C(forward_mode), C(attachments), C(eal_args) and C(args).
      - C(helm) takes C(chart), and optionally C(repository), C(version), C(release), C(values), C(values_files),
        C(plain_http) and C(wait). C(kustomize) is a folder. Both need O(rendered), and were added in 1.1.0.
      - C(ready_when) lists conditions, each with C(kind), a JMESPath C(query) and optionally C(name).
        It was added in 1.1.0.
      - C(pinned) is V(true), V(false), or the names of the containers that must get exclusive CPUs. It is V(true) by
        default in a pool that has a profile.
    type: list
    elements: raw
    required: true
  rendered:
    description:
      - What M(cnf.tuning.workload_render) returns, for the workloads that have C(helm) or C(kustomize).
    type: dict
    version_added: 1.1.0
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
