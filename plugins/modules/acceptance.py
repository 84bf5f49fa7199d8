#!/usr/bin/python
# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: acceptance
short_description: Measure latency and packet forwarding on the nodes of tuned pools
version_added: 1.1.0
author: The cnf.tuning maintainers (!UNKNOWN)
description:
  - Runs oslat or cyclictest in a pinned pod on each node, or a testpmd generator and forwarder on each pair of nodes,
    and holds the figures to thresholds.
  - A test that measured nothing, opened no port, ran on shared CPUs or found no room never passes. No pod is evicted.
  - The pods are privileged. They and their rights are in the namespace C(cnf-acceptance), which is removed afterwards,
    also after a failure or an interrupt.
extends_documentation_fragment:
  - cnf.tuning.kubernetes
  - kubernetes.core.k8s_auth_options
  - cnf.tuning.kubernetes.hosted_cluster
attributes:
  check_mode:
    description: Can run in check mode, and then says where the tests would run and which nodes lack room.
    support: full
  diff_mode:
    description: Shows what changed in diff mode.
    details: The only change is the removal of a namespace that a killed run has left.
    support: full
  idempotent:
    description: A second run with the same options changes nothing.
    details: Each run measures anew, and leaves the cluster as it was.
    support: full
options:
  tests:
    description:
      - The tests, as in the site's C(cnf_acceptance). Each has a C(name), a C(pool), and either C(latency) or
        C(forwarding) with at least one threshold. The collection's C(docs/reference/site-file.md) describes the keys.
      - The tests run one after another. A latency test measures all its nodes at once, and a forwarding test takes its
        pairs in turn.
    type: raw
  pools:
    description: The pools' plans, as M(cnf.tuning.pool_info) returns them.
    type: list
    elements: dict
    default: []
  baseline:
    description:
      - The JSON report of an earlier run, of at most 128 MiB. Each result is compared with that of the same node or
        pair in the test of the same name. A change alone fails nothing.
    type: path
  timeout:
    description: The seconds that a pod may take to start, its image's download included, and to end after its time.
    type: int
    default: 600
  fail_on_findings:
    description: Whether the task fails if a result is V(failed) or V(unknown).
    type: bool
    default: true
  variables:
    description: The names of the host's variables that start like ours. A near miss of one of ours is an error.
    type: list
    elements: str
    default: []
requirements:
  - jmespath, with C(pass_when)
seealso:
  - module: cnf.tuning.node_verify
  - module: cnf.tuning.site_report
"""

EXAMPLES = r"""
- name: Read the plans of the site's pools
  cnf.tuning.pool_info:
    hosted_cluster: {name: demo}
    openstack: {cloud: tenant}
    networks: "{{ cnf_networks }}"
    pools: "{{ cnf_pools }}"
  register: planned

- name: Require that no sample on any node of the pool takes more than 20 microseconds
  cnf.tuning.acceptance:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"
    tests:
      - {name: quiet, pool: demo-cnf, latency: {tool: oslat, seconds: 300, max_us: 20}}

- name: Require 5 Mpps without loss between two chosen nodes
  cnf.tuning.acceptance:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"
    tests:
      - name: line-rate
        pool: demo-cnf
        nodes: [demo-cnf-x7k2p, demo-cnf-q4m8z]
        forwarding: {network: n3, seconds: 60, min_mpps: 5, max_loss: 0}

- name: Judge one node by its histogram, and go on whatever the result
  cnf.tuning.acceptance:
    hosted_cluster: {name: demo}
    pools: "{{ planned.pools }}"
    tests:
      - name: few-outliers
        pool: demo-cnf
        sample: 1
        latency:
          tool: cyclictest
          pass_when: sum(histogram[?us > `10`].count) < `100`
    fail_on_findings: false
  register: measured
"""

RETURN = r"""
status:
  description: The worst status of all results. Check mode measures nothing, and gives V(not_checked) in place of V(ok).
  returned: once the nodes have been chosen
  type: str
  choices: [ok, failed, unknown, not_checked]
  sample: ok
tests:
  description: The tests, in the order in which they were given. Their figures are kept if a later request fails.
  returned: with RV(status)
  type: list
  elements: dict
  contains:
    name:
      description: The name of the test.
      returned: always
      type: str
      sample: quiet
    pool:
      description: The pool whose nodes were tested.
      returned: always
      type: str
      sample: edge
    kind:
      description: What the test measures.
      returned: always
      type: str
      choices: [latency, forwarding]
      sample: latency
    settings:
      description:
        - The keys under the test's C(latency) or C(forwarding), with their defaults filled in. C(max_loss) is a share
          from 0 to 1.
      returned: always
      type: dict
      sample: {tool: oslat, seconds: 60, max_us: 20, priority: 1, cpus: "4"}
    status:
      description: The worst status of the test's results.
      returned: always
      type: str
      choices: [ok, failed, unknown, not_checked]
      sample: ok
    earlier:
      description: The earlier run with which the test is compared.
      returned: when O(baseline) has figures for a test of this name and kind
      type: dict
      contains:
        generated_at:
          description: When the earlier report was written.
          returned: always
          type: str
          sample: "2026-03-01T09:30:00Z"
        openshift_version:
          description: The OpenShift version at that time, or null if it was not known.
          returned: always
          type: str
          sample: 4.20.3
        other_settings:
          description: The settings that differ from the earlier run's and would change the figures on the same node.
          returned: always
          type: list
          elements: str
          sample: [seconds]
    results:
      description: One result for each node of a latency test, or for each pair of a forwarding test.
      returned: always
      type: list
      elements: dict
      contains:
        subject:
          description: The node or the pair, in words.
          returned: always
          type: str
          sample: edge-0 to edge-1
        nodes:
          description: The names of the nodes. In a pair, the generator's node comes first.
          returned: always
          type: list
          elements: str
          sample: [edge-0, edge-1]
        status:
          description:
            - V(ok) means that the test was measured for its whole time on exclusive CPUs, and that every threshold
              holds.
            - V(failed) means that a threshold does not hold, or that no packet got through.
            - V(unknown) means that nothing was measured, that a pod ran on shared CPUs, that the samples cover less
              than 90% of the time, or that C(pass_when) is neither true nor false.
          returned: always
          type: str
          choices: [ok, failed, unknown, not_checked]
          sample: ok
        reasons:
          description: Why the status is not V(ok).
          returned: always
          type: list
          elements: str
          sample: ["CPU 5 reached 31 us, over the limit of 20 us"]
        figures:
          description: What was measured, or null if nothing was. A test's C(pass_when) is evaluated on this mapping.
          returned: always
          type: dict
          contains:
            max_us:
              description: The slowest sample, in microseconds.
              returned: for a latency test
              type: float
              sample: 12
            avg_us:
              description: The average of all samples, in microseconds.
              returned: for a latency test
              type: float
              sample: 1.04
            min_us:
              description: The fastest sample, in microseconds.
              returned: for a latency test
              type: float
              sample: 1
            worst_cpu:
              description: The CPU on which the slowest sample was taken.
              returned: for a latency test
              type: int
              sample: 5
            cpus:
              description: The CPUs that were measured.
              returned: for a latency test
              type: str
              sample: 4-5
            samples:
              description: The number of samples from all CPUs.
              returned: for a latency test
              type: int
              sample: 120000
            seconds:
              description: The shortest time for which any of the CPUs was measured.
              returned: for a latency test
              type: float
              sample: 60.0
            kernel:
              description: The release of the node's kernel.
              returned: for a latency test
              type: str
              sample: 5.14.0-570.el9.x86_64
            realtime:
              description: Whether that is a real-time kernel.
              returned: for a latency test
              type: bool
              sample: false
            per_cpu:
              description: The figures of each CPU.
              returned: for a latency test
              type: list
              elements: dict
              contains:
                cpu:
                  description: The number of the CPU.
                  returned: always
                  type: int
                  sample: 5
                min_us:
                  description: Its fastest sample, in microseconds.
                  returned: always
                  type: float
                  sample: 1
                avg_us:
                  description: The average of its samples, in microseconds.
                  returned: always
                  type: float
                  sample: 1.04
                max_us:
                  description: Its slowest sample, in microseconds.
                  returned: always
                  type: float
                  sample: 12
            histogram:
              description: The samples of all CPUs, in buckets of one microsecond.
              returned: for a latency test
              type: list
              elements: dict
              contains:
                us:
                  description: The latency of the bucket. The bucket V(1024) also holds all slower samples.
                  returned: always
                  type: int
                  sample: 2
                count:
                  description: The number of samples in the bucket.
                  returned: always
                  type: int
                  sample: 4800
            mpps:
              description: The rate, in millions of packets a second. A closed loop counts round trips.
              returned: for a forwarding test
              type: float
              sample: 5.8
            sent:
              description: The number of packets that the generator sent.
              returned: for a forwarding test
              type: int
              sample: 348000000
            received:
              description:
                - The number of packets that came back in a closed loop, or that reached the forwarder in an open one.
              returned: for a forwarding test
              type: int
              sample: 348000000
            lost:
              description: The number of packets that were sent and not received.
              returned: for a forwarding test
              type: int
              sample: 0
            loss:
              description: The lost packets as a share of those sent, from 0 to 1.
              returned: for a forwarding test
              type: float
              sample: 0.0
            generator:
              description: The counters of the generator's port.
              returned: for a forwarding test
              type: dict
              contains: &counters
                sent:
                  description: The packets that the port sent.
                  returned: always
                  type: int
                  sample: 348000000
                received:
                  description: The packets that the port received.
                  returned: always
                  type: int
                  sample: 348000000
                missed:
                  description: The packets that were dropped because the receive queue was full.
                  returned: always
                  type: int
                  sample: 0
                receive_errors:
                  description: The faulty packets that the port received.
                  returned: always
                  type: int
                  sample: 0
                send_errors:
                  description: The packets that the port failed to send.
                  returned: always
                  type: int
                  sample: 0
                no_buffer:
                  description: How often no buffer was free for a received packet.
                  returned: always
                  type: int
                  sample: 0
            forwarder:
              description: The counters of the forwarder's port.
              returned: for a forwarding test
              type: dict
              contains: *counters
        earlier:
          description:
            - The earlier figures of the same node or pair. A new node is compared with the worst one of the earlier
              run. It is null if nothing was measured this time.
          returned: with RV(tests[].earlier)
          type: dict
          contains:
            subject:
              description: The node or pair that the earlier figures are from.
              returned: always
              type: str
              sample: edge-0
            max_us:
              description: The slowest sample of the earlier run.
              returned: for a latency test
              type: float
              sample: 14.0
            avg_us:
              description: The average sample of the earlier run.
              returned: for a latency test
              type: float
              sample: 1.1
            mpps:
              description: The rate of the earlier run.
              returned: for a forwarding test
              type: float
              sample: 5.6
            loss:
              description: The share of packets that the earlier run lost.
              returned: for a forwarding test
              type: float
              sample: 0.0
            lost:
              description: The number of packets that the earlier run lost.
              returned: for a forwarding test
              type: float
              sample: 0.0
findings:
  description: One line for each result that is V(failed) or V(unknown).
  returned: with RV(status)
  type: list
  elements: str
  sample: ["quiet on edge-0: CPU 5 reached 31 us, over the limit of 20 us"]
changes:
  description:
    - The removal of a namespace that a killed run has left. The test's own pods do not count as changes. Check mode
      lists what it would write.
  returned: always
  type: list
  elements: str
  sample: [delete Namespace cnf-acceptance]
missing:
  description: What kept the namespace C(cnf-acceptance) from going.
  returned: when a wait has failed
  type: list
  elements: str
  sample: [it is being deleted]
problems:
  description: The errors. Each has the keys of RV(cnf.tuning.site_check#module:problems).
  returned: when the input is refused
  type: list
  elements: dict
  sample: [{variable: "cnf_acceptance[0].latency.priority", value: 100, reason: must be from 0 to 99, mend: ""}]
"""

from typing import Any

from ..module_utils._acceptance.stage import accept
from ..module_utils._core.task import Params, run
from ..module_utils._kube.connection import HOSTED_CLUSTER_OPTION, kube_module
from ..module_utils._site.variables import check_variables
from ..module_utils._stages.base import Context

OPTIONS: dict[str, dict[str, Any]] = {
    **HOSTED_CLUSTER_OPTION,
    "tests": {"type": "raw"},
    "pools": {"type": "list", "elements": "dict", "default": []},
    "baseline": {"type": "path"},
    "timeout": {"type": "int", "default": 600},
    "fail_on_findings": {"type": "bool", "default": True},
    "variables": {"type": "list", "elements": "str", "default": []},
}


def work(ctx: Context, params: Params) -> dict[str, Any]:
    check_variables(params["variables"], ctx.problems)
    return accept(ctx, params)


def main() -> None:
    run(kube_module(OPTIONS), work, Context)


if __name__ == "__main__":
    main()
