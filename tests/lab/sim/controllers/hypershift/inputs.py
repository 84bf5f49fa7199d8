"""What HyperShift derives from a NodePool, its HostedCluster and the ConfigMaps that it names.

Follows openshift/hypershift, hypershift-operator/controllers/nodepool/: nto.go for the tuning, config.go for the
payload's hash, and openstack.go with openstack/openstack.go for the machine template.
"""

import json
from datetime import datetime

from ...cluster import minor_of, version_of
from ...formats import Invalid, fnv
from ...kinds import CONFIG_MAP
from ...objects import dig, name_of
from ...payload import Payload, config_text
from ..tuning.decode import decode


def shortened(base, suffix, limit=63):
    name = f"{base}-{suffix}"
    if len(name) <= limit:
        return name
    room = limit - 10 - len(suffix)
    return f"{base[: limit - 9]}-{fnv(name)}" if room < 0 else f"{base[:room]}-{fnv(base)}-{suffix}"


def _aggregated(errors):
    return Invalid(errors[0] if len(errors) == 1 else f"[{', '.join(errors)}]")


def paused_until(pool):
    """A time; 0 if the pool is not paused."""
    given = pool["spec"].get("pausedUntil") or "false"
    if given in ("true", "false"):
        return float("inf") if given == "true" else 0
    try:
        return datetime.fromisoformat(given.replace("Z", "+00:00")).timestamp()
    except ValueError:
        return 0


class Inputs:
    def __init__(self, cluster, pool):
        self.cluster, self.pool, self.spec, self.name = cluster, pool, pool["spec"], name_of(pool)
        self.hosted = cluster.hosted_cluster["spec"]
        self.version = version_of(self.spec["release"]["image"])
        self.in_place = self.spec["management"]["upgradeType"] == "InPlace"
        self.tunes = "NodeTuning" not in dig(self.hosted, "capabilities", "disabled", default=())

    def referenced(self, field):
        """(name, ConfigMap or None) for `config` or `tuningConfig`."""
        get, namespace = self.cluster.management.get, self.cluster.namespace
        return [(entry["name"], get(CONFIG_MAP, entry["name"], namespace)) for entry in self.spec.get(field) or ()]

    def check_release(self):
        running = dig(self.pool, "status", "version")
        if minor_of(self.version) > self.cluster.release:
            latest = self.cluster.version
            raise Invalid(f'the latest version supported is: "{latest}". Attempting to use: "{self.version}"')
        if running and minor_of(self.version) < minor_of(running):
            raise Invalid(f'y-stream downgrade from "{running}" to "{self.version}" is not supported')

    def user_configs(self):
        found = self.referenced("config")
        if missing := [f'ConfigMap "{name}" not found' for name, config_map in found if not config_map]:
            raise _aggregated(missing)
        return [(name, dig(config_map, "data", "config", default="")) for name, config_map in found]

    def payload(self, generated):
        """`generated` is the (name, text) of the tuning operator's configs."""
        secrets = "".join(dig(self.hosted, key, "name", default="") for key in ("pullSecret", "additionalTrustBundle"))
        settings = json.dumps([dig(self.hosted, "configuration", key) for key in ("proxy", "image")], sort_keys=True)
        return Payload(config_text(self.user_configs() + list(generated)), self.version, secrets, settings)

    def tuning(self):
        """The Tuned objects as one text, and the profile as (its ConfigMap's name, text) or None."""
        errors, tuneds, profiles = [], [], []
        for name, config_map in self.referenced("tuningConfig"):
            if not config_map:
                errors.append(f'ConfigMap "{name}" not found')
            elif dig(config_map, "data", "tuning") is None:
                errors.append(f'no manifest found in configmap "{name}" with key "tuning"')
            else:
                try:
                    kind, text = decode(config_map["data"]["tuning"])
                    tuneds.append(text) if kind == "Tuned" else profiles.append((name, text))
                except Invalid as error:
                    errors.append(f'configmap "{name}" failed validation: {error}')
        if len(profiles) > 1:
            errors.append(f"there cannot be more than one PerformanceProfile per NodePool. found: {len(profiles)}")
        if errors:
            raise _aggregated(errors)
        return "\n---\n".join(sorted(tuneds)), profiles[0] if profiles else None

    def template(self):
        platform = dig(self.spec, "platform", "openstack", default={})
        ports = [] if dig(self.hosted, "platform", "openstack", "subnets") else platform.get("additionalPorts") or []
        description = f"Additional port for Hypershift node pool {self.name}"
        template = {
            "flavor": platform.get("flavor"),
            "image": platform.get("imageName"),
            "ports": [{**port, "description": description} for port in ports],
        }
        name = shortened(self.name, fnv(json.dumps(template, sort_keys=True)))
        return {**template, "name": name, "zone": None if self.in_place else platform.get("availabilityZone")}
