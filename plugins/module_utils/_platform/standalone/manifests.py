"""A pool as a MachineConfigPool, its profile, its node config and its MachineSet, for GitOps."""

from __future__ import annotations

from ..._core.documents import load_documents, read_text
from ..._core.problems import Problems, ValidationError, invalid
from ..._model.objects import Object, labels_of
from ..._model.profile.fields import written
from ..cloud import is_unfiltered
from ..ownership import PoolAnnotation
from ..target import Target
from .cluster import MACHINE_NAMESPACE, MACHINE_SET, MAPI, MCO
from .machine_sets import edit_machine_set, new_machine_set, provider_of, worker_model
from .node_config import node_manifest
from .planning import edit_config_pool, new_config_pool, tuning_manifest

_VARIABLE = "cnf_worker_machine_set"
_BARE_MODEL = {
    "spec": {
        "template": {
            "spec": {"providerSpec": {"value": {"apiVersion": MAPI + "v1alpha1", "kind": "OpenstackProviderSpec"}}}
        }
    }
}


def read_worker_sets(path: str | None) -> list[Object]:
    """From the output of `oc get machinesets -o yaml`."""
    documents = load_documents(read_text(path, _VARIABLE), _VARIABLE) if path else []
    sets = [
        one
        for one in documents
        if written(one, "kind") == MACHINE_SET.kind
        and written(one, "spec.template.metadata")
        and written(one, "metadata.name")
    ]
    if path and not worker_model(sets, None):
        remediation = f"Save the output of `oc get machinesets -n {MACHINE_NAMESPACE} -o yaml`"
        raise ValidationError([invalid(_VARIABLE, path, "has no MachineSet of workers on OpenStack", remediation)])
    return sets


def standalone_manifests(problems: Problems, target: Target, cluster: str, workers: list[Object]) -> list[Object]:
    pool = new_config_pool(target.name)
    edit_config_pool(pool, target)
    objects = [] if target.name == "master" else [pool]
    if target.name == "master":
        pool["metadata"]["labels"] = {f"pools.operator.{MCO}master": ""}
    if target.tuning:
        objects.append(tuning_manifest(target.tuning, pool))
    objects += [node_manifest(placed, pool) for placed in target.delivery.placed]
    if target.pool.nodes is None:
        objects.append(_machine_set(problems, target, cluster, workers))
    elif target.name != "master":
        labels = ", ".join(f"{key}={value}" for key, value in {**target.node_selector, **target.pool.labels}.items())
        problems.warn(
            f"{target.where}.nodes",
            None,
            "are in no manifest, since a Node is not applied",
            f"Label them with {labels}",
        )
    return objects


def _machine_set(problems: Problems, target: Target, cluster: str, workers: list[Object]) -> Object:
    model = worker_model(workers, target.pool.availability_zone)
    if model is None:
        reason = f"is not set, so the MachineSet of {target.name} lacks the workers' image, network and login"
        problems.warn(_VARIABLE, None, reason, "Set it, or patch those in your GitOps tool")
    infrastructure = labels_of(model["spec"]["template"]).get(MAPI + "cluster-api-cluster") if model else None
    made = new_machine_set(model or _BARE_MODEL, infrastructure or cluster, target.name)
    provider = provider_of(made["spec"]["template"])
    # `ports` takes only ids. An entry of `networks` takes a name, but has no say of its own in whether it gets a trunk.
    for network in (network for network in target.pool.networks if not network.id):
        entry = {"filter": {"name": network.name}, "vnicType": network.vnic_type, "noAllowedAddressPairs": True}
        security = {"portSecurity": False} if is_unfiltered(network, None) else {}
        provider.update(networks=[*(provider.get("networks") or []), {**entry, **security}], trunk=False)
    edit_machine_set(made, target, PoolAnnotation())
    if policy := target.pool.server_group_policy:
        remediation = f"Make it first: openstack server group create --policy {policy} {provider['serverGroupName']}"
        problems.warn(
            f"{target.where}.server_group_policy", policy, "is in no manifest, since it is Nova's", remediation
        )
    made["spec"]["replicas"] = target.pool.fewest_nodes
    return made
