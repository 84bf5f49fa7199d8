"""Makes the planned writes stage by stage, and waits until the server enforces each stage."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.plan import in_parallel
from ..._core.task import Task
from ..._kube.client import Client
from ..._kube.namespaces import FEW, by_namespace, read_namespaces, within
from ..._model.objects import Object, describe, is_ours, is_terminating
from ..._model.quota.amounts import same_amounts
from ..._model.quota.manifests import hard_of
from ..._model.resources import RESOURCE_QUOTA, SERVICE_ACCOUNT
from .admission import not_in_force
from .changes import Steps

DEFAULT_TIMEOUT = 300
POLL_SECONDS = 0.2


def timeout_of(task: Task) -> float:
    return task.timeout(DEFAULT_TIMEOUT)


def uncounted(quotas: Sequence[Object]) -> list[str]:
    """A quota holds only what its status says, and the controller manager writes that some time later."""
    return [
        f"the controller manager has not yet counted {describe(RESOURCE_QUOTA, quota)}"
        for quota in quotas
        if is_ours(quota) and not same_amounts(hard_of(quota), quota.get("status", {}).get("hard") or {})
    ]


def wait_until_gone(task: Task, client: Client, names: Sequence[str]) -> None:
    def observe() -> list[str]:
        missing = []
        for name, namespace in read_namespaces(client, names).items():
            conditions = namespace.get("status", {}).get("conditions") or []
            why = [found.get("message", found["type"]) for found in conditions if found["status"] == "True"]
            if is_terminating(namespace):
                missing.append(f"{name} is Terminating" + "".join(f" ({text})" for text in why))
        return missing

    task.waiter.until("namespaces to go", observe, timeout_of(task), 0.5 if len(names) <= FEW else 2)


def carry_out(task: Task, client: Client, all_steps: Sequence[Steps], policies: Sequence[Object], fresh: bool) -> None:
    """`fresh` says that the policies have just been written. Each `live.quotas` ends up as the server has them."""
    created = _write(all_steps, "tighten")
    _wait_for_quotas(task, client, [steps for steps in all_steps if uncounted(steps.live.quotas)] + created)
    switched = _write(all_steps, "switch")
    # A server's cache gets namespaces in the order of their writing, so the last ones speak for all.
    witnesses = switched or created or [steps for steps in all_steps if fresh or steps.relax]
    _wait_for_policies(task, client, policies, witnesses[-FEW:])
    relaxed = _write(all_steps, "relax")
    _wait_for_quotas(task, client, relaxed)
    _wait_for_policies(task, client, policies, relaxed[-1:])
    wait_for_service_accounts(task, client, [steps.name for steps in all_steps if steps.live.namespace is None])


def wait_for_service_accounts(task: Task, client: Client, names: Sequence[str]) -> None:
    """Until a new namespace has its default ServiceAccount, it refuses every pod."""
    pending = set(names)

    def observe() -> list[str]:
        found = within(client, SERVICE_ACCOUNT, pending, fields="metadata.name=default", metadata_only=True)
        pending.difference_update([account["metadata"]["namespace"] for account in found])
        return [f"{name} has no default ServiceAccount" for name in sorted(pending)]

    task.waiter.until("new namespaces", observe, timeout_of(task), POLL_SECONDS)


def _write(all_steps: Sequence[Steps], stage: str) -> list[Steps]:
    """The projects that had writes in the stage, in the order in which they were finished."""
    finished: list[Steps] = []
    faults: list[BaseException] = []

    def write(steps: Steps) -> None:
        try:
            for change in [] if faults else getattr(steps, stage):
                change.apply()
        except BaseException as fault:
            faults.append(fault)
            raise
        finished.append(steps)

    in_parallel(write, [steps for steps in all_steps if getattr(steps, stage)])
    return finished


def _wait_for_quotas(task: Task, client: Client, waiting: Sequence[Steps]) -> None:
    pending = {steps.name: steps for steps in waiting}

    def look(names: list[str]) -> list[str]:
        missing = []
        for name, quotas in by_namespace(client, RESOURCE_QUOTA, names).items():
            pending[name].live.quotas = quotas
            missing += uncounted(quotas)
            if not uncounted(quotas):
                del pending[name]
        return missing

    # The controller works in order, so listing all is of no use before it has reached the last.
    task.waiter.until(
        "quotas to be enforced",
        lambda: look(list(pending)[-1:]) or look(list(pending)),
        timeout_of(task),
        POLL_SECONDS,
    )


def _wait_for_policies(task: Task, client: Client, policies: Sequence[Object], witnesses: Sequence[Steps]) -> None:
    def observe() -> list[str]:
        answers = in_parallel(lambda steps: not_in_force(client, policies, steps.namespace), witnesses)
        return [line for answer in answers for line in answer]

    task.waiter.until("the admission policies", observe, timeout_of(task), POLL_SECONDS)
