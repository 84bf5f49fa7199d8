"""The MachineSet webhook of openshift/machine-api-operator, pkg/webhooks. It does not look into OpenStack's spec."""

from ...admission import Admitting, DeniedError
from ...kinds import MACHINE_SET
from ...objects import dig, selects


class MachineSetWebhook(Admitting):
    name, hook, kind = "machine-api", "validation.machineset.machine.openshift.io", MACHINE_SET

    def review(self, new, old):
        spec = new["spec"]
        if old and spec.get("selector") != old["spec"].get("selector"):
            raise DeniedError("spec.selector: Forbidden: selector is immutable")
        if not selects(spec.get("selector"), dig(spec, "template", "metadata", "labels", default={})):
            raise DeniedError(
                "spec.template.metadata.labels: Invalid value: `selector` does not match template `labels`"
            )
        return {"replicas": 1, **spec}
