"""A cloud as the cluster's project sees it, with the administrator's login beside it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from .._core.plan import Change
from .._core.problems import Failure
from .._core.waiting import RequestError, Waiter
from .._model.flavor_layout import SIZES
from .._model.objects import Object
from .login import Login
from .ownership import without_tags
from .quota import headroom

DEFAULT_RETRY_TIMEOUT = 90
# Listings that the default policies keep to administrators.
_ADMIN_PROBES = {"compute": ("/os-aggregates", "aggregates"), "network": ("/quotas", "quotas")}

# openstack.cloud's options, each with its key in clouds.yaml. Those that say who logs in are not for the administrator.
_ROUTE = {
    "region_name": "region_name",
    "interface": "interface",
    "api_timeout": "api_timeout",
    "validate_certs": "verify",
    "ca_cert": "cacert",
}
LOGIN_OPTIONS = {**_ROUTE, "auth": "auth", "auth_type": "auth_type", "client_cert": "cert", "client_key": "key"}

NOT_IN_CLOUD = "not_in_cloud"  # the code of an error about a flavor or a network that the project cannot see


def specs_target(flavor: str) -> str:
    return f"extra specs of flavor {flavor}"


def removed_specs(changes: Iterable[Change], flavor: str) -> set[str]:
    own = (change for change in changes if change.target == specs_target(flavor))
    return {key for change in own for key in change.before or () if key not in (change.after or ())}


class Cloud:
    """Logs in when first needed, and remembers what it has read until forget()."""

    def __init__(
        self,
        settings: Mapping[str, Any],
        where: str = "cnf_openstack",
        retry_timeout: float = DEFAULT_RETRY_TIMEOUT,
        waiter: Waiter | None = None,
    ) -> None:
        self._settings, self._prefix = settings, f"{where}." if where else ""
        self.retry_timeout, self._waiter = retry_timeout, waiter or Waiter()
        self.has_admin = bool(settings.get("admin_cloud"))
        self.admin_variable = f"{self._prefix}admin_cloud"
        self.ask_admin = f"Set {self.admin_variable}, or ask the cloud's administrator for it"
        self._read: dict[tuple[str, ...], Any] = {}

    def _login(self, name: str, options: Mapping[str, str]) -> Login:
        given = {
            key: self._settings[option] for option, key in options.items() if self._settings.get(option) is not None
        }
        return Login(self._settings.get(name), given, f"{self._prefix}{name}", self.retry_timeout, self._waiter)

    @cached_property
    def project(self) -> Login:
        login = self._login("cloud", LOGIN_OPTIONS)
        if not login.project_id:
            raise Failure(f"{login.where}: the login has no project. Give project_name or project_id under auth.")
        return login

    @cached_property
    def admin(self) -> Login:
        project = self.project
        login = self._login("admin_cloud", _ROUTE)
        ours, theirs = (urlsplit(each.catalog_url("compute", "public") or "").netloc for each in (project, login))
        if ours and theirs and ours != theirs:
            raise Failure(f"{login.where} is another cloud or region than {project.where}: {theirs}, not {ours}.")
        return login

    def log_in(self) -> list[Login]:
        """Finds bad credentials now, also the administrator's."""
        return [self.project, self.admin] if self.has_admin else [self.project]

    def require_admin(self, service: str) -> None:
        """Others are shown less than there is, and would be refused only at the first write."""
        try:
            if "admin" not in self.admin.roles:
                self.admin.find(service, *_ADMIN_PROBES[service])
        except RequestError as error:
            if error.status != 403:
                raise
            remediation = "Give it the admin role, or leave it out to use what exists"
            raise Failure(
                f"{self.admin_variable} is no administrator of the {service} service. {remediation}."
            ) from None

    def forget(self) -> None:
        self._read.clear()

    def _remembered(self, read: Callable[[], Any], *key: str) -> Any:
        if key not in self._read:
            self._read[key] = read()
        return self._read[key]

    def _only(self, found: list[Object], kind: str, name: str, remediation: str) -> Object | None:
        named = [each for each in found if each["name"] == name]
        if len(named) > 1:
            ids = ", ".join(sorted(each["id"] for each in named))
            raise Failure(f"The cluster's project sees {len(named)} {kind}s named '{name}': {ids}. {remediation}.")
        return named[0] if named else None

    def flavors(self) -> list[Object]:
        """As Nova gives them, tags included."""
        return self._remembered(lambda: self.project.find("compute", "/flavors/detail", "flavors"), "flavors")

    def flavor(self, name: str) -> Object | None:
        found = self._only(self.flavors(), "flavor", name, "Use a name of its own for each")
        if found is None:
            return None
        sizes = {key: found[key] for key in ("id", "name", *SIZES)}
        return {**sizes, "extra_specs": without_tags(found.get("extra_specs") or {})}

    def networks(self, **query: str) -> list[Object]:
        return self._remembered(lambda: self.project.find("network", "/networks", "networks", query), repr(query))

    def network(self, name: str) -> Object | None:
        return self._only(self.networks(name=name), "network", name, "Rename all but one, or give the network's id")

    def servers(self) -> list[Object]:
        return self._remembered(lambda: self.project.find("compute", "/servers/detail", "servers"), "servers")

    def booted_from(self, flavor: str) -> list[Object]:
        """The project's servers whose own copy of their flavor has this name."""
        return [server for server in self.servers() if server.get("flavor", {}).get("original_name") == flavor]

    def has_image(self, name: str) -> bool:
        images = self._remembered(
            lambda: self.project.find("image", "/images", "images", {"name": name}), "image", name
        )
        return any(image["name"] == name and image["status"] == "active" for image in images)

    def headroom(self) -> dict[str, int | None]:
        return self._remembered(lambda: headroom(self.project, self.admin if self.has_admin else None), "headroom")
