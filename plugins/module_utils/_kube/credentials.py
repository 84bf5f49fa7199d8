"""Turns kubernetes.core's connection options into an address, a TLS context and headers, with no file left behind."""

from __future__ import annotations

import base64
import ssl
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from .._core.problems import Failure
from .kubeconfig import read_kubeconfig


@dataclass(frozen=True)
class Credentials:
    host: str
    tls: ssl.SSLContext
    server_name: str | None = None
    proxy: str | None = None
    headers: list[tuple[str, str]] = field(default_factory=list, repr=False)


def read_settings(options: Mapping[str, Any], folder: str) -> dict[str, Any]:
    """Options override the kubeconfig, which is not read at all if they name a host and a way to log in."""
    stands_alone = options.get("host") and any(options.get(key) for key in ("api_key", "password", "client_key"))
    settings = {} if stands_alone else read_kubeconfig(options, folder)
    return {**settings, **{key: value for key, value in options.items() if value is not None}}


def load_credentials(options: Mapping[str, Any]) -> Credentials:
    # Embedded keys are on disk only until the context has read them.
    with tempfile.TemporaryDirectory(prefix="cnf-tuning-") as folder:
        settings = read_settings(options, folder)
        tls = _tls_context(settings)
    headers = []
    if settings.get("api_key"):
        headers.append(("Authorization", f"Bearer {settings['api_key'].strip()}"))
    elif settings.get("username") and settings.get("password"):
        pair = f"{settings['username']}:{settings['password']}".encode()
        headers.append(("Authorization", f"Basic {base64.b64encode(pair).decode()}"))
    elif settings.get("authorization"):
        headers.append(("Authorization", settings["authorization"]))
    headers += _impersonation(options, settings.get("identity") or {})
    host = settings["host"].rstrip("/")
    host = host if "://" in host else f"https://{host}"
    return Credentials(host, tls, settings.get("server_name"), settings.get("proxy"), headers)


def _impersonation(options: Mapping[str, Any], identity: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The headers that kubectl sends for a kubeconfig's `as` keys. A user that an option names replaces them all."""
    if options.get("impersonate_user"):
        identity = {"as": options["impersonate_user"]}
    groups = options.get("impersonate_groups") or identity.get("as-groups") or []
    extra = identity.get("as-user-extra") or {}
    if not isinstance(extra, Mapping) or not all(isinstance(values, list) for values in (groups, *extra.values())):
        raise Failure("In the kubeconfig, as-groups must be a list, and as-user-extra a mapping of lists.")
    pairs = [("User", identity.get("as")), ("Uid", identity.get("as-uid")), *(("Group", group) for group in groups)]
    pairs += [(f"Extra-{quote(str(key), safe='')}", value) for key, values in extra.items() for value in values]
    return [(f"Impersonate-{name}", str(value)) for name, value in pairs if value not in (None, "")]


def _tls_context(settings: Mapping[str, Any]) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.get("ca_cert"))
        # Python 3.13 turns this on, and it refuses cluster CAs that Go's clients accept.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if settings.get("validate_certs") is False:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        if settings.get("client_cert"):
            context.load_cert_chain(settings["client_cert"], settings.get("client_key"))
    except OSError as error:
        raise Failure(f"The CA or client certificate for {settings['host']} cannot be read: {error}") from None
    return context
