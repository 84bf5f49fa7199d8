"""Renders a pool's config. Follows openshift/machine-config-operator, pkg/controller/render/render_controller.go."""

import hashlib
import json

from ...engine import Controller
from ...formats import Invalid
from ...kinds import MACHINE_CONFIG, MACHINE_CONFIG_POOL
from ...machine_configs import merge, validate
from ...names import MCO
from ...objects import dig, labels_of, name_of, selects, with_condition
from .generators import GENERATING


def sources_of(store, pool):
    """The role `worker` comes first, so that a custom pool's files win whatever their configs are named."""
    chosen = [c for c in store.list(MACHINE_CONFIG) if selects(pool["spec"].get("machineConfigSelector"), labels_of(c))]
    return sorted(chosen, key=lambda config: (labels_of(config).get(MCO + "role") != "worker", name_of(config)))


def rendered(pool, sources):
    spec = merge([config.get("spec") or {} for config in sources])
    digest = hashlib.sha256(json.dumps(spec, sort_keys=True).encode()).hexdigest()[:32]
    return MACHINE_CONFIG.new(f"rendered-{name_of(pool)}-{digest}", owner=pool, spec=spec)


def _fault(pool, sources):
    if not sources:
        return f"no MachineConfigs found matching selector {json.dumps(pool['spec'].get('machineConfigSelector'))}"
    try:
        for config in sources:
            validate(config.get("spec") or {})
    except Invalid as error:
        return str(error)
    return None


class Renderer(Controller):
    delays = {"mco.render": 0.5}  # noqa: RUF012

    def reconcile(self):
        for pool in self.guest.list(MACHINE_CONFIG_POOL):
            if not self._waits_for_generators(pool):
                with self.isolated():
                    self._render(pool)

    def _waits_for_generators(self, pool):
        return any(
            dig(each, "status", "observedGeneration") != each["metadata"]["generation"]
            or dig(each, "status", "conditions", default=[{}])[-1].get("type") != "Success"
            for kind in GENERATING
            for each in self.guest.list(kind)
            if selects(each["spec"].get("machineConfigPoolSelector"), labels_of(pool))
        )

    def _render(self, pool):
        sources = sources_of(self.guest, pool)
        fault, before = _fault(pool, sources), dig(pool, "status", "conditions", default=[])
        message = f"Failed to render configuration for pool {name_of(pool)}: {fault}" if fault else ""
        conditions = with_condition(before, self.now(), "RenderDegraded", bool(fault), reason="", message=message)
        config = None if fault else rendered(pool, sources)
        listed = [{"apiVersion": MCO + "v1", "kind": "MachineConfig", "name": name_of(each)} for each in sources]
        target = config and {"name": name_of(config), "source": listed}
        stale = config and (
            pool["spec"].get("configuration") != target or not self.guest.current(MACHINE_CONFIG, config)
        )
        if not (stale or conditions != before) or not self.due("mco.render", name_of(pool)):
            return
        if config:
            if not self.guest.current(MACHINE_CONFIG, config):
                self.guest.create(MACHINE_CONFIG, config)
            pool = self.guest.update(MACHINE_CONFIG_POOL, pool, {"spec": {"configuration": target}})
        self.guest.update(MACHINE_CONFIG_POOL, pool, {"status": {"conditions": conditions}}, "status")
