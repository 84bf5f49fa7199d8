"""The admission policy for custom pools, in openshift/machine-config-operator, manifests/machineconfigcontroller.

Upstream's is a ValidatingAdmissionPolicy. A World has none, so a webhook stands in for it.
"""

from ...admission import Admitting, DeniedError
from ...kinds import MACHINE_CONFIG_POOL
from ...names import MCO
from ...objects import name_of, selects
from .pools import BUILT_IN


class CustomPoolPolicy(Admitting):
    name, hook, kind = (
        "custom-machine-config-pool-selector",
        "pools.machineconfiguration.openshift.io",
        MACHINE_CONFIG_POOL,
    )

    def review(self, new, _old):
        if name_of(new) not in BUILT_IN and not selects(
            new["spec"].get("machineConfigSelector"), {MCO + "role": "worker"}
        ):
            raise DeniedError("a custom pool's machineConfigSelector must select the role worker")
        return new["spec"]
