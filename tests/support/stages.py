"""Runs a stage on a client that a test has made."""

from ansible_collections.cnf.tuning.plugins.module_utils._kube.connection import connect
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota.override import check_override
from ansible_collections.cnf.tuning.plugins.module_utils._model.quota.projects import check_projects
from ansible_collections.cnf.tuning.plugins.module_utils._stages.base import Context, converge
from ansible_collections.cnf.tuning.plugins.module_utils._stages.quota.override import Override, OverrideSpec
from ansible_collections.cnf.tuning.plugins.module_utils._stages.quota.override_removal import OverrideRemoval
from ansible_collections.cnf.tuning.plugins.module_utils._stages.quota.removal import ProjectRemoval
from ansible_collections.cnf.tuning.plugins.module_utils._stages.quota.stage import Projects, ProjectsSpec


def context(client, timeout=None, check=False, **settings):
    ctx = Context(check, given_timeout=timeout, **settings)
    ctx.platform.client = client
    return ctx


def on_guest_of(lab, **settings):
    return context(connect({"kubeconfig": str(lab.kubeconfig("guest"))}), **settings)


def run_projects(ctx, given, state="present", **settings):
    kind = ProjectRemoval if state == "absent" else Projects
    return converge(kind(ctx, ProjectsSpec(check_projects(list(given), "projects", ctx.problems), **settings)))


def run_override(ctx, given, projects=(), state="present"):
    projects = check_projects(list(projects), "projects", ctx.problems)
    spec = OverrideSpec(check_override(given, projects, "", ctx.problems), projects)
    return converge((OverrideRemoval if state == "absent" else Override)(ctx, spec))
