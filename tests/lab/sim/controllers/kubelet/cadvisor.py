"""/metrics/cadvisor, for CRI-O with the systemd cgroup driver.

As in google/cadvisor lib/metrics/prometheus.go, a cgroup without a quota has a period but no quota series.
"""

from fnmatch import fnmatchcase

from .cpu_manager import PERIOD, millicores

_FAMILIES = {
    "container_cpu_cfs_periods_total": ("counter", "Number of elapsed enforcement period intervals."),
    "container_cpu_cfs_throttled_periods_total": ("counter", "Number of throttled period intervals."),
    "container_cpu_cfs_throttled_seconds_total": ("counter", "Total time duration the container has been throttled."),
    "container_cpu_usage_seconds_total": ("counter", "Cumulative cpu time consumed in seconds."),
    "container_spec_cpu_period": ("gauge", "CPU period of the container."),
    "container_spec_cpu_quota": ("gauge", "CPU quota of the container."),
    "container_spec_cpu_shares": ("gauge", "CPU share of the container."),
    "container_start_time_seconds": ("gauge", "Start time of the container since unix epoch in seconds."),
}
_IDLE_CPUS = 0.002


def _for_pod(node, knob, pod):
    """A knob keyed by patterns of namespace/pod."""
    given = node.cluster.engine.knob(knob) or ()
    name = f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"
    key = next((pattern for pattern in given if fnmatchcase(name, pattern)), None)
    return key and (given[key] if isinstance(given, dict) else True)


def _values(now, since, quota, demand, requested):
    age = max(now - since, 0)
    used = min(demand, quota / PERIOD) if quota else demand
    values = {
        "cpu_usage_seconds_total": round(age * used, 6),
        "spec_cpu_period": PERIOD,
        "spec_cpu_shares": max(requested * 1024 // 1000, 2),
        "start_time_seconds": int(since),
    }
    if quota:
        periods = int(age * 10**6 / PERIOD)
        values.update(spec_cpu_quota=quota, cpu_cfs_periods_total=periods)
        values["cpu_cfs_throttled_periods_total"] = periods if demand > used else 0
        values["cpu_cfs_throttled_seconds_total"] = round(age * (demand - used), 6)
    return values


def _cgroups(node, now):
    """(labels, values) for each cgroup."""
    for path in ("/", "/kubepods.slice"):
        yield {"id": path}, _values(now, node.booted_at, None, 0.1, 1000 * len(node.online))
    for running in list(node.pods.values()):
        if running.blocked:
            continue
        metadata = running.pod["metadata"]
        tier = "kubepods" if running.qos == "Guaranteed" else f"kubepods-{running.qos.lower()}"
        parent = "/kubepods.slice" + ("" if tier == "kubepods" else f"/{tier}.slice")
        path = f"{parent}/{tier}-pod{metadata['uid'].replace('-', '_')}.slice"
        whole, own = (None, {}) if _for_pod(node, "lifted_quota", running.pod) else running.quotas(node)
        demand = _for_pod(node, "cpu_demand", running.pod) or _IDLE_CPUS
        requests = [millicores(each, "requests") for each in running.containers]
        pod = {"namespace": metadata["namespace"], "pod": metadata["name"]}
        yield {**pod, "id": path}, _values(now, running.since, whole, demand * len(requests), sum(requests))
        sandbox = {"id": f"{path}/crio-{running.container_id('POD')}", "container": "POD"}
        yield {**pod, **sandbox}, _values(now, running.since, None, 0, 0)
        for container, requested in zip(running.containers, requests):
            name = container["name"]
            labels = {
                **pod,
                "container": name,
                "id": f"{path}/crio-{running.container_id(name)}.scope",
                "image": container.get("image", ""),
                "name": f"k8s_{name}_{metadata['name']}_{metadata['namespace']}_{metadata['uid']}_0",
            }
            yield labels, _values(now, running.since, own.get(name), demand, requested)


def metrics(node):
    now = node.cluster.engine.now()
    cgroups, lines = list(_cgroups(node, now)), []
    for family, (kind, description) in _FAMILIES.items():
        lines += [f"# HELP {family} {description}", f"# TYPE {family} {kind}"]
        key = family.removeprefix("container_")
        for labels, values in cgroups:
            if key in values:
                full = {**dict.fromkeys(("container", "image", "name", "namespace", "pod"), ""), **labels}
                full.update({"cpu": "total"} if "usage" in key else {})
                text = ",".join(f'{name}="{value}"' for name, value in sorted(full.items()))
                number = f"{values[key]:g}" if key == "spec_cpu_quota" and values[key] % 10**6 == 0 else values[key]
                lines.append(f"{family}{{{text}}} {number}" + (f" {int(now * 1000)}" if kind == "counter" else ""))
    return "\n".join([*lines, f"machine_cpu_cores {len(node.online)}", ""])
