"""Reads a kubeconfig into the settings of a connection."""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._common.libraries import library
from .._common.problems import Failure

_EMBEDDED = {
    "certificate-authority-data": "ca_cert",
    "client-certificate-data": "client_cert",
    "client-key-data": "client_key",
}


def read_kubeconfig(options: Mapping[str, Any], folder: str) -> dict[str, Any]:
    """Embedded certificates and keys go to files in `folder`, as OpenSSL wants them."""
    source, context = options.get("kubeconfig"), options.get("context")
    if isinstance(source, str) and "\n" in source:
        raise Failure("kubeconfig holds a file's text. Give the file's path, or pass the text through from_yaml.")
    in_cluster = "KUBERNETES_SERVICE_HOST" in os.environ and not (source or context or "KUBECONFIG" in os.environ)
    source = None if in_cluster else source or os.environ.get("KUBECONFIG") or "~/.kube/config"
    return (source and _self_contained(source, context, folder)) or _through_library(source, options, folder)


def _self_contained(source: Any, context: str | None, folder: str) -> dict[str, Any] | None:
    """The usual kubeconfig, with a server and an embedded token or key, spares each task the library's slow import.

    Anything else, a fault included, gives None and is left to the library.
    """
    yaml = library("yaml")
    try:
        config = source if isinstance(source, Mapping) else yaml.safe_load(Path(source).expanduser().read_bytes())

        def entry(kind: str, name: str) -> Any:
            (found,) = (item[kind] for item in config[f"{kind}s"] if item["name"] == name)
            return found

        chosen = entry("context", context or config["current-context"])
        given = {**entry("cluster", chosen["cluster"]), **entry("user", chosen["user"])}
        if not given.keys() <= {"server", "token", *_EMBEDDED}:
            return None
        settings = {"host": given["server"], "authorization": given.get("token") and f"Bearer {given['token']}"}
        for key in given.keys() & _EMBEDDED.keys():
            settings[_EMBEDDED[key]] = path = os.path.join(folder, key)
            with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.write(base64.b64decode(given[key]))
    except (OSError, LookupError, TypeError, ValueError, yaml.YAMLError):
        return None
    return settings


def _through_library(source: Any, options: Mapping[str, Any], folder: str) -> dict[str, Any]:
    config = library("kubernetes.config")
    loaded = library("kubernetes.client").Configuration()
    how = {
        "context": options.get("context"),
        "client_configuration": loaded,
        "persist_config": bool(options.get("persist_config")),
        "temp_file_path": folder,
    }
    name = "given in place" if isinstance(source, Mapping) else source or "of this pod"
    try:
        if source is None:
            config.load_incluster_config(client_configuration=loaded)
        elif isinstance(source, Mapping):
            config.load_kube_config_from_dict(dict(source), **how)
        else:
            config.load_kube_config(source, **how)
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
