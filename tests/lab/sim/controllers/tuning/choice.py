"""Which TuneD profile a node gets, after openshift/cluster-node-tuning-operator pkg/operator/profilecalculator.go."""

import math
from dataclasses import dataclass
from typing import Any

from ...kinds import TUNED
from ...names import NODE_ROLE, TUNING_NAMESPACE
from ...objects import dig, name_of

DEFAULT_PROFILE = "openshift-node"
_CONTROL_PLANE = [{"label": NODE_ROLE + role} for role in ("master", "infra")]
# assets/tuned/manifests/default-cr-tuned.yaml
DEFAULT_TUNED = TUNED.new(
    "default",
    TUNING_NAMESPACE,
    spec={
        "profile": [{"name": "openshift", "data": "[main]\ninclude=-provider-openstack,openshift\n"}],
        "recommend": [
            {"profile": "openshift-control-plane", "priority": 30, "match": _CONTROL_PLANE},
            {"profile": DEFAULT_PROFILE, "priority": 40},
        ],
    },
)


@dataclass(frozen=True)
class Choice:
    profile: str
    defined: tuple  # the (name, data) of all profiles
    reapply: bool
    conflict: Any  # a name with two texts, which stops the operator from touching any Profile
    by_pool: Any  # true if the rule chose the node by its pool; only then are kernel arguments delivered


def matches(terms, labels):
    """Any one term will do, together with the terms inside it. Labels of pods are not simulated."""
    return not terms or any(
        term.get("type", "node") == "node"
        and term["label"] in labels
        and term.get("value") in (None, labels[term["label"]])
        and matches(term.get("match"), labels)
        for term in terms
    )


class Rules:
    """The lowest priority wins, and among equals the first of the object whose name comes first."""

    def __init__(self, tuneds):
        specs = [tuned["spec"] for tuned in sorted(tuneds, key=name_of)]
        rules = [rule for spec in specs for rule in spec.get("recommend") or ()]
        self.rules = sorted(rules, key=lambda rule: rule.get("priority", math.inf))
        entries = {(entry["name"], entry["data"]) for spec in specs for entry in spec.get("profile") or ()}
        self._defined = tuple(sorted(entries))
        texts = dict(self._defined)
        self._conflict = next((name for name, data in self._defined if texts[name] != data), None)

    def choice(self, rule, by_pool=None):
        reapply = dig(rule, "operand", "tunedConfig", "reapply_sysctl", default=True)
        return Choice(rule["profile"], self._defined, reapply, self._conflict, by_pool)


class HostedRules(Rules):
    """A pool's own Tuned objects and the default one. machineConfigLabels count for nothing here."""

    def __init__(self, tuneds):
        super().__init__([*tuneds, DEFAULT_TUNED])

    def of(self, labels):
        rule = next(rule for rule in self.rules if matches(rule.get("match"), labels))
        return self.choice(rule, not rule.get("match") and rule["profile"] != DEFAULT_PROFILE)
