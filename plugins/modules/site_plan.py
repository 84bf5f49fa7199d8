#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: site_plan
short_description: Validate and describe a site offline
version_added: 1.0.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Validates a site, draws each pool's CPU map, works out what is left for pods, and predicts whether the workloads
    will be scheduled and pinned. It needs neither a cluster nor a cloud.
  - With O(rules) it judges the site by design rules, and fails if a required one is broken and not waived.
  - It can write the pools' manifests to a folder for GitOps, byte for byte the same on each run.
extends_documentation_fragment:
  - cnf.tuning.attributes
  - cnf.tuning.site
  - cnf.tuning.site.rest
options:
  cluster_name:
    description: The HostedCluster's name. Required with O(dest).
    type: str
  cluster_namespace:
    description: The HostedCluster's namespace.
    type: str
    default: clusters
  platform:
    description: The kind of cluster, which decides the manifests and the labels that select a pool's nodes.
    type: str
    choices: [hosted, standalone]
    default: hosted
    version_added: 1.1.0
  worker_machine_set:
    description:
      - For a standalone cluster, a file with the output of C(oc get machinesets -n openshift-machine-api -o yaml).
      - The MachineSets that are written to O(dest) take the workers' image, network and login from it.
    type: path
    version_added: 1.1.0
  release:
    description: The cluster's OpenShift version, such as V(4.20), which some kernel arguments depend on.
    type: str
  dest:
    description: The folder for the pools' manifests. They go into a folder in it that is named after the cluster.
    type: path
requirements:
  - PyYAML
"""

EXAMPLES = r"""
- name: Draw a pool's CPU map, and see what is left for pods
  cnf.tuning.site_plan:
    pools:
      - name: demo-cnf
        replicas: 2
        flavor: {name: m1.xlarge.nfv, vcpus: 8, ram: 16384, disk: 100, threads_per_core: 2}
        profile: {reserved_count: 2}
  register: planned

- name: Predict whether the site's workloads will be scheduled and pinned
  cnf.tuning.site_plan:
    networks: "{{ cnf_networks }}"
    pools: "{{ cnf_pools }}"
    projects: "{{ cnf_projects }}"
    workloads: "{{ cnf_workloads }}"

- name: Judge a pool by the telco core reference design, and waive one rule
  cnf.tuning.site_plan:
    pools:
      - name: edge
        replicas: 3
        flavor: {name: m1.xlarge.nfv, vcpus: 8, ram: 16384, disk: 100, threads_per_core: 2}
        profile:
          reserved_count: 4
          topology_policy: single-numa-node
          realtime_hint: false
          hugepages: [{size: 1G, count: 4}]
    rules:
      sets: [telco-core]
      waivers:
        - {rule: system-reserved-memory, subject: edge, reason: Nodes of 16 GiB}

- name: Write the pools' manifests for GitOps
  cnf.tuning.site_plan:
    cluster_name: demo
    release: "4.20"
    pools:
      - name: signalling
        replicas: 2
        release_image: quay.io/openshift-release-dev/ocp-release:4.20.3-x86_64
        flavor: {name: m1.xlarge.nfv, vcpus: 8, ram: 16384, disk: 100, threads_per_core: 2}
        profile: {reserved_count: 2}
    dest: manifests
"""

RETURN = r"""
summary:
  description: Each pool's CPU map, each workload's prediction and each rule that is not followed, as lines to print.
  returned: success
  type: list
  elements: str
  sample: ["pool demo-cnf: 2 x m1.xlarge.nfv (8 vCPUs, 16384 MiB)"]
pools:
  description:
    - The plan of each pool.
    - Each has the keys of RV(cnf.tuning.pool_info#module:pools), and one more.
  returned: success
  type: list
  elements: dict
  contains:
    left_for_pods:
      description:
        - What each node has left for pods, or null if its size is not in the site.
        - It has the keys of RV(cnf.tuning.perfprofile#module:left_for_pods).
      returned: always
      type: dict
files:
  description: The paths of the manifests. The list is empty without O(dest).
  returned: success
  type: list
  elements: str
  sample: [manifests/demo/nodepool-demo-cnf.yaml]
rules:
  description: The results of the design rules, or null without O(rules). The JSON report has the same key.
  returned: on success, and on a failure after the rules were judged
  type: dict
  version_added: 1.1.0
  contains:
    sets:
      description: The sets of rules that were chosen.
      returned: always
      type: list
      elements: str
      sample: [telco-core]
    results:
      description: One result for each rule and each subject that it applies to.
      returned: always
      type: list
      elements: dict
      contains:
        rule:
          description: The name of the rule. The collection's C(docs/reference/rules.md) lists them.
          returned: always
          type: str
          sample: realtime-hint
        set:
          description: The set that the rule belongs to.
          returned: always
          type: str
          sample: telco-core
        level:
          description: How binding the rule is.
          returned: always
          type: str
          choices: [required, recommended]
          sample: required
        source:
          description: The document that the rule comes from.
          returned: always
          type: str
          sample: "openshift-kni/telco-reference 4.22, telco-core, PerformanceProfile.yaml"
        subject:
          description: The name of the pool or the workload that was judged, or V(sriov) or V(site).
          returned: always
          type: str
          sample: edge
        status:
          description:
            - V(failed) means that a required rule is broken, and V(warning) that a recommended one is.
            - V(unknown) means that the site does not tell, as for pods that an operator makes.
            - V(waived) is any of those three with a waiver. V(not_applicable) means that the rule has no meaning here,
              as inside a virtual machine.
          returned: always
          type: str
          choices: [ok, failed, warning, unknown, waived, not_applicable]
          sample: failed
        message:
          description: What was found, or what the rule demands if it is followed.
          returned: always
          type: str
          sample: "Its realTime hint is on, as by default"
        mend:
          description: What to change, in words. It is empty if the rule is followed.
          returned: always
          type: str
          sample: "In cnf_pools[0], set profile.realtime_hint: false"
        edits:
          description: The same change as data. The list is empty where RV(rules.results[].mend) has only advice.
          returned: always
          type: list
          elements: dict
          contains:
            variable:
              description: The part of the site to change.
              returned: always
              type: str
              sample: "cnf_pools[0]"
            object:
              description: The object to change among that workload's manifests, or null to change the variable itself.
              returned: always
              type: str
              sample: Deployment upf
            patch:
              description:
                - A merge patch, in which null removes a key and containers are merged by name. A patch with a C(kind)
                  is a whole object to add.
              returned: always
              type: dict
              sample: {profile: {realtime_hint: false}}
        waiver:
          description: The reason of the waiver that applies, or null.
          returned: always
          type: str
          sample: Nodes of 16 GiB
    unused_waivers:
      description: The waivers that match nothing. Each is also given as a warning.
      returned: always
      type: list
      elements: dict
      contains:
        rule:
          description: The rule that the waiver names.
          returned: always
          type: str
          sample: system-reserved-memory
        subject:
          description: The subject that the waiver names, or null.
          returned: always
          type: str
          sample: edge
        reason:
          description: The reason that the waiver gives.
          returned: always
          type: str
          sample: Nodes of 16 GiB
        message:
          description: Why the waiver is not used.
          returned: always
          type: str
          sample: "The waiver matches nothing: the rule is not broken"
        mend:
          description: What to do about it.
          returned: always
          type: str
          sample: Take it out
    not_judged:
      description: The pools and workloads that this run left out or refused. Their waivers are not reported as unused.
      returned: always
      type: list
      elements: str
      sample: [pool edge]
changes:
  description: The writes to files in O(dest). Check mode lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [create manifests/demo/nodepool-demo-cnf.yaml]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample: [{variable: "cnf_pools[].name", value: edge, reason: is given 2 times, mend: Keep one entry}]
"""

from ..module_utils._core.secrets import SecretiveModule
from ..module_utils._core.task import run
from ..module_utils._model.names import PLATFORM_OPTION
from ..module_utils._site.arguments import SITE_ARGUMENTS
from ..module_utils._site.offline import plan_site
from ..module_utils._stages.base import Context


def main() -> None:
    options = {
        **SITE_ARGUMENTS,
        "cluster_name": {"type": "str"},
        "cluster_namespace": {"type": "str", "default": "clusters"},
        "platform": PLATFORM_OPTION,
        "worker_machine_set": {"type": "path"},
        "release": {"type": "str"},
        "dest": {"type": "path"},
    }
    run(SecretiveModule(argument_spec=options, supports_check_mode=True), plan_site, Context)


if __name__ == "__main__":
    main()
