"""The operator's work in the control-plane namespace: a profile's outputs, and each pool's kernel arguments.

Follows openshift/cluster-node-tuning-operator: syncMachineConfigHyperShift in pkg/operator/controller.go for the
kernel arguments, and below pkg/performanceprofile/controller/performanceprofile/, hypershift/components/handler.go
for the outputs and their order, and status/status.go for a degraded node.
"""

from ... import names
from ...engine import Controller
from ...formats import Invalid, documents, dump, fnv
from ...kinds import CONFIG_MAP, NODE, RUNTIME_CLASS, TUNED, TUNED_PROFILE
from ...objects import annotations_of, condition, deleting, difference, dig, labels_of, name_of, with_condition
from .choice import HostedRules
from .render import kernel_config, render_in

_FINALIZER = names.HYPERSHIFT + "foreground-deletion"
_GENERATED_BY = "tuned.openshift.io/generated-by-controller-version"
HOLDS_BACK_FROM = (4, 22)


def grouped(objects, label):
    groups = {}
    for obj in objects:
        groups.setdefault(labels_of(obj).get(label), []).append(obj)
    return groups


def dependencies(version, tuneds):
    return ",".join([version, *sorted(f"{name_of(tuned)}:{tuned['metadata']['generation']}" for tuned in tuneds)])


def status_of(obj, kind):
    return (condition(obj, kind) or {}).get("status")


def _delivers(choice, profile):
    """Whether the operator takes the kernel arguments from the node of this Profile."""
    applied = dig(profile, "status", "tunedProfile") == choice.profile and status_of(profile, "Applied") == "True"
    return applied and choice.by_pool and not choice.conflict


class TuningOperator(Controller):
    platform = "hosted"
    delays = {  # noqa: RUF012
        "nto.tuned": 0.3,
        "nto.machine_config": 0.4,
        "nto.held_back": 0,
        "nto.kubelet_config": 0,
        "nto.status": 0.2,
        "nto.kernel_args": 0.6,
        "nto.resync": 1,
        "nto.prune": 0.3,
    }

    def start(self):
        self._computed = {}  # pool: the Tuned generations that its kernel arguments came from
        self._disagreed = {}  # pool: its nodes, when they last computed different arguments

    def reconcile(self):
        self.maps = {name_of(each): each for each in self.management.list(CONFIG_MAP, self.cluster.control_plane)}
        if not self.maps:
            return
        self.version, self.release = self.cluster.version, self.cluster.release
        self.tuneds = grouped(self.guest.list(TUNED, names.TUNING_NAMESPACE), names.TUNED_POOL)
        self.profiles = {name_of(each): each for each in self.guest.list(TUNED_PROFILE, names.TUNING_NAMESPACE)}
        for pool, nodes in grouped(self.guest.list(NODE), names.POOL).items():
            if pool and pool in self.tuneds:
                with self.isolated():
                    self._kernel_arguments(pool, nodes)
        for config_map in list(self.maps.values()):
            labels = labels_of(config_map)
            if names.PROFILE_MIRROR in labels:
                with self.isolated():
                    (self._finalize if deleting(config_map) else self._profile)(config_map)
            elif name_of(config_map) == f"nto-mc-{labels.get(names.POOL)}":  # noqa: SIM102
                if not self._is_recommended(labels[names.POOL]) and self.due("nto.prune", name_of(config_map)):
                    self.management.remove(CONFIG_MAP, config_map)

    def _is_recommended(self, pool):
        """A rule with `match` does not keep a pool's kernel arguments."""
        rules = (rule for tuned in self.tuneds.get(pool, ()) for rule in tuned["spec"].get("recommend") or ())
        return any(not rule.get("match") for rule in rules)

    def _write(self, name, pool, labels, data, annotations=(), owner=None):
        labels = {names.POOL: pool, **labels}
        annotations = {names.POOL: f"{self.cluster.namespace}/{pool}", **dict(annotations)}
        manifest = CONFIG_MAP.new(name, self.cluster.control_plane, labels, annotations, owner, data=data)
        self.maps[name] = self.management.ensure(CONFIG_MAP, manifest)

    def _kernel_arguments(self, pool, nodes):
        wanted = dependencies(self.version, self.tuneds[pool])
        reported = [annotations_of(node) for node in nodes]
        cmdline, *others = {each.get(names.BOOT_CMDLINE) for each in reported}
        if len({cmdline, *others} - {None}) > 1:
            self._disagreed[pool] = set(map(name_of, nodes))
        if others or cmdline is None:
            return
        # A node's removal requeues no other, so agreement is noticed only at a retry or at the resync after 600 s.
        if self._disagreed.get(pool, set()) - set(map(name_of, nodes)) and not self.due("nto.resync", pool):
            return
        self._disagreed.pop(pool, None)
        if self.release >= HOLDS_BACK_FROM and any(each.get(names.BOOT_CMDLINE_DEPS) != wanted for each in reported):
            return
        rules = HostedRules(self.tuneds[pool])
        if not any(_delivers(rules.of(labels_of(node)), self.profiles.get(name_of(node))) for node in nodes):
            return
        live, text = dig(self.maps.get(f"nto-mc-{pool}"), "data", "config"), kernel_config(pool, cmdline)
        if live != text and (live or cmdline):
            if not self.due("nto.kernel_args", pool):
                return
            labels, annotations = {names.GENERATED_CONFIG: "true"}, {_GENERATED_BY: self.version}
            self._write(f"nto-mc-{pool}", pool, labels, {"config": text}, annotations)
        self._computed[pool] = wanted.split(",")

    def _finalize(self, mirror):
        # Upstream names the RuntimeClass after the mirror here, and so normally leaves the real one behind.
        self.guest.remove(RUNTIME_CLASS, self.guest.get(RUNTIME_CLASS, f"performance-{name_of(mirror)}"))
        for prefix in ("tuned", "machineconfig", "kubeletconfig", "status"):
            self.management.remove(CONFIG_MAP, self.maps.get(f"{prefix}-{name_of(mirror)}"))
        self._computed.pop(labels_of(mirror)[names.POOL], None)
        self.management.set_finalizer(CONFIG_MAP, mirror, _FINALIZER, present=False)

    def _lacks(self, mirror, prefix, key, text):
        """Output is found by the name inside it, so another pool's with the same profile name passes for this one's."""
        own = self.maps.get(f"{prefix}-{name_of(mirror)}")
        return all(dig(each, "data", key) != text for each in ([own] if own else self.maps.values()))

    def _output(self, mirror, prefix, data, *flags):
        profile = name_of(documents(mirror["data"]["tuning"])[0])
        labels = {names.PROFILE_NAME: profile, **dict.fromkeys(flags, "true")}
        self._write(f"{prefix}-{name_of(mirror)}", labels_of(mirror)[names.POOL], labels, data, owner=mirror)

    def _profile(self, mirror):
        mirror = self.management.set_finalizer(CONFIG_MAP, mirror, _FINALIZER)
        try:
            rendered = render_in(self.cluster, mirror["data"]["tuning"])
        except Invalid as error:
            self._status(mirror, "ComponentCreationFailed", str(error))
            return
        if not rendered.paused and self._components(mirror, rendered):
            message = "".join(map(degradation, self.profiles.values()))
            self._status(mirror, "TunedProfileDegraded" if message else None, message or None)

    def _components(self, mirror, rendered):
        """Writes what is due; True once nothing is left."""
        pool = labels_of(mirror)[names.POOL]
        if self._lacks(mirror, "tuned", "tuning", rendered.tuned):
            if not self.due("nto.tuned", pool):
                return False
            self._computed.pop(pool, None)
            self._output(mirror, "tuned", {"tuning": rendered.tuned}, names.TUNED_CONFIG)
        live_class = self.guest.current(RUNTIME_CLASS, rendered.runtime_class)
        machine = self._lacks(mirror, "machineconfig", "config", rendered.machine_config)
        kubelet = self._lacks(mirror, "kubeletconfig", "config", rendered.kubelet_config)
        if not machine and not kubelet and live_class and self._has_class(pool, live_class, rendered):
            return True
        held_back = self.release >= HOLDS_BACK_FROM
        if held_back and not self._has_arguments(pool, rendered):
            return False
        if not self.due("nto.held_back" if held_back else "nto.machine_config", pool):
            return False
        if machine:
            self._output(mirror, "machineconfig", {"config": rendered.machine_config}, names.GENERATED_CONFIG)
        if kubelet:
            if not self.due("nto.kubelet_config", pool):
                return False
            flags = (names.GENERATED_CONFIG, names.KUBELET_CONFIG)
            self._output(mirror, "kubeletconfig", {"config": rendered.kubelet_config}, *flags)
        if live_class:
            scheduling = difference(live_class.get("scheduling", {}), rendered.runtime_class["scheduling"])
            self.guest.update(RUNTIME_CLASS, live_class, {"scheduling": scheduling})
        else:
            self.guest.create(RUNTIME_CLASS, rendered.runtime_class)
        return True

    def _has_class(self, pool, live, rendered):
        """Two pools with one profile name would take turns at its RuntimeClass for ever; the first keeps it."""
        mirrors = [each for each in self.maps.values() if names.PROFILE_MIRROR in labels_of(each)]
        first = next(each for each in mirrors if name_of(documents(each["data"]["tuning"])[0]) == rendered.name)
        return live.get("scheduling") == rendered.runtime_class["scheduling"] or labels_of(first)[names.POOL] != pool

    def _has_arguments(self, pool, rendered):
        tuned = self.guest.get(TUNED, f"{rendered.tuned_name}-{fnv(pool)}", names.TUNING_NAMESPACE)
        if not tuned or tuned["spec"]["profile"] != documents(rendered.tuned)[0]["spec"]["profile"]:
            return False
        return f"{name_of(tuned)}:{tuned['metadata']['generation']}" in self._computed.get(pool, ())

    def _status(self, mirror, reason, message):
        pool, profile = labels_of(mirror)[names.POOL], name_of(documents(mirror["data"]["tuning"])[0])
        live = self.maps.get(f"status-{name_of(mirror)}")
        status = documents(live["data"]["status"])[0] if live else {"conditions": []}
        conditions = status["conditions"]
        same = live and status["runtimeClass"] == f"performance-{profile}"
        if (same and conditions[-1].get("message") == message) or not self.due("nto.status", pool):
            return
        for kind, holds in (("Available", not reason), ("Upgradeable", not reason), ("Progressing", False)):
            conditions = with_condition(conditions, self.now(), kind, holds)
        status = {
            "conditions": with_condition(
                conditions, self.now(), "Degraded", bool(reason), reason=reason, message=message
            ),
            "runtimeClass": f"performance-{profile}",
            "tuned": f"{names.TUNING_NAMESPACE}/openshift-node-performance-{profile}-{fnv(pool)}",
        }
        self._output(mirror, "status", {"status": dump(status)}, names.PROFILE_STATUS)


def degradation(profile):
    if status_of(profile, "Degraded") != "True" or status_of(profile, "Applied") != "False":
        return ""
    degraded, start = condition(profile, "Degraded"), f"Tuned {name_of(profile)} Degraded"
    return f"{start} Reason: {degraded['reason']}.\n{start} Message: {degraded['message']}.\n"
