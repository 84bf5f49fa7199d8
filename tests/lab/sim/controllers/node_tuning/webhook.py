"""The PerformanceProfile webhook.

Follows openshift/cluster-node-tuning-operator, pkg/apis/performanceprofile/v2/performanceprofile_validation.go.
"""

from ...admission import Admitting, DeniedError
from ...formats import Invalid
from ...kinds import NODE, PERFORMANCE_PROFILE
from ...objects import dig, name_of
from ..tuning.decode import decode
from .outputs import text_of


class ProfileWebhook(Admitting):
    name, hook, kind = "performance-addon-operator", "vwb.performance.openshift.io", PERFORMANCE_PROFILE

    def review(self, new, old):
        spec = new["spec"]
        if old and old["spec"] == spec:
            return spec
        try:
            decode(text_of(new))
        except Invalid as error:
            raise DeniedError(str(error)) from None
        for other in self.guest.list(PERFORMANCE_PROFILE):
            if name_of(other) != name_of(new) and other["spec"]["nodeSelector"] == spec["nodeSelector"]:
                raise DeniedError(
                    f'the profile has the same node selector as the performance profile "{name_of(other)}"'
                )
        nodes = self.guest.list(NODE, labels=spec["nodeSelector"])
        if len({dig(node, "status", "capacity", "cpu") for node in nodes}) > 1:
            raise DeniedError("spec.nodeSelector: Invalid value: the selected nodes differ in their CPU capacity")
        return spec
