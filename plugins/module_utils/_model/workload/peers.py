"""What a pod says about other pods: affinity, anti-affinity, spread and host ports.

The rules are those of the scheduler's plugins interpodaffinity, podtopologyspread and nodeports.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from ..objects import Object
from ..pods import long_running_containers
from ..selectors import holds, requirements, selects
from .placement import REQUIRED
from .templates import Template, dig

HOSTNAME = "kubernetes.io/hostname"
_REVISION = {
    "Deployment": "pod-template-hash",
    "StatefulSet": "controller-revision-hash",
    "DaemonSet": "controller-revision-hash",
}
_NAMESPACE_NAME = "kubernetes.io/metadata.name"
# Controllers set these on their pods, with values that a template does not tell.
_SET_LATER = ("statefulset.kubernetes.io/", "apps.kubernetes.io/", "batch.kubernetes.io/", "job-name", "controller-uid")
_ANY_ADDRESS = ("", "0.0.0.0")


@dataclass(eq=False)
class Peer:
    """A template's pods, as other pods' rules see them."""

    namespace: str
    labels: dict[str, str]
    ports: set[tuple[str, str, str]]
    attracted: list[Object] = field(default_factory=list)
    repelled: list[Object] = field(default_factory=list)
    spread: list[Object] = field(default_factory=list)

    @classmethod
    def of(cls, template: Template, namespace: str, rules: Object, revision: str = "") -> Peer:
        labels = dict(template.pod["metadata"]["labels"])
        if template.owner["kind"] in _REVISION:
            labels[_REVISION[template.owner["kind"]]] = template.title + revision
        spread = rules.get("topologySpreadConstraints", [])
        return cls(
            namespace,
            labels,
            host_ports(template.spec),
            dig(rules, "affinity", "podAffinity", REQUIRED) or [],
            dig(rules, "affinity", "podAntiAffinity", REQUIRED) or [],
            [term for term in spread if term["whenUnsatisfiable"] == "DoNotSchedule"],
        )

    def means(self, term: Object, other: Peer) -> bool:
        """Whether one of this pod's terms selects the other pod. A term without a selector selects none."""
        if "labelSelector" not in term or not is_decidable(term):
            return False
        named, selector = term.get("namespaces", []), term.get("namespaceSelector")
        if selector is None:
            in_namespace = other.namespace in (named or [self.namespace])
        else:
            in_namespace = other.namespace in named or selects(selector, {_NAMESPACE_NAME: other.namespace})
        own = [
            {"key": key, "operator": operator, "values": [self.labels[key]]}
            for keys, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn"))
            for key in term.get(keys, [])
            if key in self.labels
        ]
        wanted = requirements(term["labelSelector"]) + own
        return in_namespace and all(holds(each, other.labels.get(each["key"])) for each in wanted)

    def shuns(self, other: Peer, keys: set[str]) -> bool:
        """Whether either has anti-affinity to the other, by one of these topology keys."""
        pairs = ((self, other), (other, self))
        return any(term["topologyKey"] in keys and one.means(term, two) for one, two in pairs for term in one.repelled)

    def shares_a_port(self, other: Peer) -> bool:
        return any(
            mine[:2] == theirs[:2] and (mine[2] == theirs[2] or mine[2] in _ANY_ADDRESS or theirs[2] in _ANY_ADDRESS)
            for mine in self.ports
            for theirs in other.ports
        )


def is_decidable(term: Object) -> bool:
    """Whether the site tells all the labels that the term reads."""
    of_namespaces = {each["key"] for each in requirements(term.get("namespaceSelector", {}))}
    of_pods = [each["key"] for each in requirements(term.get("labelSelector", {}))]
    later = any(key.startswith(_SET_LATER) for key in (*of_pods, *term.get("matchLabelKeys", [])))
    return of_namespaces <= {_NAMESPACE_NAME} and not later and not set(of_pods) & set(_REVISION.values())


def host_ports(spec: Object) -> set[tuple[str, str, str]]:
    """Each with its protocol and address. On the host's network, the server makes every port a host port."""
    ports = (port for container in long_running_containers(spec) for port in container.get("ports", []))
    return {
        (str(number), str(port.get("protocol", "TCP")), str(port.get("hostIP", "")))
        for port in ports
        if (number := port.get("hostPort") or (spec.get("hostNetwork") and port.get("containerPort")))
    }
