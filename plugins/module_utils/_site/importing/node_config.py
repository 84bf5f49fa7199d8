"""From a pool's Tuneds, MachineConfigs and ContainerRuntimeConfigs to its `node_config`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ..._core.options import check_options
from ..._core.problems import Problems
from ..._model.node_config.build import build_node_config
from ..._model.node_config.patch import TUNED_KIND, base_profile
from ..._model.node_config.spec import NODE_CONFIG_OPTIONS, check_node_config
from ..._model.node_config.stored import Held, Surroundings, deliver, settings_of
from ..._model.objects import Object, name_of
from ..._model.profile.build import KUBELET_CONFIG
from ..._model.profile.fields import written
from .found import FoundPool, LeftOut, looks_secret, unless_default, with_numbers


def import_node_config(pool: FoundPool, release: str | None, standalone: bool, left: LeftOut) -> None:
    profile = pool.tuning if pool.tuning and pool.tuning["kind"] != KUBELET_CONFIG else None
    around, problems = Surroundings(pool.name, standalone, True, profile, bool(profile)), Problems()

    def keeps(held: Held, wording: Object) -> bool:
        problems.errors.clear()
        options = check_options(NODE_CONFIG_OPTIONS, wording, "node_config", problems)
        spec = check_node_config(options, "node_config", problems)
        config = spec and build_node_config(
            spec, pool.name, problems, profile=profile, tuning=None, in_place=False, release=release, stored=[held.item]
        )
        return bool(config and not problems.errors and not deliver(config, [held], around).differences)

    whole: Object = pool.entry.get("node_config", {})
    followed = [held for held in pool.held if held.entry]
    winner = min(followed, key=lambda held: written(held.entry, "priority"), default=None)
    for held in sorted(pool.held, key=lambda held: name_of(held.item)):
        subject = f"The {held.title} of the pool {pool.name}"
        if held.item["kind"] == TUNED_KIND and held is not winner:
            left.add(subject, "the pool's nodes follow another Tuned")
        elif wording := next((one for one in _wordings(held, pool, profile) if keeps(held, one)), None):
            for key, value in wording.items():
                whole[key] = [*whole.get(key, []), *value] if isinstance(value, list) else value
            if "keep" in wording.get("manifests", [{}])[0]:
                left.add(f"{subject}, but for its name", "what it holds could be secret")
        else:
            why = problems.errors[0].message if problems.errors else "would be stored in another form"
            left.add(subject, f"under node_config.manifests it {why}")
    pool.entry["node_config"] = unless_default({key: whole.get(key) for key in NODE_CONFIG_OPTIONS})


def _wordings(held: Held, pool: FoundPool, profile: Object | None) -> Iterator[Object]:
    """The plainest comes first. Nothing tells a harmless file or unit from one with a key in it, so none is copied."""
    item = held.item
    if not looks_secret(item.get("spec")):
        with suppress(TypeError, AttributeError):  # in a ConfigMap its fields can have any type
            if settings := settings_of(held, base_profile(profile, pool.name)):
                yield unless_default({**settings, "sysctls": with_numbers(settings.get("sysctls", {}))})
            spec = unless_default(item["spec"])
            if not any(part for key, part in spec.get("config", {}).items() if key != "ignition") and not any(
                part for key, part in (written(spec, "config.ignition") or {}).items() if key != "version"
            ):
                head = {key: item[key] for key in ("apiVersion", "kind")}
                yield {"manifests": [{"definition": {**head, "metadata": {"name": name_of(item)}, "spec": spec}}]}
    yield {"manifests": [{"keep": name_of(item)}]}
