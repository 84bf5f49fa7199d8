"""Server-side dry runs."""

from __future__ import annotations

from .._model.objects import FIELD_MANAGER, Object
from .._model.resources import Resource
from .answers import an_object
from .client import APPLY, ApiError, Client

# The server answers 500 to these, though no second try can help.
_PERSISTENT = ("failed calling webhook", "failed to create typed patch object")


def is_refusal(error: ApiError) -> bool:
    return error.status in (400, 403, 404, 422) or any(text in error.message for text in _PERSISTENT)


def dry_run(
    client: Client,
    resource: Resource,
    manifest: Object,
    exists: bool = False,
    user: str | None = None,
    strict: bool = True,
) -> Object:
    """The object as it would be stored. With `strict`, an unknown field is refused, not dropped. Raises ApiError."""
    metadata = manifest["metadata"]
    query = {"fieldManager": FIELD_MANAGER, "dryRun": "All", "fieldValidation": "Strict" if strict else None}

    def send(retry_timeout: float | None) -> Object:
        return client.json(
            "PATCH" if exists else "POST",
            resource.path(metadata["name"] if exists else None, metadata.get("namespace")),
            manifest,
            expect=an_object(resource, metadata.get("name")),
            query={**query, "force": "true" if exists else None},
            headers=[("Impersonate-User", user)] if user else None,
            content_type=APPLY if exists else "application/json",
            retry_timeout=retry_timeout,
        )

    try:
        return send(0)
    except ApiError as error:
        if is_refusal(error):
            raise
    return send(None)


def refusal_text(error: ApiError) -> str:
    return error.message.split(" is forbidden: ", 1)[-1].split(" is invalid: ", 1)[-1][:2000]
