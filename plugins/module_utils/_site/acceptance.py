"""Checks cnf_acceptance with the rest of a site, so that a mistake in it is found before the nodes exist."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._acceptance.spec import check_acceptance
from .._core.problems import Problems
from .._core.task import Params
from .._model.pools import refused_names


def check_site_acceptance(params: Params, plans: Sequence[Mapping[str, Any]], problems: Problems) -> None:
    """A pool without a plan has errors of its own, or is left out of this run."""
    unplanned = refused_names(params["pools"], (plan["name"] for plan in plans))
    check_acceptance(params["acceptance"] or None, plans, "cnf_acceptance", problems, unplanned, exact=False)
