"""An operator's Subscription as the options that would install it."""

from __future__ import annotations

from ..._core.problems import Problems
from ..._kube.client import Client
from ..._model.objects import Object, describe, is_ours
from ..._model.operators import check_operator
from ..._model.profile.fields import written
from ..._model.resources import NODE
from ..._olm.placement import default_selector
from ..._olm.state import CATALOG_SOURCE, SUBSCRIPTION
from .found import LeftOut, unless_default


def operator_settings(client: Client, package: str, usual_namespace: str, left: LeftOut) -> Object:
    found = next((one for one in client.find(SUBSCRIPTION) if one["spec"]["name"] == package), None)
    if found is None:
        return {}
    spec, namespace = found["spec"], found["metadata"]["namespace"]
    catalog, config = client.get(CATALOG_SOURCE, spec["source"], spec["sourceNamespace"]), spec.get("config") or {}
    left.fields(describe(SUBSCRIPTION, found), config, ("nodeSelector", "tolerations"), "spec.config.")
    # In a site it pins the version, and somebody else's Subscription may have moved on from it long ago.
    pinned = is_ours(found) or spec.get("startingCSV") == written(found, "status.installedCSV")
    given = {
        "namespace": namespace,
        "catalog_image": catalog["spec"].get("image") if catalog and is_ours(catalog) else None,
        "starting_csv": spec.get("startingCSV") if pinned else None,
    }
    usual = check_operator({**given, "package": package}, Problems())
    dependent = {
        "catalog": spec["source"],
        "catalog_namespace": spec["sourceNamespace"],
        "channel": spec.get("channel"),
        "approval": spec.get("installPlanApproval") or "Automatic",
    }
    return unless_default(
        {**given, **dependent, "node_selector": config.get("nodeSelector"), "tolerations": config.get("tolerations")},
        namespace=usual_namespace,
        node_selector=default_selector(client.stream(NODE, metadata_only=True)),
        **{key: getattr(usual, key) for key in dependent},
    )
