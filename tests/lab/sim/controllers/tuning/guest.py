"""The operator's work in the guest: Tuned objects, a Profile and a tuned pod for each node, and TuneD in that pod.

Follows openshift/cluster-node-tuning-operator: pkg/operator/controller.go for the Profiles, and pkg/tuned/ for the
daemon on the node.
"""

from ... import names
from ...engine import Controller
from ...formats import Invalid, documents, fnv
from ...kinds import CONFIG_MAP, NAMESPACE, NODE, POD, SERVICE_ACCOUNT, TUNED, TUNED_PROFILE
from ...objects import dig, labels_of, name_of, with_condition
from .choice import HostedRules
from .operator import HOLDS_BACK_FROM, dependencies, grouped
from .tuned import Sysctls, apply_on

_HERE = names.TUNING_NAMESPACE
# pkg/tuned/status.go: Degraded's status and message by its reason. Only a warning leaves it False.
_DEGRADED = {
    "AsExpected": (False, "No warning or error messages observed."),
    "TunedWarning": (False, "No error messages observed, only warning(s). TuneD stderr: "),
    "TunedError": (True, "TuneD daemon issued one or more error message(s) during profile application. TuneD stderr: "),
    "TunedSysctlOverride": (True, "TuneD daemon issued one or more sysctl override message(s)."),
}
_POD_SPEC = {
    "serviceAccountName": "tuned",
    "hostPID": True,
    "hostNetwork": True,
    "tolerations": [{"operator": "Exists"}],
    "volumes": [{"name": "host", "hostPath": {"path": "/"}}, {"name": "sys", "hostPath": {"path": "/sys"}}],
    "containers": [
        {
            "name": "tuned",
            "image": "registry.invalid/cluster-node-tuning-operator",
            "resources": {"requests": {"cpu": "10m", "memory": "50Mi"}},
            "volumeMounts": [{"name": "host", "mountPath": "/host"}, {"name": "sys", "mountPath": "/sys"}],
        }
    ],
}


def in_guest(tuneds, pool):
    """A pool's Tuned objects in the guest. Of two with one name, pkg/operator/hypershift.go keeps the first."""
    found = {}
    for tuned in tuneds:
        name = f"{name_of(tuned)}-{fnv(pool)}"
        spec = {key: tuned["spec"].get(key) or [] for key in ("profile", "recommend")}
        found.setdefault(name, TUNED.new(name, _HERE, {names.TUNED_POOL: pool}, spec=spec))
    return list(found.values())


class GuestTuneds(Controller):
    platform = "hosted"
    delays = {"nto.guest_tuned": 0.2}  # noqa: RUF012

    def reconcile(self):
        if not self.guest.get(NAMESPACE, _HERE):
            self.guest.create(
                NAMESPACE, NAMESPACE.new(_HERE, labels={"pod-security.kubernetes.io/enforce": "privileged"})
            )
        live = {name_of(each): each for each in self.guest.list(TUNED, _HERE) if names.TUNED_POOL in labels_of(each)}
        sources = self.management.list(CONFIG_MAP, self.cluster.control_plane, {names.TUNED_CONFIG: "true"})
        for pool, maps in grouped(sorted(sources, key=name_of), names.POOL).items():
            for tuned in in_guest([each for source in maps for each in documents(source["data"]["tuning"])], pool):
                name = name_of(tuned)
                if dig(live.pop(name, None), "spec") != tuned["spec"] and self.due("nto.guest_tuned", name):
                    with self.isolated():
                        self.guest.ensure(TUNED, tuned)
        for name, tuned in live.items():
            if self.due("nto.guest_tuned", name):
                self.guest.remove(TUNED, tuned)


class TunedPods(Controller):
    """Stands in for the DaemonSet, which a World has no controller for."""

    def reconcile(self):
        pods = {pod["spec"].get("nodeName"): pod for pod in self.guest.list(POD, _HERE, names.TUNED_POD)}
        for name, node in self.cluster.nodes.items():
            if name not in pods and node.ready and self.guest.get(NAMESPACE, _HERE):
                self.guest.ensure(SERVICE_ACCOUNT, SERVICE_ACCOUNT.new("tuned", _HERE))
                spec = {**_POD_SPEC, "nodeName": name}
                self.guest.create(POD, POD.new(f"tuned-{fnv(name)}", _HERE, names.TUNED_POD, spec=spec))


class TunedProfiles(Controller):
    platform = "hosted"
    delays = {"nto.profile": 0.1, "tuned.apply": 0.4}  # noqa: RUF012

    def start(self):
        self._wanted, self._applied = {}, {}  # by node

    def chooser(self):
        """A function that gives a Node's Choice, and what that was made from."""
        tuneds = grouped(self.guest.list(TUNED, _HERE), names.TUNED_POOL)
        version = self.cluster.version
        by_pool = {pool: (HostedRules(each), dependencies(version, each)) for pool, each in tuneds.items() if pool}
        usual = (HostedRules([]), version)

        def choose(api_node):
            rules, made_from = by_pool.get(labels_of(api_node).get(names.POOL), usual)
            return rules.of(labels_of(api_node)), made_from

        return choose

    def reconcile(self):
        choose, nodes = self.chooser(), self.cluster.nodes
        profiles = {name_of(each): each for each in self.guest.list(TUNED_PROFILE, _HERE)}
        for api_node in self.guest.list(NODE):
            name, choice = name_of(api_node), choose(api_node)
            profile, node = profiles.pop(name, None), nodes.get(name)
            if not node:
                continue
            stale = not profile or self._wanted.get(name) != choice
            if stale and not choice[0].conflict and self.due("nto.profile", name):
                with self.isolated():
                    profile = self._point(name, choice)
            faults = node.knob("degraded_profile"), node.knob("tuned_complaint")
            state = profile and (self._wanted.get(name), node.boot_id, faults)
            if state and state[0] and node.ready and self._applied.get(name) != state and self.due("tuned.apply", name):
                with self.isolated():
                    self._apply(node, api_node, profile, *state[0])
                    self._applied[name] = state
        for name, profile in profiles.items():
            if name in self._wanted:
                self.guest.remove(TUNED_PROFILE, profile)
                del self._wanted[name]
                self._applied.pop(name, None)

    def _point(self, name, choice):
        chosen = choice[0]
        daemon = None if chosen.reapply else {"reapply_sysctl": False}
        spec = {
            "config": {"tunedProfile": chosen.profile, "providerName": "openstack", "tunedConfig": daemon},
            "profile": [{"name": key, "data": data} for key, data in chosen.defined],
        }
        profile = self.guest.ensure(TUNED_PROFILE, TUNED_PROFILE.new(name, _HERE, spec=spec))
        self._wanted[name] = choice
        return profile

    def _apply(self, node, api_node, profile, choice, made_from):
        """pkg/tuned/run.go: an error in TuneD's log degrades a profile, also one that TuneD goes on to apply."""
        node.unpacked, chosen = dict(choice.defined), choice.profile
        node.recommended = chosen
        error = node.knob("degraded_profile") or ""
        try:
            tuning = apply_on(node, choice)
        except Invalid:
            error = " "  # updateTunedProfileStatus in pkg/tuned/controller.go leaves TuneD's own words out
        node.sysctl_plugin = node.sysctl_plugin or Sysctls(node)
        node.sysctl_plugin.apply(None if error else tuning)
        if error:
            applied = {
                "reason": "Failed",
                "message": "The TuneD daemon profile not yet applied, or application failed.",
            }
        else:
            applied = {"reason": "AsExpected", "message": "TuneD profile applied."}
            node.tuning = tuning
            annotations = {names.BOOT_CMDLINE: tuning.cmdline}
            if self.cluster.release >= HOLDS_BACK_FROM:
                annotations[names.BOOT_CMDLINE_DEPS] = made_from
            self.guest.update(NODE, api_node, {"metadata": {"annotations": annotations}})
        reason = "TunedError" if error else node.knob("tuned_complaint") or node.sysctl_plugin.complaint or "AsExpected"
        degraded, message = _DEGRADED[reason]
        before = dig(profile, "status", "conditions", default=[])
        conditions = with_condition(before, self.now(), "Applied", not error, **applied)
        conditions = with_condition(
            conditions, self.now(), "Degraded", degraded, reason=reason, message=message + error.strip()
        )
        # updateTunedProfileStatus skips a write that would only raise observedGeneration.
        if (chosen, conditions) != (dig(profile, "status", "tunedProfile"), before):
            generation = profile["metadata"]["generation"]
            status = {"tunedProfile": chosen, "conditions": conditions, "observedGeneration": generation}
            self.guest.set_status(TUNED_PROFILE, profile, status)
