"""Single HTTP and WebSocket attempts against an API server."""

from __future__ import annotations

import os
import socket
import ssl
import threading
import warnings
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from .._common.libraries import library
from .._common.problems import Failure
from .client import Response
from .credentials import load_credentials

_CONNECTIONS = 16
_CONNECT_SECONDS = 10
_READ_SECONDS = 70  # past the server's own limit of a minute for one request


class HttpTransport:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        self._urllib3 = library("urllib3")
        self._renewal = threading.Lock()
        self._log_in()

    def _log_in(self) -> None:
        credentials = load_credentials(self._options)
        self.host = credentials.host
        no_proxy = self._options.get("no_proxy") or os.environ.get("NO_PROXY") or os.environ.get("no_proxy") or ""
        direct = proxy_bypass_environment(urlsplit(self.host).netloc, {"no": no_proxy})
        self._proxy = None if direct else credentials.proxy
        settings: dict[str, Any] = {"maxsize": _CONNECTIONS, "retries": False}
        if self.host.startswith("https:"):
            settings.update(ssl_context=credentials.tls, cert_reqs=credentials.tls.verify_mode)
            if credentials.server_name:
                settings["server_hostname"] = credentials.server_name
        if credentials.tls.verify_mode == ssl.CERT_NONE:
            warnings.simplefilter("ignore", self._urllib3.exceptions.InsecureRequestWarning)
        if self._proxy:
            given = {"proxy_basic_auth": ":".join(self._proxy_login() or ()) or None}
            given.update({key: value for key, value in (self._options.get("proxy_headers") or {}).items() if value})
            headers = self._urllib3.make_headers(**given)
            self._pool = self._urllib3.ProxyManager(self._proxy, proxy_headers=headers, **settings)
        else:
            self._pool = self._urllib3.PoolManager(**settings)
        self._credentials = credentials

    def _proxy_login(self) -> tuple[str, str] | None:
        proxy = urlsplit(self._proxy or "")
        return (unquote(proxy.username), unquote(proxy.password or "")) if proxy.username else None

    def send(self, method: str, target: str, body: bytes | None, headers: list[tuple[str, str]]) -> Response:
        used = self._credentials
        response = self._attempt(method, target, body, headers)
        if response.status == 401:
            # A token from an exec plugin or a mounted file can expire during a rollout.
            with self._renewal:
                if self._credentials is used:
                    self._log_in()
            response = self._attempt(method, target, body, headers)
        return response

    def _attempt(self, method: str, target: str, body: bytes | None, headers: list[tuple[str, str]]) -> Response:
        own = {name for name, _value in headers}
        usual = [("User-Agent", "cnf.tuning"), ("Accept", "application/json, */*"), *self._credentials.headers]
        sent = library("urllib3._collections").HTTPHeaderDict([pair for pair in usual if pair[0] not in own] + headers)
        timeout = self._urllib3.Timeout(connect=_CONNECT_SECONDS, read=_READ_SECONDS)
        try:
            answer = self._pool.request_encode_url(
                method, self.host + target, body=body, headers=sent, timeout=timeout, redirect=False
            )
        except self._urllib3.exceptions.HTTPError as error:
            if _is_lasting(error):
                raise Failure(f"Cannot connect to {self.host}: {error}") from None
            raise ConnectionError(str(error)) from None
        retry_after = answer.headers.get("Retry-After", "")
        return Response(answer.status, answer.data, int(retry_after) if retry_after.isdigit() else 0)

    def websocket(self, target: str, protocols: list[str], timeout: float) -> Any:
        proxy = urlsplit(self._proxy or "")
        tls: dict[str, Any] = {"context": self._credentials.tls}
        if self._credentials.server_name:
            tls["server_hostname"] = self._credentials.server_name
        return library("websocket").create_connection(
            "ws" + self.host.removeprefix("http") + target,
            timeout=timeout,
            subprotocols=protocols,
            header=[f"{name}: {value}" for name, value in self._credentials.headers],
            sslopt=tls,
            http_proxy_host=proxy.hostname,
            http_proxy_port=proxy.port,
            http_proxy_auth=self._proxy_login(),
            http_no_proxy=None if self._proxy else ["*"],
        )


def _is_lasting(error: BaseException) -> bool:
    """A certificate that is not trusted, or a name that does not exist."""
    causes = [error.__cause__, error.__context__, *error.args]
    return any(
        isinstance(cause, ssl.SSLCertVerificationError)
        or (isinstance(cause, socket.gaierror) and cause.errno == socket.EAI_NONAME)
        for cause in causes
    )
