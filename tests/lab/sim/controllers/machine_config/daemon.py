"""The daemon on each node: drains it, reboots it into its desired config, and says so in its annotations.

Follows openshift/machine-config-operator: daemon.go, update.go and drain.go in pkg/daemon, and
pkg/controller/drain/drain_controller.go.
"""

from dataclasses import dataclass

from ...engine import Controller
from ...kinds import MACHINE_CONFIG, NODE
from ...names import MCO
from ...objects import name_of
from ..hypershift.drain import drain
from .nodes import FIRST_PIVOT, State
from .server import Config

_DRAIN_SECONDS = 3600
_FIRST_PIVOT_FROM = (4, 22)


@dataclass
class Update:
    config: Config
    since: float
    stage: str = "drain"  # then "reboot" and "finish"
    cordoned: bool = False


class Daemons(Controller):
    delays = {"mcd.start": 0.2, "mcd.drain": 0.3, "mcd.reboot": 1, "mcd.finish": 0.3}  # noqa: RUF012

    def reconcile(self):
        for live in self.guest.list(NODE):
            node = self.cluster.nodes.get(name_of(live))
            update = self.cluster.updates.get(name_of(live))
            with self.isolated():
                if update:
                    getattr(self, f"_{update.stage}")(node, live, update)
                elif node and node.running:
                    self._watch(node, live, State(live))

    def _say(self, live, **notes):
        patch = {"metadata": {"annotations": {MCO + key: value for key, value in notes.items()}}}
        return self.guest.update(NODE, live, patch)

    def _enter(self, update, stage):
        update.stage, self.wake_at = stage, 0

    def _watch(self, node, live, state):
        if not state.current:
            if self.due("mcd.start", node.name):
                name = node.payload.name
                first = {FIRST_PIVOT.removeprefix(MCO): name} if self.cluster.release >= _FIRST_PIVOT_FROM else {}
                self._say(
                    live, currentConfig=name, desiredConfig=state.desired or name, state="Done", reason="", **first
                )
            return
        missing = [name for name in (state.current, state.desired) if not self.guest.get(MACHINE_CONFIG, name)]
        fault = f"missing MachineConfig {missing[0]}" if missing else node.knob("degraded_node")
        if (state.done and not fault) or (state.degraded and state.reason == fault):
            return
        if not self.due("mcd.start", node.name):
            return
        if fault:
            self._say(live, state="Degraded", reason=fault)
        elif state.current == state.desired:
            self._say(live, state="Done", reason="")
        else:
            self._say(live, state="Working", reason="")
            config = Config.of(self.guest.get(MACHINE_CONFIG, state.desired), self.cluster.version)
            # A move between equal configs needs neither a drain nor a reboot.
            self.cluster.updates[node.name] = Update(
                config, self.now(), "finish" if config == node.payload else "drain"
            )

    def _drain(self, node, live, update):
        request = f"drain-{update.config.name}"
        if not self.cluster.single_node:
            live, update.cordoned = self._say(live, desiredDrain=request), True
            if not drain(self.guest, node.name):
                self._blocked(node, live, update)
                return
        if self.due("mcd.drain", node.name):
            if update.cordoned:
                self._say(live, lastAppliedDrain=request)
            node.shut_down()
            self._enter(update, "reboot")

    def _blocked(self, node, live, update):
        """After an hour the daemon reports the failure, and tries again with the config that is desired by then."""
        deadline = update.since + self.knob("drain_timeout", _DRAIN_SECONDS)
        if self.now() < deadline:
            self.wake_at = min(self.wake_at, deadline)
            return
        self._say(live, state="Degraded", reason=f"failed to drain node: {node.name} after 1 hour")
        if desired := self.guest.get(MACHINE_CONFIG, State(live).desired):
            update.config = Config.of(desired, self.cluster.version)

    def _reboot(self, node, _live, update):
        if self.due("mcd.reboot", node.name):
            node.boot(update.config)
            self.cluster.counts["reboots", node.pool] += 1
            self.cluster.counts["node reboots", node.name] += 1
            self._enter(update, "finish")

    def _finish(self, node, live, update):
        """A node whose kubelet does not start stays Working for ever. The uncordon ignores who else cordoned it."""
        if node.running and self.due("mcd.finish", node.name):
            name = update.config.name
            if update.cordoned:
                live = self.guest.update(NODE, live, {"spec": {"unschedulable": None}})
                live = self._say(live, desiredDrain=f"uncordon-{name}", lastAppliedDrain=f"uncordon-{name}")
            self._say(live, currentConfig=name, state="Done", reason="")
            node.payload = update.config
            del self.cluster.updates[node.name]
