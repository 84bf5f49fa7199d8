"""Turns kubernetes.core's connection options into an address, a TLS context and headers, with no file left behind."""

from __future__ import annotations

import base64
import os
import ssl
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._common.libraries import library
from .._common.problems import Failure


@dataclass(frozen=True)
class Credentials:
    host: str
    tls: ssl.SSLContext
    server_name: str | None = None
    proxy: str | None = None
    headers: list[tuple[str, str]] = field(default_factory=list, repr=False)


def load_credentials(options: Mapping[str, Any]) -> Credentials:
    """Options override the kubeconfig, which is not read at all if they name a host and a way to log in."""
    # The loader puts embedded keys into files, as OpenSSL wants them. They last only until the context has read them.
    with tempfile.TemporaryDirectory(prefix="cnf-tuning-") as folder:
        stands_alone = options.get("host") and any(options.get(key) for key in ("api_key", "password", "client_key"))
        settings = {} if stands_alone else _from_kubeconfig(options, folder)
        settings.update({key: value for key, value in options.items() if value is not None})
        tls = _tls_context(settings)
    headers = []
    if settings.get("api_key"):
        headers.append(("Authorization", f"Bearer {settings['api_key'].strip()}"))
    elif settings.get("username") and settings.get("password"):
        pair = f"{settings['username']}:{settings['password']}".encode()
        headers.append(("Authorization", f"Basic {base64.b64encode(pair).decode()}"))
    elif settings.get("authorization"):
        headers.append(("Authorization", settings["authorization"]))
    if settings.get("impersonate_user"):
        headers.append(("Impersonate-User", settings["impersonate_user"]))
    headers += [("Impersonate-Group", group) for group in settings.get("impersonate_groups") or []]
    host = settings["host"].rstrip("/")
    host = host if "://" in host else f"https://{host}"
    return Credentials(host, tls, settings.get("server_name"), settings.get("proxy"), headers)


def _from_kubeconfig(options: Mapping[str, Any], folder: str) -> dict[str, Any]:
    config = library("kubernetes.config")
    loaded = library("kubernetes.client").Configuration()
    source = options.get("kubeconfig")
    if isinstance(source, str) and "\n" in source:
        raise Failure("kubeconfig holds a file's text. Give the file's path, or pass the text through from_yaml.")
    how = {
        "context": options.get("context"),
        "client_configuration": loaded,
        "persist_config": bool(options.get("persist_config")),
        "temp_file_path": folder,
    }
    path = source or os.environ.get("KUBECONFIG") or "~/.kube/config"
    name = "given in place" if isinstance(source, Mapping) else path
    try:
        if isinstance(source, Mapping):
            config.load_kube_config_from_dict(dict(source), **how)
        elif "KUBERNETES_SERVICE_HOST" in os.environ and not (source or how["context"] or "KUBECONFIG" in os.environ):
            config.load_incluster_config(client_configuration=loaded)
        else:
            config.load_kube_config(path, **how)
    except (config.ConfigException, OSError) as error:
        raise Failure(f"The kubeconfig {name} cannot be used: {error}") from None
    except (library("yaml").YAMLError, ValueError, TypeError, AttributeError) as error:
        # A parser's message quotes the text, which holds keys.
        raise Failure(f"The kubeconfig {name} is malformed ({type(error).__name__}).") from None
    return {
        "host": loaded.host,
        "ca_cert": loaded.ssl_ca_cert,
        "client_cert": loaded.cert_file,
        "client_key": loaded.key_file,
        "validate_certs": loaded.verify_ssl,
        "server_name": getattr(loaded, "tls_server_name", None),
        "proxy": loaded.proxy,
        "authorization": loaded.api_key.get("BearerToken") or loaded.api_key.get("authorization"),
    }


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
