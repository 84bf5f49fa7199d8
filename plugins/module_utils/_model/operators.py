"""How an operator is to be installed, checked offline."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._core.options import check_options
from .._core.problems import Problems
from .names import check_labels, check_name, is_label_key

OLM_OPTIONS: dict[str, dict[str, Any]] = {
    "catalog": {"type": "str"},
    "catalog_namespace": {"type": "str"},
    "catalog_image": {"type": "str"},
    "channel": {"type": "str", "default": "stable"},
    "starting_csv": {"type": "str"},
    "approval": {"type": "str", "choices": ["Automatic", "Manual"]},
    "node_selector": {"type": "dict"},
    "tolerations": {"type": "list", "elements": "dict"},
}
TOLERATION_OPTIONS: dict[str, dict[str, Any]] = {
    "key": {},
    "operator": {"choices": ["Exists", "Equal"]},
    "value": {},
    "effect": {"choices": ["NoSchedule", "PreferNoSchedule", "NoExecute"]},
    "tolerationSeconds": {"type": "int"},
}
_DEFAULT_CATALOG = "redhat-operators"
_MARKETPLACE = "openshift-marketplace"


@dataclass(frozen=True)
class Operator:
    """OLM_OPTIONS with the defaults that depend on each other filled in. `prefix` leads each variable in a message."""

    package: str
    namespace: str
    catalog: str
    catalog_namespace: str
    catalog_image: str | None
    channel: str
    starting_csv: str | None
    approval: str
    node_selector: dict[str, str]
    tolerations: list[dict[str, Any]]
    prefix: str

    @property
    def pin(self) -> str | None:
        """The one version that may be installed. With automatic approval OLM moves on from `starting_csv`."""
        return self.starting_csv if self.approval == "Manual" else None


def check_operator(options: Mapping[str, Any], problems: Problems) -> Operator:
    """`options` has OLM_OPTIONS' types, `package`, `namespace`, and optionally the variable's path as `where`."""
    prefix = f"{options['where']}." if options.get("where") else ""
    image, csv = options.get("catalog_image"), options.get("starting_csv")
    operator = Operator(
        package=options["package"],
        namespace=options["namespace"],
        catalog=options.get("catalog") or (f"{options['package']}-catalog" if image else _DEFAULT_CATALOG),
        catalog_namespace=options.get("catalog_namespace") or (options["namespace"] if image else _MARKETPLACE),
        catalog_image=image,
        channel=options.get("channel") or OLM_OPTIONS["channel"]["default"],
        starting_csv=csv,
        approval=options.get("approval") or ("Manual" if csv else "Automatic"),
        node_selector=check_labels(options.get("node_selector") or {}, f"{prefix}node_selector", problems),
        tolerations=_tolerations(options.get("tolerations") or [], f"{prefix}tolerations", problems),
        prefix=prefix,
    )
    for key in ("package", "namespace", "catalog", "catalog_namespace"):
        if options.get(key) is not None:
            check_name(options[key], prefix + key, problems, dots=key == "package")
    for key in ("channel", "catalog_image"):
        if options.get(key) is not None and not re.fullmatch(r"\S{1,512}", options[key]):
            problems.error(prefix + key, options[key], "must have 1 to 512 characters, and no space")
    if csv is not None and re.fullmatch(r"v?[0-9][-+.0-9]*", csv):
        remediation = "Give the whole name, as the catalog's PackageManifest lists it"
        problems.error(
            f"{prefix}starting_csv", csv, "is a version, not the name of a ClusterServiceVersion", remediation
        )
    elif csv is not None:
        check_name(csv, f"{prefix}starting_csv", problems, dots=True, longest=253)
    if csv and not operator.pin:
        reason = "lets OLM upgrade from starting_csv at once"
        problems.warn(f"{prefix}approval", operator.approval, reason, "Leave it out to stay on that version")
    return operator


def _tolerations(given: list[Any], where: str, problems: Problems) -> list[dict[str, Any]]:
    tolerations = []
    for index, entry in enumerate(given):
        path = f"{where}[{index}]"
        checked = check_options(TOLERATION_OPTIONS, entry, path, problems)
        if checked is None:
            continue
        if checked["key"] and not is_label_key(checked["key"]):
            problems.error(f"{path}.key", checked["key"], "is not a valid taint key")
        if checked["operator"] == "Exists" and checked["value"]:
            problems.error(f"{path}.value", checked["value"], "cannot be combined with operator: Exists")
        if checked["operator"] != "Exists" and not checked["key"]:
            problems.error(f"{path}.key", None, "is required, except with operator: Exists")
        tolerations.append({key: value for key, value in checked.items() if value not in (None, "")})
    return tolerations
