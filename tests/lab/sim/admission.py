"""An admission webhook that fails closed: an HTTPS server in the lab, and a hook of the store in a World."""

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .engine import Controller
from .kinds import Kind
from .store import ApiError

_GROUP = "admissionregistration.k8s.io/v1"
_MUTATING = Kind(_GROUP, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", False, False)
_VALIDATING = Kind(_GROUP, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", False, False)


class DeniedError(Exception):
    pass


class Webhook:
    """`review(new, old)` returns the spec to store, or raises DeniedError. Deletions need only that it is serving."""

    def __init__(self, cluster, name, hook, kinds, review):
        self.cluster, self.name, self.hook, self.kinds, self.review = cluster, name, hook, kinds, review
        self.serving = False
        self._server = None

    def register(self):
        guest = self.cluster.guest
        if self.cluster.lab_dir is None:
            guest.admission.update(dict.fromkeys((kind.key for kind in self.kinds), self._admit))
            return
        authority = Path(self.cluster.settings["ca_file"])
        self._server = self._server or serve(self, authority.parent)
        client = {
            "url": f"https://127.0.0.1:{self._server.server_port}/",
            "caBundle": base64.b64encode(authority.read_bytes()).decode(),
        }
        for kind, operations in ((_MUTATING, ["CREATE", "UPDATE"]), (_VALIDATING, ["DELETE"])):
            live = guest.get(kind, self.name)
            if live is None or live["webhooks"][0]["clientConfig"] != client:
                guest.ensure(kind, kind.new(self.name, webhooks=[self._entry(client, operations)]))

    def unregister(self):
        self.serving = False
        if self.cluster.lab_dir is None:
            for kind in self.kinds:
                self.cluster.guest.admission.pop(kind.key, None)
            return
        for kind in (_MUTATING, _VALIDATING):
            self.cluster.guest.remove(kind, self.cluster.guest.get(kind, self.name))

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()

    def _entry(self, client, operations):
        group, _slash, version = self.kinds[0].api_version.partition("/")
        resources = [kind.plural for kind in self.kinds]
        return {
            "name": self.hook,
            "clientConfig": client,
            "failurePolicy": "Fail",
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
            "rules": [
                {"apiGroups": [group], "apiVersions": [version], "resources": resources, "operations": operations}
            ],
        }

    def _admit(self, new, old):
        if not self.serving:
            message = f'Internal error occurred: failed calling webhook "{self.hook}": connection refused'
            raise ApiError(500, "InternalError", message)
        try:
            return {**new, "spec": self.review(new, old)}
        except DeniedError as denial:
            raise ApiError(400, "", f'admission webhook "{self.hook}" denied the request: {denial}') from None

    def answer(self, request):
        response = {"uid": request["uid"], "allowed": True}
        if request["operation"] == "DELETE":
            return response
        try:
            patch = [{"op": "add", "path": "/spec", "value": self.review(request["object"], request.get("oldObject"))}]
        except DeniedError as denial:
            return {**response, "allowed": False, "status": {"message": str(denial)}}
        return {**response, "patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}


class Admitting(Controller):
    """A controller that is only a webhook, which serves for as long as the cluster lives. It supplies `review`."""

    name = hook = kind = None

    def start(self):
        self.webhook = Webhook(self.cluster, self.name, self.hook, [self.kind], self.review)
        self.webhook.serving = True

    def reconcile(self):
        self.webhook.register()

    def stop(self):
        self.webhook.stop()


def serve(webhook, pki):
    """Starts an HTTPS server on loopback for anything that has `serving` and `answer(request)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not webhook.serving:
                return  # the connection closes with no answer
            body = json.dumps({**review, "request": None, "response": webhook.answer(review["request"])}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_arguments):
            pass

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pki / "server.crt", pki / "server.key")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
    return server
