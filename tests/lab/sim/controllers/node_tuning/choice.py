"""Which TuneD profile a node gets.

Follows openshift/cluster-node-tuning-operator, pkg/operator: profilecalculator.go and mc.go.
"""

from ...kinds import MACHINE_CONFIG_POOL, TUNED
from ...names import TUNING_NAMESPACE
from ...objects import labels_of, name_of
from ..machine_config.pools import pools_of, pools_taking
from ..tuning.guest import TunedProfiles
from ..tuning.operator import dependencies
from ..tuning.tuned import DEFAULT_PROFILE, recommended


def _matches(terms, labels):
    """Any one term will do, together with the terms inside it. Labels of pods are not simulated."""
    return not terms or any(
        term.get("type", "node") == "node"
        and term["label"] in labels
        and term.get("value") in (None, labels[term["label"]])
        and _matches(term.get("match"), labels)
        for term in terms
    )


class Choices:
    def __init__(self, cluster):
        tuneds = sorted(cluster.guest.list(TUNED, TUNING_NAMESPACE), key=name_of)
        rules = [rule for tuned in tuneds for rule in tuned["spec"].get("recommend") or ()]
        self.rules = sorted(rules, key=lambda rule: rule.get("priority", 0))
        self.pools = cluster.guest.list(MACHINE_CONFIG_POOL)
        self.defined, self.made_from = recommended(tuneds)[1], dependencies(cluster.version, tuneds)

    def of(self, node):
        """The profile's name, and the rule's machineConfigLabels if it was they that matched."""
        labels = labels_of(node)
        for rule in self.rules:
            wanted = rule.get("machineConfigLabels")
            if (rule.get("match") or not wanted) and _matches(rule.get("match"), labels):
                return rule["profile"], None
            if wanted and pools_taking(pools_of(self.pools, labels), wanted):
                return rule["profile"], wanted
        return DEFAULT_PROFILE, None

    def config_name(self, config_labels):
        """After the first, in the alphabet, of the pools that take it."""
        return "-".join(["50-nto", *sorted(map(name_of, pools_taking(self.pools, config_labels)))[:1]])


class StandaloneTunedProfiles(TunedProfiles):
    def chooser(self):
        choices = Choices(self.cluster)
        return lambda node: (choices.of(node)[0], choices.defined, choices.made_from)
