"""The site names its platform. It cannot be detected, since a management cluster is itself standalone."""

from __future__ import annotations

from .._core.task import Params
from .base import Platform
from .hosted.cluster import Hosted
from .standalone.cluster import Standalone


def platform_of(params: Params, where: str = "hosted_cluster") -> Platform:
    named = (params.get("hosted_cluster") or params).get("platform")
    return Standalone(params, where) if named == "standalone" else Hosted(params, where)
