"""Chooses the proxy for an API server. Requests and exec both follow this one choice."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from .._core.libraries import library
from .._core.problems import Failure


@dataclass(frozen=True)
class Proxy:
    url: Any  # urllib3's Url, with a port and without the login
    settings: dict[str, Any] = field(repr=False)  # as the option proxy_headers has them

    @property
    def headers(self) -> dict[str, str]:
        return library("urllib3").make_headers(**self.settings)


def choose_proxy(server: str, named: str | None, options: Mapping[str, Any]) -> Proxy | None:
    """`named` is the `proxy` option, or else the kubeconfig's `proxy-url`. It wins over the environment."""
    given = named or _variable("https_proxy" if server.startswith("https:") else "http_proxy")
    no_proxy = options.get("no_proxy") or _variable("no_proxy")
    if not given or library("kubernetes.client.rest").should_bypass_proxies(server, no_proxy):
        return None
    urllib3 = library("urllib3")
    try:
        url = urllib3.util.parse_url(given if "://" in given else f"http://{given}")
    except ValueError:  # its message quotes the URL, which may hold a password
        url = urllib3.util.Url()
    if url.scheme not in ("http", "https") or not url.host:
        raise Failure(
            f"The proxy for {server} is not an http:// or https:// URL. SOCKS is not supported. Correct the proxy"
            " option, the kubeconfig's proxy-url or HTTPS_PROXY, or name the server in no_proxy."
        )
    login = url.auth and unquote(url.auth if ":" in url.auth else f"{url.auth}:")
    headers = {key: value for key, value in (options.get("proxy_headers") or {}).items() if value}
    port = url.port or (443 if url.scheme == "https" else 80)
    return Proxy(url._replace(auth=None, port=port), {"proxy_basic_auth": login, **headers})


def _variable(name: str) -> str:
    """The upper-case spelling wins, as in kubectl."""
    return os.environ.get(name.upper()) or os.environ.get(name) or ""
