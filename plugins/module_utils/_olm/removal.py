"""Plans and makes the removal of what was installed for an operator, once nothing uses it."""

from __future__ import annotations

from .._core.grace import wait
from .._core.task import Task
from .._core.words import some
from .._kube.client import Client
from .._kube.edits import plan_delete, plan_edit
from .._model.objects import Object, annotations_of, describe, is_ours, is_terminating, name_of
from .._model.resources import NAMESPACE, Resource
from .namespaces import plan_namespace_removal, planned_deletions
from .state import (
    BROUGHT,
    CATALOG_SOURCE,
    CRD,
    CSV,
    OPERATOR_GROUP,
    REMOVING,
    SUBSCRIPTION,
    Installation,
    read_installation,
)


def _owned_kinds(csv: Object) -> list[Object]:
    return (csv["spec"].get("customresourcedefinitions") or {}).get("owned") or []


def _brought_crds(client: Client, found: Installation) -> list[Object]:
    """The operator's CRDs that are no older than our installation, unless another installation of it needs them."""
    if any(item is not found.subscription for item in found.of_package):
        return []
    if found.subscription is None and found.csv is None:
        names = {name for csv in found.own_csvs for name in annotations_of(csv).get(BROUGHT, "").split(",") if name}
        since = ""
    else:
        names = {owned["name"] for csv in found.own_csvs for owned in _owned_kinds(csv)}
        # Either may have been deleted by hand, and made again.
        since = min(item["metadata"]["creationTimestamp"] for item in (found.subscription, found.own_group) if item)
    present = filter(None, (client.get(CRD, name) for name in sorted(names)))
    return [crd for crd in present if crd["metadata"]["creationTimestamp"] >= since]


def users_of(task: Task, client: Client, found: Installation) -> list[str]:
    """The objects of the operator's kinds that will stay, but for those that it makes itself."""
    kinds = set()
    for csv in found.own_csvs:
        for owned in _owned_kinds(csv):
            plural, _dot, group = owned["name"].partition(".")
            kinds.add(Resource(f"{group}/{owned['version']}", owned["kind"], plural))
    names = {kind.kind for kind in kinds}
    users = {
        describe(kind, item)
        for kind in kinds
        for item in client.find(kind)
        if not any(owner["kind"] in names for owner in item["metadata"].get("ownerReferences") or [])
    }
    return sorted(users - planned_deletions(task))


class Removal:
    """Making one plans, and `add_phase` gives the writes their place. Deletions planned by then count as made."""

    def __init__(self, task: Task, client: Client, found: Installation) -> None:
        self._task, self._client, self._found = task, client, found
        self._crds: list[str] = []
        start = len(task.plan.changes)
        self.kept_for = [] if found.foreign else users_of(task, client, found)
        if self.kept_for:
            task.problems.warn(found.operator.package, None, f"is kept for {some(self.kept_for)}")
        elif not found.foreign:
            self._plan_operator()
            self._plan_surroundings()
        self.changes = task.plan.changes[start:]
        namespace = found.namespace
        unfinished = namespace and is_ours(namespace) and is_terminating(namespace)
        self.missing = [f"Namespace {found.operator.namespace} is terminating"] if unfinished else []

    def add_phase(self) -> None:
        self._task.plan.phase(self.changes, then=self._wait)

    def _wait(self) -> None:
        if self.changes or self.missing:
            wait(self._task, f"the removal of {self._found.operator.package}", self._left)
            self.missing = []

    def _left(self) -> list[str]:
        found = read_installation(self._client, self._found.operator)
        left = [describe(CSV, csv) for csv in found.own_csvs if REMOVING in annotations_of(csv)]
        left += [f"{CRD.kind} {name}" for name in self._crds if self._client.get(CRD, name)]
        if found.namespace and is_terminating(found.namespace):
            conditions = found.namespace.get("status", {}).get("conditions") or []
            reasons = [entry.get("message", "") for entry in conditions if entry["status"] == "True"]
            left.append(
                " ".join([describe(NAMESPACE, found.namespace), "is terminating", *map("({})".format, reasons)])
            )
        return left

    def _delete(self, resource: Resource, item: Object) -> None:
        plan_delete(self._task.plan, self._client, resource, item)

    def _plan_operator(self) -> None:
        """The Subscription goes first, or OLM installs again. The annotation tells a rerun whose CSV is left."""
        found = self._found
        self._crds = [name_of(crd) for crd in _brought_crds(self._client, found)]

        def annotate(csv: Object) -> None:
            annotations = {REMOVING: found.operator.package, BROUGHT: ",".join(self._crds)}
            csv["metadata"]["annotations"] = {**annotations_of(csv), **annotations}

        if found.subscription:
            for csv in found.own_csvs:
                plan_edit(self._task.plan, self._client, CSV, csv, annotate)
            self._delete(SUBSCRIPTION, found.subscription)
        for name in self._crds:
            self._delete(CRD, {"metadata": {"name": name}})
        for csv in found.own_csvs:
            self._delete(CSV, csv)

    def _plan_surroundings(self) -> None:
        found, namespace = self._found, self._found.operator.namespace
        others = [item for item in found.subscriptions if item is not found.subscription]
        sources = {(item["spec"]["sourceNamespace"], item["spec"]["source"]) for item in others}
        catalogs = {name_of(item): item for item in self._client.find(CATALOG_SOURCE, namespace)}
        elsewhere = [found.catalog] if found.catalog and found.operator.catalog_namespace != namespace else []
        for catalog in [*catalogs.values(), *elsewhere]:
            if is_ours(catalog) and (catalog["metadata"]["namespace"], name_of(catalog)) not in sources:
                self._delete(CATALOG_SOURCE, catalog)
        shared = len(found.csvs) > len(found.own_csvs) or any(it["metadata"]["namespace"] == namespace for it in others)
        if not shared:
            for group in filter(is_ours, found.groups):
                self._delete(OPERATOR_GROUP, group)
            plan_namespace_removal(self._task, self._client, found.namespace)
