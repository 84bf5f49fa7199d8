"""Which TuneD profile a node of a standalone cluster gets.

Follows openshift/cluster-node-tuning-operator, pkg/operator: profilecalculator.go and mc.go.
"""

from ...kinds import MACHINE_CONFIG_POOL, TUNED
from ...names import TUNING_NAMESPACE
from ...objects import labels_of, name_of
from ..machine_config.pools import pools_of, pools_taking
from ..tuning.choice import DEFAULT_PROFILE, Rules, matches
from ..tuning.guest import TunedProfiles
from ..tuning.operator import dependencies


class Choices(Rules):
    def __init__(self, cluster):
        tuneds = cluster.guest.list(TUNED, TUNING_NAMESPACE)
        super().__init__(tuneds)
        self.pools, self.made_from = cluster.guest.list(MACHINE_CONFIG_POOL), dependencies(cluster.version, tuneds)

    def of(self, node):
        """Its `by_pool` is the rule's machineConfigLabels, if it was they that matched."""
        labels = labels_of(node)
        for rule in self.rules:
            wanted = rule.get("machineConfigLabels")
            if (rule.get("match") or not wanted) and matches(rule.get("match"), labels):
                return self.choice(rule)
            if wanted and pools_taking(pools_of(self.pools, labels), wanted):
                return self.choice(rule, wanted)
        return self.choice({"profile": DEFAULT_PROFILE})

    def config_name(self, config_labels):
        """After the first, in the alphabet, of the pools that take it."""
        return "-".join(["50-nto", *sorted(map(name_of, pools_taking(self.pools, config_labels)))[:1]])


class StandaloneTunedProfiles(TunedProfiles):
    def chooser(self):
        choices = Choices(self.cluster)
        return lambda node: (choices.of(node), choices.made_from)
