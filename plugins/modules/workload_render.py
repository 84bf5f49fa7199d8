#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: workload_render
short_description: Render the workloads' Helm charts and kustomizations
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Renders each workload that has C(helm) with M(kubernetes.core.helm_template), for the cluster's Kubernetes version
    and APIs, and each that has C(kustomize) with the lookup P(kubernetes.core.kustomize#lookup), in check mode too.
  - The collection's roles and playbooks run it by themselves. Use it before a module that takes the option C(rendered).
  - The task must have C(no_log), since its result holds Secrets. That would hide an error too, so the module that is
    given the result reports what could not be rendered.
extends_documentation_fragment:
  - cnf.tuning.attributes.read_only
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
options:
  workloads:
    description: The workloads, as M(cnf.tuning.workload) takes them.
    type: raw
    required: true
  offline:
    description: Whether to go by O(release), and ask no cluster.
    type: bool
    default: false
  release:
    description: With O(offline), the OpenShift version, such as V(4.20).
    type: str
requirements:
  - helm 3 or 4, for a chart
  - kustomize or kubectl on the controller, for a kustomization
"""

EXAMPLES = r"""
- name: Render the site's charts and kustomizations for the cluster's version and APIs
  cnf.tuning.workload_render:
    hosted_cluster: {name: demo}
    workloads: "{{ cnf_workloads }}"
  register: charts
  no_log: true

- name: Check the rendered workloads
  cnf.tuning.workload_check:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"
    workloads: "{{ cnf_workloads }}"
    rendered: "{{ charts.rendered }}"

- name: Render a chart from a registry for an OpenShift release, with no cluster
  cnf.tuning.workload_render:
    offline: true
    release: "4.20"
    workloads:
      - name: amf
        namespace: core
        pool: demo-cnf
        helm:
          chart: oci://registry.example.com/charts/amf
          version: 2.1.0
          values: {replicas: 2}
  register: amf
  no_log: true

- name: Render a kustomize overlay
  cnf.tuning.workload_render:
    workloads:
      - {name: smf, namespace: core, pool: demo-cnf, kustomize: overlays/production}
  register: smf
  no_log: true
"""

RETURN = r"""
rendered:
  description:
    - The rendered manifests, or the reason why there are none, by the name of each workload. Pass it unchanged as the
      option O(cnf.tuning.workload#module:rendered). The form of this value may change in any release.
  returned: success
  type: dict
  sample: {amf: {error: values must be a mapping. Give a file's path as values_files}}
"""

from ..module_utils._core.task import run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._stages.base import Context
from ..module_utils._stages.workloads.rendering import plan_rendering


def main() -> None:
    options = {
        "workloads": {"type": "raw", "required": True},
        "offline": {"type": "bool", "default": False},
        "release": {"type": "str"},
    }
    run(kube_module({**HOSTED_CLUSTER_OPTION, **options}), plan_rendering, Context)


if __name__ == "__main__":
    main()
