"""One login to a cloud, and plain requests to its services.

openstacksdk reads the configuration and keeps the token. Its resource layer is not used: it repeats or hides failed
requests in ways of its own, and its version discovery remembers a wrong address after one failed attempt.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

from .._core.libraries import library
from .._core.lock import require_lock
from .._core.problems import Failure, suggest
from .._core.secrets import secrets_in
from .._core.waiting import RequestError, Waiter
from .._model.objects import Object

_Result = TypeVar("_Result")

# Nova's first with extra specs in a flavor's listing. Its description, which holds our mark, came in 2.55.
# Placement has a project's usage from 1.9, and lists providers by trait from 1.18.
_MICROVERSIONS = {"compute": "2.61", "placement": "1.18"}
_VERSION_PATHS = {"compute": "", "network": "/v2.0", "image": "/v2", "identity": "/v3", "placement": ""}
_REQUEST_SECONDS = 60
# An address that has never answered is more likely wrong than restarting.
_FIRST_CONTACT_SECONDS = 10


def _files_in_use() -> list[str]:
    """The clouds.yaml, and the secure.yaml that may hold its passwords."""
    loader = library("openstack.config.loader")
    clouds = os.environ.get("OS_CLIENT_CONFIG_FILE") or next(filter(os.path.isfile, loader.CONFIG_FILES), "")
    optional = [os.environ.get("OS_CLIENT_SECURE_FILE", ""), *loader.SECURE_FILES]  # /etc's may be root's alone
    secure = next((path for path in optional if os.access(path, os.R_OK)), "")
    return [path for path in (clouds, secure) if path]


def _check_file(path: str, where: str) -> None:
    """The SDK passes over a file that it cannot read, and would take a cloud of the same name from the next one."""
    yaml = library("yaml")
    try:
        with open(path, encoding="utf-8") as file:
            text = file.read()
        (json.loads if path.endswith("json") else yaml.safe_load)(text)
    except OSError as error:
        raise Failure(f"{where}: cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise Failure(f"{where}: {path} cannot be read as text. Save it as UTF-8.") from None
    except (yaml.YAMLError, ValueError) as error:  # its own text can quote a password
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        hint = " It has tabs or no-break spaces; YAML needs plain spaces." if {"\t", "\xa0"} & set(text) else ""
        raise Failure(f"{where}: {path} has a syntax error{place}.{hint}") from None


def _region(given: Any, overrides: Mapping[str, Any], where: str) -> Any:
    config = library("openstack.config")
    if given is None or isinstance(given, Mapping):
        given = {**(given or {}), **overrides}
    if not given or not isinstance(given, (str, Mapping)):
        raise Failure(f"{where} must be the name of a cloud in clouds.yaml, or a mapping of the same shape.")
    try:
        if isinstance(given, Mapping):
            return config.OpenStackConfig(load_yaml_config=False, load_envvars=False).get_one(**given)
        for path in _files_in_use():
            _check_file(path, where)
        known = config.OpenStackConfig()
        if given not in known.get_cloud_names():
            if not known.config_filename:
                raise Failure(f"{where} = '{given}': no clouds.yaml was found. Set OS_CLIENT_CONFIG_FILE.")
            remediation = suggest(given, set(known.get_cloud_names()) - {"defaults"})
            raise Failure(f"{where} = '{given}': is not a cloud in {known.config_filename}. {remediation}.")
        return known.get_one(given, **overrides)
    except Failure:
        raise
    except Exception as error:  # the SDK meets a malformed entry with all kinds of exception
        raise Failure(f"{where}: the cloud's settings cannot be used: {error}") from None


def _explanation(response: Any) -> str:
    """Nova, Neutron and Keystone each wrap their message in a key of their own."""
    try:
        body = response.json()
        return str(
            next(part["message"] for part in (body, *body.values()) if isinstance(part, dict) and "message" in part)
        )
    except (ValueError, AttributeError, StopIteration):
        return str(response.reason)


class Login:
    def __init__(
        self, given: Any, overrides: Mapping[str, Any], where: str, retry_timeout: float, waiter: Waiter
    ) -> None:
        self.where, self.retry_timeout, self._waiter = where, retry_timeout, waiter
        self._region = _region(given, overrides, where)
        self._errors = library("keystoneauth1.exceptions")
        self._secrets = set(secrets_in(self._region.config.get("auth"), inside=True))
        self._answered = False
        self._session = self._attempt("reading the settings", self._region.get_session)
        self._session.timeout = self._session.timeout or _REQUEST_SECONDS
        if not hasattr(self._session.auth, "get_access"):
            raise Failure(f"{where}: its auth_type does not log in to Keystone, so it has no project.")
        what = f"logging in at {self._session.auth.auth_url}"
        self._access = self._retrying(lambda: self._attempt(what, lambda: self._session.auth.get_access(self._session)))
        self._answered = True
        self.project_id: str = self._access.project_id
        self.roles: list[str] = self._access.role_names

    def catalog_url(self, service: str, interface: Any = None) -> str | None:
        try:
            return self._access.service_catalog.url_for(
                service_type=service,
                interface=interface or self._region.get_interface(service) or "public",
                region_name=self._region.get_region_name(service) or None,
            )
        except self._errors.CatalogException:
            return None

    def _root(self, service: str) -> str:
        url = self._region.get_endpoint(service) or self.catalog_url(service)
        if not url:
            raise Failure(f"{self.where}: the catalog has no {service} service. Check region_name and interface.")
        return url.rstrip("/").removesuffix(_VERSION_PATHS[service]) + _VERSION_PATHS[service]

    def _message(self, what: str, cause: str) -> str:
        for secret in self._secrets:
            cause = cause.replace(secret, "********")
        return f"{self.where}: {what} failed: {cause.rstrip('.')}."

    def _attempt(self, what: str, work: Callable[[], _Result]) -> _Result:
        try:
            return work()
        except self._errors.HttpError as error:
            status, response = error.http_status, error.response
            cause = f"{status} {_explanation(response).rstrip('.')}" if response is not None else str(error)
            hint = ". Check the credentials, the project and their domains" if status == 401 else ""
            wait = response.headers.get("Retry-After", "") if response is not None else ""
            raise RequestError(self._message(what, cause + hint), status, int(wait) if wait.isdigit() else 0) from None
        except self._errors.SSLError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Failure(self._message(what, f"{error}. Set cacert to the cloud's authority")) from None
            raise RequestError(self._message(what, str(error)), 0) from None
        except (self._errors.ConnectionError, self._errors.DiscoveryFailure) as error:
            raise RequestError(self._message(what, f"the service cannot be reached ({error})"), 0) from None
        except (self._errors.ClientException, library("openstack.exceptions").SDKException, OSError) as error:
            raise Failure(self._message(what, str(error))) from None

    def _retrying(self, work: Callable[[], _Result]) -> _Result:
        def allowed(error: RequestError) -> float:
            self._answered = self._answered or error.status > 0
            seconds = self.retry_timeout if self._answered else min(self.retry_timeout, _FIRST_CONTACT_SECONDS)
            return seconds if error.transient else 0

        return self._waiter.retry(work, allowed)

    def send(self, service: str, method: str, path: str, body: Any = None, query: Any = None) -> Any:
        """One attempt: whether a write may be repeated is for writes.py to find out."""
        url = self._root(service) + path
        if method != "GET":
            self._attempt(f"{method} {url}", require_lock)
        headers = {"Accept": "application/json"}
        if service in _MICROVERSIONS:
            headers["OpenStack-API-Version"] = f"{service} {_MICROVERSIONS[service]}"
        response = self._attempt(
            f"{method} {url}", lambda: self._session.request(url, method, json=body, params=query, headers=headers)
        )
        try:
            return response.json() if method == "GET" else None
        except ValueError:
            raise Failure(f"{self.where}: {url} did not answer in JSON. Is it the {service} service?") from None

    def _read(self, service: str, path: str, key: str, kind: type, query: Any, absent: tuple[int, ...]) -> Object:
        """A proxy or another service can answer 200 too, and that must not be taken for "there is nothing"."""
        try:
            answer = self._retrying(lambda: self.send(service, "GET", path, query=query))
        except RequestError as error:
            if error.status in absent:
                return {key: kind()}
            raise
        part = answer.get(key) if isinstance(answer, dict) else None
        entries = part if isinstance(part, list) else ()
        if not isinstance(part, kind) or not all(isinstance(entry, dict) for entry in entries):
            wanted = f"a list of {key}" if kind is list else f"the {key}"
            url = self._root(service) + path
            raise Failure(f"{self.where}: {url} did not answer with {wanted}. Is it the {service} service?")
        return answer

    def get(self, service: str, path: str, key: str = "", query: Any = None, absent: tuple[int, ...] = ()) -> Object:
        """The mapping under `key`, by default the path's last part. It is empty for a status in `absent`."""
        key = key or path.rpartition("/")[2]
        return self._read(service, path, key, dict, query, absent)[key]

    def find(self, service: str, path: str, key: str, query: Any = None, absent: tuple[int, ...] = ()) -> list[Object]:
        """Every page of a listing. Only a link's query is followed: behind a proxy its address is often wrong."""
        found: list[Object] = []
        while True:
            page = self._read(service, path, key, list, query, absent)
            found += page[key]
            links = [link["href"] for link in page.get(f"{key}_links", ()) if link["rel"] == "next"]
            following = page.get("next") or next(iter(links), None)
            if not following or not page[key]:
                return found
            query = parse_qsl(urlsplit(following).query)
