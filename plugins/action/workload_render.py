# Copyright (c) The cnf.tuning maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import re
import shlex
import time
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.plugins.action import ActionBase

from ..module_utils._core.problems import Failure

_LONGEST_ERROR = 2000


class ActionModule(ActionBase):
    """Has the module say how to render, and renders with kubernetes.core. Errors are results, which no_log spares."""

    TRANSFERS_FILES = True

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        if not self._task.no_log:
            raise AnsibleActionFail("The result holds the charts' Secrets, so this task needs no_log: true.")
        self._task.check_mode = False  # helm_template renders nothing in check mode
        super().run(tmp, task_vars)
        self._variables = task_vars
        try:
            plan = self._execute_module(module_name="cnf.tuning.workload_render", task_vars=task_vars)
            if plan.get("failed"):
                return {"changed": False, "rendered": {"*": {"error": plan.get("msg")}}}
            rendered = {name: self._render(source, plan) for name, source in plan["sources"].items()}
            return {"changed": False, "rendered": rendered}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def _render(self, source: dict[str, Any], plan: dict[str, Any]) -> dict[str, Any]:
        try:
            if "folder" in source:
                return {"texts": self._kustomize(source["folder"])}
            return source if "error" in source else self._chart(source, plan)
        except (AnsibleError, Failure) as error:
            text = re.sub(r"(?<=://)[^/\s]*@|Use --debug flag.*", "", str(error))  # an address can hold a password
            return {"error": " ".join(text.split())[-_LONGEST_ERROR:]}

    def _kustomize(self, folder: str) -> list[str]:
        plugins = self._shared_loader_obj.lookup_loader
        lookup = plugins.get("kubernetes.core.kustomize", loader=self._loader, templar=self._templar)
        if not lookup:
            raise Failure("the collection kubernetes.core is not installed")
        return lookup.run([], self._variables, dir=folder)

    def _chart(self, source: dict[str, Any], plan: dict[str, Any]) -> dict[str, Any]:
        # Every run loads this action, but only one with a chart needs the model.
        from ..module_utils._model.workload.charts import apis_of_crds

        shell, apis = self._connection._shell, plan["api_versions"]
        values = self._transfer_data(shell.join_path(shell.tmpdir, "values.yaml"), source["values"])
        self._fixup_perms2((shell.tmpdir, values), execute=False)

        def template() -> str:
            flags = [f"--api-versions={name}" for name in apis]
            flags += [f"--kube-version={plan['kube_version']}"] if plan["kube_version"] else []
            arguments = {key: value for key, value in source["arguments"].items() if value}
            # helm_template has no options for these two, and puts the release's name on its command line as it is.
            arguments["release_name"] += f" {shlex.join(flags)}"
            arguments["values_files"] = [*source["arguments"]["values_files"], shlex.quote(values)]
            result = self._execute_module("kubernetes.core.helm_template", arguments, task_vars=self._variables)
            if result.get("failed"):
                # After a failure of helm itself, `msg` also has what it printed of the manifests.
                reason = result["stderr"] if "stderr" in result else result.get("msg")
                raise Failure(". ".join(filter(None, (str(reason).strip(), source["hint"]))))
            # From 4.2.1, Helm prints what it has pulled from a registry before the first document.
            return result["stdout"].partition("---\n")[2]

        first = template()
        # Helm installs what is in crds/ before it renders, so a chart sees those kinds on its first install too.
        if own := [name for name in apis_of_crds(first) if name not in apis]:
            apis = [*apis, *own]
            first = template()
        time.sleep(1 - time.time() % 1)  # so that the time of day differs, like all else that is generated
        texts = list(dict.fromkeys((first, template())))
        return {"texts": texts, "values": source["digest"], "warning": plan.get("assumed")}
