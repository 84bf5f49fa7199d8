"""A payload's two Secrets, and the ignition server that answers for them.

Follows openshift/hypershift: hypershift-operator/controllers/nodepool/token.go and
ignition-server/controllers/tokensecret_controller.go.
"""

import gzip
import json
import uuid

from ... import names
from ...engine import Controller
from ...formats import b64, cached
from ...kinds import SECRET
from ...objects import annotations_of, timestamp

_EXPIRY = names.HYPERSHIFT + "ignition-token-expiration-timestamp"
_REACHED = names.HYPERSHIFT + "ignition-reached"


def token_name(pool, config_hash):
    return f"token-{pool}-{config_hash}"


def user_data_name(pool, config_hash):
    return f"user-data-{pool}-{config_hash}"


@cached
def _packed(text):
    return b64(gzip.compress(text.encode(), mtime=0))


def _encoded(data):
    return {key: b64(value) for key, value in data.items()}


def write_secrets(inputs, deployment, payload):
    store, namespace, pool = inputs.cluster.management, inputs.cluster.control_plane, inputs.name
    finished = annotations_of(inputs.pool).get(names.CURRENT_CONFIG_VERSION)
    if finished and finished != payload.hash:
        store.remove(SECRET, store.get(SECRET, user_data_name(pool, finished), namespace))
        old = store.get(SECRET, token_name(pool, finished), namespace)
        if old and _EXPIRY not in annotations_of(old):
            store.update(SECRET, old, {"metadata": {"annotations": {_EXPIRY: timestamp(store.engine.now() + 7200)}}})
    if deployment.payload == payload:
        return
    owner = {names.POOL: f"{inputs.cluster.namespace}/{pool}"}
    token = str(uuid.uuid5(uuid.NAMESPACE_OID, deployment.uid + payload.hash))
    data = {"token": token, "release": inputs.spec["release"]["image"], "release-version": payload.version}
    annotations = {
        **owner,
        names.HYPERSHIFT + "ignition-config": "true",
        names.HYPERSHIFT + "node-pool-upgrade-type": inputs.spec["management"]["upgradeType"],
    }
    data = _encoded({**data, "config": _packed(payload.text)})
    secret = store.ensure(SECRET, SECRET.new(token_name(pool, payload.hash), namespace, None, annotations, data=data))
    store.update(SECRET, secret, {"metadata": {"annotations": {_EXPIRY: None}}})
    source = {"source": "https://ignition.invalid/ignition", "httpHeaders": [{"name": "Authorization", "value": token}]}
    data = _encoded({"value": json.dumps({"ignition": {"version": "3.2.0", "config": {"merge": [source]}}})})
    store.ensure(SECRET, SECRET.new(user_data_name(pool, payload.hash), namespace, None, owner, data=data))
    deployment.generated.setdefault(payload.hash, None)


def note_fetch(cluster, deployment, payload):
    if payload.hash not in deployment.reached:
        patch = {"metadata": {"annotations": {_REACHED: "True"}}}
        cluster.management.patch(SECRET, token_name(deployment.pool, payload.hash), cluster.control_plane, patch)
        deployment.reached.add(payload.hash)


class IgnitionServer(Controller):
    delays = {"ignition.generate": 0.2}  # noqa: RUF012

    def start(self):
        self._refusals = {}  # a payload's hash: why the Machine Config Operator cannot render it

    def reconcile(self):
        for pool, deployment in self.cluster.deployments.items():
            if deployment.payload:
                self._refusals[deployment.payload.hash] = deployment.payload.refusal
            for config_hash, known in deployment.generated.items():
                fault = self.engine.knob_for("invalid_payload", pool) or self._refusals.get(config_hash)
                outcome = ("InvalidConfig", str(fault)) if fault else ("AsExpected", "Payload generated successfully")
                settled = known and (known == outcome or known[0] == "AsExpected")
                if not settled and self.due("ignition.generate", pool, config_hash):
                    with self.isolated():
                        patch = {"data": _encoded({"reason": outcome[0], "message": outcome[1]})}
                        self.management.patch(SECRET, token_name(pool, config_hash), self.cluster.control_plane, patch)
                        deployment.generated[config_hash] = outcome
                        self.cluster.deployments_changed()
