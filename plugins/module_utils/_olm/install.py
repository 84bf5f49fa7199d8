"""Plans and makes an operator's installation."""

from __future__ import annotations

import time

from .._core.grace import wait
from .._core.plan import Change
from .._core.problems import suggest
from .._core.task import Task
from .._core.waiting import Missing, texts
from .._core.words import some
from .._kube.client import ApiError, Client
from .._kube.edits import plan_create, plan_delete, plan_edit
from .._model.objects import Object, is_ours, is_terminating, name_of, new_object
from .._model.resources import NAMESPACE, NODE, Resource
from .approval import objection, versions_in, wants_a_version
from .placement import default_selector
from .state import (
    CATALOG_SOURCE,
    CSV,
    INSTALL_PLAN,
    OPERATOR_GROUP,
    PACKAGE_MANIFEST,
    SUBSCRIPTION,
    Installation,
    read_installation,
    status_of,
    unapproved_plan,
)
from .status import missing_from, upgrade_trouble

_SOURCE_FIELDS = ("source", "sourceNamespace", "channel")


def _needs_other_namespaces(csv: Object) -> bool:
    """Such an operator runs only because somebody has widened our group."""
    return {"type": "OwnNamespace", "supported": False} in (csv["spec"].get("installModes") or [])


class Install:
    """Making one reports problems and plans; `add_phase` then gives the writes their place in the plan."""

    def __init__(self, task: Task, client: Client, found: Installation) -> None:
        self._task, self._client, self.found = task, client, found
        self._operator = operator = found.operator
        self.upgrade: str | None = None
        start = len(task.plan.changes)
        self._check_place()
        if self.found.foreign:
            self._warn_of_differences()
        else:
            self._plan_namespace()
            self._plan_catalog()
            self._plan_subscription()
            self._plan_tie()
        self.changes = task.plan.changes[start:]
        self.missing = texts(self._observe(approve=task.check_mode))
        subscribes = any(it.action == "create" and it.target.startswith(SUBSCRIPTION.kind) for it in self.changes)
        if task.check_mode and subscribes and self.found.csv is None and operator.approval == "Manual":
            plans = [{"spec": {"approved": approved}} for approved in (False, True)]
            task.plan.add(f"InstallPlan {operator.namespace}/(the first install)", plans[0], plans[1], lambda: None)

    def add_phase(self) -> None:
        self._task.plan.phase(self.changes, then=self._wait)

    def _wait(self) -> None:
        if self.changes or self.missing:
            wait(self._task, f"the operator {self._operator.package}", self._look_again)
            self.missing = []

    def result(self) -> Object:
        csv = self.found.csv
        return {
            "csv": name_of(csv) if csv else None,
            "version": csv["spec"].get("version") if csv else None,
            "upgrade": self.upgrade,
        }

    def _look_again(self) -> list[Missing]:
        self.found = read_installation(self._client, self._operator)
        return self._observe(approve=True)

    def _observe(self, approve: bool) -> list[Missing]:
        missing = missing_from(self._client, self.found)
        plan = unapproved_plan(self._client, self.found)
        self.upgrade = None
        if not wants_a_version(self.found):
            self.upgrade = status_of(self.found.subscription).get("currentCSV") if plan else None
            for line in [] if missing else upgrade_trouble(self.found):
                self._task.problems.warn(self._operator.package, None, f"runs, but cannot be upgraded: {line}")
        elif plan:
            reason = objection(self.found, plan)
            if reason:
                missing.append(reason)
            elif approve:
                self._approve(plan)
        return missing

    def _approve(self, plan: Object) -> None:
        change = plan_edit(
            self._task.plan, self._client, INSTALL_PLAN, plan, lambda item: item["spec"].update(approved=True)
        )
        if change and not self._task.check_mode:
            change.apply()

    def _error(self, key: str, reason: str, remediation: str) -> None:
        self._task.problems.error(self._operator.prefix + key, getattr(self._operator, key), reason, remediation)

    def _create(self, resource: Resource, name: str, namespace: str, spec: Object) -> Change:
        return plan_create(self._task.plan, self._client, resource, new_object(resource, name, namespace, spec=spec))

    def _check_place(self) -> None:
        found = self.found
        if len(found.groups) > 1:
            names = ", ".join(sorted(map(name_of, found.groups)))
            self._error("namespace", f"has the OperatorGroups {names}, and OLM needs exactly one", "Keep one")
        if found.subscription is None and found.of_package:
            other = found.of_package[0]["metadata"]["namespace"]
            self._error("namespace", f"{self._operator.package} is already installed in '{other}'", "Name that one")
        if found.namespace and is_terminating(found.namespace):
            self._error("namespace", "is being deleted", "Run again once it is gone")
        if not found.subscriptions and not self._client.resources(SUBSCRIPTION.api_version):
            reason = f"cannot be installed, since {self._client.transport.host} has no Operator Lifecycle Manager"
            self._task.problems.error(self._operator.package, None, reason, "Check that this is the intended cluster")

    def _warn_of_differences(self) -> None:
        subscription, csv, operator = self.found.subscription, self.found.csv, self._operator
        if subscription is None:
            self._task.problems.warn(
                operator.package, None, "is installed without a Subscription, and is used as it is"
            )
            return
        wanted = {"source": operator.catalog, "channel": operator.channel}
        differing = [key for key, value in wanted.items() if subscription["spec"].get(key, value) != value]
        if operator.approval == "Manual" and subscription["spec"].get("installPlanApproval") != "Manual":
            differing.append("installPlanApproval")
        if operator.pin and csv and name_of(csv) != operator.pin:
            differing.append("version")
        config = subscription["spec"].get("config") or {}
        placing = {"nodeSelector": operator.node_selector, "tolerations": operator.tolerations}
        differing += [key for key, value in placing.items() if value and config.get(key) != value]
        if differing:
            reason = f"somebody else's Subscription {name_of(subscription)} is used as it is, with another "
            self._task.problems.warn(
                operator.package, None, reason + ", ".join(differing), "Change it where it is kept"
            )

    def _plan_namespace(self) -> None:
        name = self._operator.namespace
        if self.found.namespace is None:
            namespace = new_object(NAMESPACE, name)
            namespace["metadata"]["annotations"] = {"workload.openshift.io/allowed": "management"}
            plan_create(self._task.plan, self._client, NAMESPACE, namespace)
        if not self.found.groups:
            self._create(OPERATOR_GROUP, self._operator.package, name, {"targetNamespaces": [name]})
        elif self.found.own_group and not any(map(_needs_other_namespaces, self.found.csvs)):

            def edit(group: Object) -> None:
                group["spec"] = {**(group.get("spec") or {}), "targetNamespaces": [name]}

            plan_edit(self._task.plan, self._client, OPERATOR_GROUP, self.found.own_group, edit)

    def _plan_catalog(self) -> None:
        operator, live, image = self._operator, self.found.catalog, self._operator.catalog_image
        if live is None and not image:
            known = map(name_of, self._client.find(CATALOG_SOURCE, operator.catalog_namespace))
            reason = f"is no CatalogSource of the namespace '{operator.catalog_namespace}'"
            self._error("catalog", reason, suggest(operator.catalog, known))
        elif live is None:
            home = operator.catalog_namespace
            if home != operator.namespace and self._client.get(NAMESPACE, home) is None:
                self._error("catalog_namespace", "does not exist", "Leave it out to use the operator's namespace")
            self._create(CATALOG_SOURCE, operator.catalog, home, {"sourceType": "grpc", "image": image})
        elif image and is_ours(live):
            plan_edit(self._task.plan, self._client, CATALOG_SOURCE, live, lambda it: it["spec"].update(image=image))
        elif image and live["spec"].get("image") != image:
            self._error("catalog", "is somebody else's CatalogSource, with another image", "Choose another name")

    def _plan_subscription(self) -> None:
        operator, live = self._operator, self.found.subscription
        fields = {
            "name": operator.package,
            "source": operator.catalog,
            "sourceNamespace": operator.catalog_namespace,
            "channel": operator.channel,
            "installPlanApproval": operator.approval,
            "startingCSV": operator.starting_csv,
        }
        placing = {
            "nodeSelector": operator.node_selector or default_selector(self._client.find(NODE)),
            "tolerations": operator.tolerations,
        }

        def edit(item: Object) -> None:
            config = {key: value for key, value in {**item["spec"].get("config", {}), **placing}.items() if value}
            item["spec"] = {key: value for key, value in {**item["spec"], **fields, "config": config}.items() if value}

        if live and status_of(live).get("installedCSV") and not self.found.own_csvs:
            # OLM does not install a deleted version again: the Subscription goes on waiting for its finished plan.
            plan_delete(self._task.plan, self._client, SUBSCRIPTION, live)
            live = None
        if live is None:
            # What an interrupted removal left would keep OLM from resolving the new Subscription.
            for csv in self.found.own_csvs:
                if csv is not self.found.csv:
                    plan_delete(self._task.plan, self._client, CSV, csv)
            wanted: Object = {"spec": {}}
            edit(wanted)
            self._create(SUBSCRIPTION, operator.package, operator.namespace, wanted["spec"])
            self._check_offer()
        elif plan_edit(self._task.plan, self._client, SUBSCRIPTION, live, edit):
            self._check_offer()
            same_source = all(live["spec"].get(key) == fields[key] for key in _SOURCE_FIELDS)
            same_image = operator.catalog_image in (None, (self.found.catalog or {}).get("spec", {}).get("image"))
            if same_source and same_image:
                self._check_pin()

    def _plan_tie(self) -> None:
        """Names the running version in the status of a Subscription that replaces a deleted one.

        OLM knows of no other tie, and resolves nothing while a version has none (csvSource.Snapshot). Installing again
        would take the service accounts from the operator's running pods, and could upgrade it.
        """
        csv, operator = self.found.csv, self._operator
        if csv is None or not self.found.is_untied:
            return
        name = name_of(self.found.subscription) if self.found.subscription else operator.package
        status = {"currentCSV": name_of(csv), "installedCSV": name_of(csv)}

        def write() -> None:
            now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self._task.waiter.date()))
            path, patch = SUBSCRIPTION.path(name, operator.namespace), {"status": {**status, "lastUpdated": now}}
            self._client.request("PATCH", f"{path}/status", patch, content_type="application/merge-patch+json")

        target = f"{SUBSCRIPTION.kind} {operator.namespace}/{name} (its status)"
        self._task.plan.add(target, {"status": {}}, {"status": status}, write)

    def _check_offer(self) -> None:
        """Compares with the catalog's listing. That lags and can be down, so OLM has the last word on the rest."""
        operator = self._operator
        if operator.catalog_image:
            return
        labels, fields = f"catalog={operator.catalog}", f"metadata.name={operator.package}"
        try:
            listed = list(
                self._client.stream(PACKAGE_MANIFEST, operator.catalog_namespace, labels, fields, retry_timeout=0)
            )
        except ApiError:
            return
        channels = {entry["name"]: entry for item in listed for entry in status_of(item).get("channels") or []}
        if channels and operator.channel not in channels:
            self._error("channel", f"is no channel of {operator.package}", f"Known: {', '.join(sorted(channels))}")
        names = [entry["name"] for entry in channels.get(operator.channel, {}).get("entries") or []]
        if names and operator.starting_csv not in (None, *names, *map(name_of, self.found.own_csvs)):
            self._error("starting_csv", f"is not in the channel {operator.channel}", f"Known: {some(names, 20)}")

    def _check_pin(self) -> None:
        found = self.found
        if found.csv is None or not wants_a_version(found):
            return
        plan, installed = unapproved_plan(self._client, found), name_of(found.csv)
        if plan and self._operator.pin not in versions_in(plan):
            reason = f"is not OLM's next step from {installed}, which is {', '.join(versions_in(plan))}"
            self._error("starting_csv", reason, "Pin each version on the way in turn")
        elif not plan and status_of(found.subscription).get("state") == "AtLatestKnown":
            reason = f"cannot be reached: {installed} is installed, and OLM has no upgrade and never downgrades"
            self._error("starting_csv", reason, "Pin the installed version, or remove the operator first")
