"""Reads a kubeconfig into the settings of a connection."""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._core.libraries import library
from .._core.problems import Failure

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

    Anything else, an error included, gives None and is left to the library.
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
    loaded.proxy = None  # it starts as the environment's, which would pass for a proxy-url
    user: Mapping[str, Any] = {}
    name = "given in place" if isinstance(source, Mapping) else source or "of this pod"
    try:
        if source is None:
            config.load_incluster_config(client_configuration=loaded)
        else:
            user = _load(source, options, folder, loaded)
    except (config.ConfigException, OSError) as error:
        raise Failure(f"The kubeconfig {name} cannot be used: {error}") from None
    except (library("yaml").YAMLError, ValueError, TypeError, AttributeError, KeyError) as error:
        # A parser's message quotes the text, which holds keys.
        raise Failure(f"The kubeconfig {name} is malformed ({type(error).__name__}).") from None
    return {
        "host": loaded.host,
        "ca_cert": loaded.ssl_ca_cert,
        "client_cert": loaded.cert_file,
        "client_key": loaded.key_file,
        "validate_certs": loaded.verify_ssl,
        "server_name": loaded.tls_server_name,
        "proxy": loaded.proxy,
        "authorization": loaded.api_key.get("BearerToken") or loaded.api_key.get("authorization"),
        "identity": {key: user.get(key) for key in ("as", "as-uid", "as-groups", "as-user-extra")},
    }


def _load(source: Any, options: Mapping[str, Any], folder: str, loaded: Any) -> dict[str, Any]:
    """Does what `load_kube_config` does, and returns the user's entry, whose `as` keys the library passes over."""
    kube_config = library("kubernetes.config.kube_config")
    if isinstance(source, Mapping):
        content, save = kube_config.ConfigNode("kube-config", dict(source)), None
    else:
        files = kube_config.KubeConfigMerger(source)
        content, save = files.config, files.save_changes if options.get("persist_config") else None
    if content is None:
        raise FileNotFoundError("there is no such file")
    loader = kube_config.KubeConfigLoader(
        content, options.get("context"), config_base_path=None, config_persister=save, temp_file_path=folder
    )
    loader.load_and_set(loaded)
    name = loader.current_context["context"].get("user")
    entry = name and content.safe_get("users") and content["users"].get_with_name(name, safe=True)
    return dict(entry["user"].value) if entry else {}
