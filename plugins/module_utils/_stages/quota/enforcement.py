"""Orders the projects' writes in phases, and waits until the server enforces each."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.plan import Phase, in_parallel
from ..._core.task import Task
from ..._kube.client import Client
from ..._kube.namespaces import FEW, by_namespace, read_namespaces, within
from ..._model.objects import Object, is_terminating
from ..._model.quota.manifests import uncounted
from ..._model.resources import RESOURCE_QUOTA, SERVICE_ACCOUNT
from .admission import not_in_force
from .changes import ProjectChanges

DEFAULT_TIMEOUT = 300
POLL_SECONDS = 0.2


def timeout_of(task: Task) -> float:
    return task.timeout(DEFAULT_TIMEOUT)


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


def add_phases(
    task: Task, client: Client, all_steps: Sequence[ProjectChanges], policies: Sequence[Object], fresh: bool
) -> None:
    """`fresh` says that the policies are written just before. Each `live.quotas` ends up as the server has them."""

    def written(phase: Phase) -> list[ProjectChanges]:
        return [all_steps[position] for position in phase.finished]

    def after_tightening() -> None:
        _wait_for_quotas(
            task, client, [steps for steps in all_steps if uncounted(steps.live.quotas)] + written(tighten)
        )

    def after_switching() -> None:
        # A server's cache gets namespaces in the order of their writing, so the last ones speak for all.
        samples = written(switch) or written(tighten) or [steps for steps in all_steps if fresh or steps.relax]
        _wait_for_policies(task, client, policies, samples[-FEW:])

    def after_relaxing() -> None:
        _wait_for_quotas(task, client, written(relax))
        _wait_for_policies(task, client, policies, written(relax)[-1:])
        wait_for_service_accounts(task, client, [steps.name for steps in all_steps if steps.live.namespace is None])

    tighten = task.plan.phase(*(steps.tighten for steps in all_steps), then=after_tightening)
    switch = task.plan.phase(*(steps.switch for steps in all_steps), then=after_switching)
    relax = task.plan.phase(*(steps.relax for steps in all_steps), then=after_relaxing)


def wait_for_service_accounts(task: Task, client: Client, names: Sequence[str]) -> None:
    """Until a new namespace has its default ServiceAccount, it refuses every pod."""
    pending = set(names)

    def observe() -> list[str]:
        found = within(client, SERVICE_ACCOUNT, pending, fields="metadata.name=default", metadata_only=True)
        pending.difference_update([account["metadata"]["namespace"] for account in found])
        return [f"{name} has no default ServiceAccount" for name in sorted(pending)]

    task.waiter.until("new namespaces", observe, timeout_of(task), POLL_SECONDS)


def _wait_for_quotas(task: Task, client: Client, waiting: Sequence[ProjectChanges]) -> None:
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


def _wait_for_policies(
    task: Task, client: Client, policies: Sequence[Object], samples: Sequence[ProjectChanges]
) -> None:
    def observe() -> list[str]:
        answers = in_parallel(lambda steps: not_in_force(client, policies, steps.namespace), samples)
        return [line for answer in answers for line in answer]

    task.waiter.until("the admission policies", observe, timeout_of(task), POLL_SECONDS)
