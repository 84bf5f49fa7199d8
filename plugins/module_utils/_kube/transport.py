"""Single HTTP and WebSocket attempts against an API server."""

from __future__ import annotations

import shutil
import socket
import ssl
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .._core.libraries import library
from .._core.problems import Failure
from .client import Response
from .credentials import load_credentials, read_settings
from .proxies import choose_proxy

_CONNECTIONS = 16
_CONNECT_SECONDS = 10
_READ_SECONDS = 70  # past the server's own limit of a minute for one request


class HttpTransport:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        self._urllib3 = library("urllib3")
        if self._urllib3.__version__.startswith("1."):
            raise Failure(f"urllib3 {self._urllib3.__version__} is too old. Install the collection's requirements.txt.")
        self._renewal = threading.Lock()
        self._log_in()

    def _log_in(self) -> None:
        credentials = load_credentials(self._options)
        self.host, self.named_proxy = credentials.host, credentials.proxy
        self._proxy = proxy = choose_proxy(self.host, self.named_proxy, self._options)
        self._tls: dict[str, Any] = {}
        if self.host.startswith("https:"):
            tls, name = credentials.tls, credentials.server_name
            self._tls = {"ssl_context": tls, "cert_reqs": tls.verify_mode, "server_hostname": name}
        if credentials.tls.verify_mode == ssl.CERT_NONE:
            warnings.simplefilter("ignore", self._urllib3.exceptions.InsecureRequestWarning)
        settings = {"maxsize": _CONNECTIONS, "retries": False, **self._tls}
        if proxy:
            self._pool = self._urllib3.ProxyManager(proxy.url.url, proxy_headers=proxy.headers, **settings)
        else:
            self._pool = self._urllib3.PoolManager(**settings)
        self._credentials = credentials

    def stock_options(self, folder: str) -> dict[str, Any]:
        """This connection as options of kubernetes.core's modules, with its certificates and key as files in `folder`.

        Those modules take each option that is left out or null from K8S_AUTH_*, even over a kubeconfig, and an empty
        variable counts as a value. So every option is given, if only as an empty one.
        """
        with tempfile.TemporaryDirectory(prefix="cnf-tuning-") as scratch:
            settings = read_settings(self._options, scratch)
            files = {
                name: shutil.copy(settings[name], f"{folder}/{name}") if settings.get(name) else ""
                for name in ("ca_cert", "client_cert", "client_key")
            }
        token = (settings.get("authorization") or "").removeprefix("Bearer ")
        return {
            **{name: settings.get(name) or "" for name in ("username", "password", "impersonate_user")},
            **dict.fromkeys(("kubeconfig", "context", "no_proxy"), ""),
            **files,
            "host": self.host,
            "api_key": settings.get("api_key") or token,
            "validate_certs": settings.get("validate_certs") is not False,
            "impersonate_groups": settings.get("impersonate_groups") or [],
            "proxy": self._proxy.url.url if self._proxy else "",
            "proxy_headers": self._proxy.settings if self._proxy else {},
        }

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
        if "Impersonate-User" in own:
            # The server gives an account its own groups only if none is sent (kubernetes/apiserver, impersonation.go).
            usual = [pair for pair in usual if not pair[0].startswith("Impersonate-")]
        pairs = [pair for pair in usual if pair[0] not in own] + headers
        # http.client writes Latin-1, and the server reads a user's name as UTF-8.
        sent = self._urllib3.HTTPHeaderDict([(name, value.encode().decode("latin-1")) for name, value in pairs])
        timeout = self._urllib3.Timeout(connect=_CONNECT_SECONDS, read=_READ_SECONDS)
        with self._translating_errors():
            answer = self._pool.request_encode_url(
                method, self.host + target, body=body, headers=sent, timeout=timeout, redirect=False
            )
        retry_after = answer.headers.get("Retry-After", "")
        return Response(answer.status, answer.data, int(retry_after) if retry_after.isdigit() else 0)

    def websocket(self, target: str, protocols: list[str], timeout: float) -> Any:
        create_connection = library("websocket").create_connection
        with self._translating_errors():
            connected = self._connect()
        connected.settimeout(timeout)
        return create_connection(
            "ws" + self.host.removeprefix("http") + target,
            socket=connected,
            timeout=timeout,
            subprotocols=protocols,
            header=[f"{name}: {value}" for name, value in self._credentials.headers],
            redirect_limit=0,
        )

    def _connect(self) -> Any:
        """A socket on the route that requests take. Left to itself, websocket-client would choose a proxy anew."""
        proxy, server = self._proxy, self._urllib3.util.parse_url(self.host)
        server = server._replace(port=server.port or (443 if self._tls else 80))
        first = proxy.url if proxy else server
        settings = {"proxy": self._pool.proxy, "proxy_config": self._pool.proxy_config, **self._tls}
        kind = self._urllib3.connection.HTTPSConnection if self._tls else self._urllib3.connection.HTTPConnection
        connection = kind(first.host.strip("[]"), first.port, timeout=_CONNECT_SECONDS, **settings)
        if proxy:
            connection.set_tunnel(server.host, server.port, proxy.headers, proxy.url.scheme)
        connection.connect()
        return connection.sock

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except self._urllib3.exceptions.HTTPError as error:
            if _is_persistent(error):
                raise Failure(f"Cannot connect to {self.host}: {error}") from None
            raise ConnectionError(str(error)) from None


def _is_persistent(error: BaseException) -> bool:
    """A certificate that is not trusted, or a name that does not exist."""
    causes = [error.__cause__, error.__context__, *error.args]
    return any(
        isinstance(cause, ssl.SSLCertVerificationError)
        or (isinstance(cause, socket.gaierror) and cause.errno == socket.EAI_NONAME)
        for cause in causes
    )
