"""Runs every check on one node's evidence."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from .._core.cpuset import MAX_CPUS
from .._core.quantity import parse_quantity
from .._model.objects import condition, labels_of
from .._model.profile.cmdline import compare_cmdline
from .check import ROLL_OUT, Check, Unreadable, outcome, worst
from .cpus import check_cpus, check_memory, read_topology
from .evidence import ONLINE, RELEASE, Evidence
from .expected import Expected
from .hugepages import check_pages, list_pages, read_pages
from .irqs import check_irqs
from .node_config import check_node_config
from .settings import check_settings

_NO_NODE = Unreadable("only the Node object shows this", "Give the option node, as cnf.tuning.node_info returns it")
_EVERY_CPU = frozenset(range(MAX_CPUS))


def verify_node(expected: Expected, evidence: Evidence, ignore_irqs: Sequence[str] = ()) -> dict[str, Any]:
    topology, pages = read_topology(evidence.files), read_pages(evidence.files)
    checks = [
        *_ready(evidence),
        *_command_line(expected, evidence),
        *_kernel(expected, evidence),
        *check_settings(expected.kubelet, evidence.config),
        *check_pages(expected, evidence, pages),
        *check_cpus(expected, evidence, topology),
        *check_memory(expected, evidence, topology),
        *check_irqs(expected, evidence, ignore_irqs),
        *check_node_config(expected.node_config, evidence),
        *_labels(expected, evidence),
        *_resources(expected, evidence),
    ] or [Check("expectations", "unknown", "something to check", "nothing", "Give the pool a profile, or the node")]
    return {
        "name": evidence.name,
        "pool": expected.pool,
        "status": worst(checks),
        "checks": [dict(vars(check)) for check in checks],
        "topology": topology.as_dict() if topology else None,
        "hugepages": list_pages(pages),
        "allocatable": _allocatable(evidence),
        "assignments": evidence.assignments(),
        "assignments_known": evidence.state is not None,
    }


def _ready(evidence: Evidence) -> Iterator[Check]:
    if evidence.node:
        ready = condition(evidence.node, "Ready")
        holds = ready.get("status") == "True"
        found = "Ready" if holds else f"not Ready: {ready.get('message') or ready.get('reason') or 'no report'}"
        yield outcome("ready", holds, "Ready", found, "Look at the node's conditions and its kubelet's journal")
        if (evidence.node.get("spec") or {}).get("unschedulable"):
            remediation = f"Unless it is being drained, run: oc adm uncordon {evidence.name}"
            yield Check("schedulable", "warning", "a node that takes new pods", "a cordoned node", remediation)


def _command_line(expected: Expected, evidence: Evidence) -> Iterator[Check]:
    if not expected.kernel_args:
        return
    booted = evidence.files.get("/proc/cmdline", "").strip()
    if not booted:
        yield evidence.lacking("/proc/cmdline").check("kernel_args", " ".join(expected.kernel_args))
        return
    missing, stale = compare_cmdline(expected.kernel_args, booted, online=evidence.cpus(ONLINE))
    stale = [] if expected.only_adds_args else stale
    # Without the online CPUs, a list that leaves some out cannot be told from one that rightly leaves out offline ones.
    in_doubt = not (missing or stale or evidence.cpus(ONLINE))
    if in_doubt and compare_cmdline(expected.kernel_args, booted, online=_EVERY_CPU)[0]:
        yield evidence.lacking(ONLINE).check("kernel_args", " ".join(expected.kernel_args))
        return
    errors = [f"{word} {' '.join(arguments)}" for word, arguments in (("lacks", missing), ("has", stale)) if arguments]
    wanted = " ".join(missing) or (f"no {' '.join(stale)}" if stale else " ".join(expected.kernel_args))
    yield outcome("kernel_args", not errors, wanted, "; ".join(errors) or "all of them", ROLL_OUT)


def _kernel(expected: Expected, evidence: Evidence) -> Iterator[Check]:
    if expected.real_time_kernel:
        reported = (evidence.node or {}).get("status", {}).get("nodeInfo", {}).get("kernelVersion")
        release = evidence.files.get(RELEASE, "").strip() or reported
        if release:
            yield outcome("kernel", bool(re.search(r"[-+.]rt", release)), "a real-time kernel", release, ROLL_OUT)
        else:
            yield evidence.lacking(RELEASE).check("kernel", "a real-time kernel")


def _labels(expected: Expected, evidence: Evidence) -> Iterator[Check]:
    if not expected.labels:
        return
    wanted = ", ".join(f"{key}={value}" for key, value in expected.labels.items())
    if evidence.node is None:
        yield _NO_NODE.check("labels", wanted)
        return
    labels = labels_of(evidence.node)
    wrong = [key for key, value in expected.labels.items() if labels.get(key) != value]
    found = ", ".join(f"{key}={labels[key]}" if key in labels else f"no {key}" for key in wrong)
    yield outcome("labels", not wrong, wanted, found or wanted, "Run deploy_cnf.yml, which labels the pool's nodes")


def _resources(expected: Expected, evidence: Evidence) -> Iterator[Check]:
    remediation = "Look at the node's SriovNetworkNodeState and ports. A VF whose subnet has a gateway is passed over"
    for resource, count in expected.resources.items():
        name, wanted = f"allocatable.{resource}", f"at least {count}"
        if evidence.node is None:
            yield _NO_NODE.check(name, wanted)
        else:
            found = _allocatable(evidence).get(resource, "0")
            yield outcome(name, parse_quantity(found) >= parse_quantity(count), wanted, found, remediation)


def _allocatable(evidence: Evidence) -> dict[str, str]:
    return dict((evidence.node or {}).get("status", {}).get("allocatable") or {})
