"""The Secret that records how far a chart's install or upgrade has come, and its generated values. A stored format."""

from __future__ import annotations

import base64
import json
from dataclasses import asdict, dataclass, field, replace

from ..._core.problems import Failure
from ..objects import ANNOTATION_PREFIX, Object, labels_of
from .generated import fingerprint
from .hooks import delete_policies, hooks_for, runs_to_its_end
from .ownership import owner_labels
from .spec import WorkloadSpec
from .templates import is_core, title_of

RELEASE_TYPE = ANNOTATION_PREFIX + "release"
HOOK_RUN = ANNOTATION_PREFIX + "hook-run"


@dataclass(frozen=True)
class Release:
    revision: int = 0
    digest: str = ""  # over Secrets' values too, which is why this record is no annotation
    pending: str = ""  # `install` or `upgrade`, until that has ended
    done: list[str] = field(default_factory=list)  # its events and single hooks that have succeeded
    # The hooks that stay, each with a digest of its data. That is empty for a Secret whose values have changed since.
    standing: dict[str, str] = field(default_factory=dict)
    generated: Object = field(default_factory=dict, repr=False)

    @property
    def events(self) -> list[str]:
        return [f"pre-{self.pending}", f"post-{self.pending}"] if self.pending else []


def release_name(workload: WorkloadSpec) -> str:
    return f"cnf-tuning.release.{workload.name}"


def read_release(workload: WorkloadSpec, secret: Object | None) -> Release:
    try:
        if secret and not owner_labels(workload).items() <= labels_of(secret).items():
            raise ValueError
        return Release(**json.loads(base64.b64decode(secret["data"]["release"]))) if secret else Release()
    except (KeyError, TypeError, ValueError):
        name = f"{workload.namespace}/{release_name(workload)}"
        raise Failure(f"The Secret {name} is damaged. Delete it, and the next deploy is an upgrade.") from None


def release_secret(workload: WorkloadSpec, release: Release) -> Object:
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": RELEASE_TYPE,
        "metadata": {"name": release_name(workload), "namespace": workload.namespace, "labels": owner_labels(workload)},
        "data": {"release": base64.b64encode(json.dumps(asdict(release), sort_keys=True).encode()).decode()},
    }


def next_release(stored: Release, workload: WorkloadSpec, generated: Object, exists: bool) -> Release:
    """`stored` itself if the workload has not changed. `exists` tells of objects that were deployed with no record."""
    digest = fingerprint(sorted(map(fingerprint, workload.manifests)))
    if digest == stored.digest:
        return stored
    # An install that failed is still an install once it has been corrected.
    pending = stored.pending or ("upgrade" if stored.revision or exists else "install")
    done = [event for event in stored.done if event == "pre-install"]
    release = Release(stored.revision + 1, digest, pending, done, generated=generated)
    secrets = {title_of(one): fingerprint(one["data"]) for one in workload.manifests if is_core(one, "Secret")}
    earlier = {title: old if secrets.get(title, old) == old else "" for title, old in stored.standing.items()}
    standing = {
        title_of(hook): fingerprint(hook.get("data"))
        for event in release.events
        for hook in hooks_for(workload, event)
        if event not in done and not runs_to_its_end(hook) and "hook-succeeded" not in delete_policies(hook)
    }
    return replace(release, standing={**earlier, **standing})
