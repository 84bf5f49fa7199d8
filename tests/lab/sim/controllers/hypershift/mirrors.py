"""The copies of a pool's ConfigMaps that HyperShift keeps in the control-plane namespace.

Follows openshift/hypershift, hypershift-operator/controllers/nodepool/nto.go. A pass that finds a listed ConfigMap
missing ends before it comes here, so the copies outlive that ConfigMap.
"""

from ... import names
from ...formats import Invalid, documents
from ...kinds import CONFIG_MAP
from ...objects import labels_of, name_of
from .inputs import shortened


class Mirrors:
    def __init__(self, inputs, existing):
        self.inputs, self.cluster, self.existing = inputs, inputs.cluster, existing

    def labelled(self, label):
        return [config_map for config_map in self.existing if label in labels_of(config_map)]

    def _keep(self, label, wanted, *more_labels, spare=lambda _config_map: False):
        """Makes `wanted`, {name: data}, the pool's ConfigMaps with the label."""
        store, pool = self.cluster.management, self.inputs.name
        for config_map in self.labelled(label):
            if name_of(config_map) not in wanted and not spare(config_map):
                store.remove(CONFIG_MAP, config_map)
        labels = {names.POOL: pool, **dict.fromkeys((label, *more_labels), "true")}
        annotations = {names.POOL: f"{self.cluster.namespace}/{pool}"}
        for name, data in wanted.items():
            store.ensure(CONFIG_MAP, CONFIG_MAP.new(name, self.cluster.control_plane, labels, annotations, data=data))

    def kubelet_configs(self):
        own = [
            (name, text)
            for name, text in self.inputs.user_configs()
            for document in documents(text)
            if document["kind"] == "KubeletConfig"
        ]
        generated = [
            name_of(each) for each in self.labelled(names.KUBELET_CONFIG) if names.PROFILE_NAME in labels_of(each)
        ]
        if len(own) + len(generated) > 1:
            raise Invalid(
                "failed to validate mirrored configs: more than a single KubeletConfig ConfigMap is associated with "
                f"NodePool {self.inputs.name}. please delete the redundant configs: NTO generated KubeletConfigs "
                f"[{' '.join(generated)}] user provided KubeletConfigs [{' '.join(name for name, _text in own)}]"
            )
        wanted = {shortened(name, self.inputs.name): {"config": text} for name, text in own}
        self._keep(names.MIRRORED_CONFIG, wanted, names.KUBELET_CONFIG)

    def tuning(self, tuneds, profile):
        wanted = {f"tuned-{self.inputs.name}": {"tuning": tuneds}} if tuneds else {}
        self._keep(names.TUNED_CONFIG, wanted, spare=lambda each: names.PROFILE_NAME in labels_of(each))
        wanted = {shortened(profile[0], self.inputs.name): {"tuning": profile[1]}} if profile else {}
        self._keep(names.PROFILE_MIRROR, wanted)
