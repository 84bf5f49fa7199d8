"""The kubelets' one listener: the API server's egress socket, on which HTTP CONNECT names the node and TLS follows."""

import base64
import contextlib
import datetime
import functools
import hashlib
import json
import socketserver
import ssl
import struct
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from ...engine import Controller
from .endpoints import answer, execute, is_reachable, running_pod
from .status import KUBELET_PORT

_PROTOCOL = "v4.channel.k8s.io"
_WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
_FRAME_BYTES = 32768
_BINARY, _CLOSE = 0x82, 0x88


@functools.cache
def _tls():
    """Self-signed, as a kubelet's is by default."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=kubelet")
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), now - day, now + 365 * day
    )
    pem = serialization.Encoding.PEM
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as file:
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        file.write(builder.sign(key, hashes.SHA256()).public_bytes(pem))
        file.flush()
        context.load_cert_chain(file.name)
    return context


def _frame(opcode, data):
    length = bytes([len(data)]) if len(data) < 126 else struct.pack("!BH", 126, len(data))
    return bytes([opcode]) + length + data


def _exit_status(code):
    if not code:
        return {"metadata": {}, "status": "Success"}
    return {
        "metadata": {},
        "status": "Failure",
        "message": f"command terminated with non-zero exit code: exit status {code}",
        "reason": "NonZeroExitCode",
        "details": {"causes": [{"reason": "ExitCode", "message": str(code)}]},
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    address = None

    def log_message(self, *_arguments):
        pass

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def finish(self):
        super().finish()
        self.request.close()

    def _node(self):
        cluster = self.server.cluster
        cluster.engine.refresh_knobs()
        known = list(cluster.nodes.values())
        node = next((each for each in known if self.address == f"{each.address}:{KUBELET_PORT}"), None)
        return node if is_reachable(node) else None

    def _reply(self, status, content_type, text):
        body = text.encode()
        head = f"HTTP/1.1 {status} {self.responses[status][0]}\r\nContent-Type: {content_type}\r\n"
        self.wfile.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)

    def do_CONNECT(self):
        self.address = self.path
        if not self._node():
            self.close_connection = True
            self._reply(503, "text/plain", f"dial tcp {self.path}: connect: no route to host")
            return
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.request = _tls().wrap_socket(self.request, server_side=True)
        self.close_connection = False
        self.setup()

    def do_GET(self):
        node, target = self._node(), urlsplit(self.path)
        if not node:
            self.close_connection = True
        elif target.path.startswith("/exec/") and target.path.count("/") == 4:
            self._exec(node, *target.path.split("/")[2:], parse_qs(target.query))
        else:
            self._reply(*answer(node, target.path))

    def _exec(self, node, namespace, name, container, query):
        running = running_pod(node, namespace, name)
        if not running or container not in [each["name"] for each in running.containers]:
            self._reply(404, "text/plain", f'container not found ("{container}")' if running else "pod does not exist")
            return
        if _PROTOCOL not in self.headers.get("Sec-WebSocket-Protocol", ""):
            self._reply(400, "text/plain", f"the simulated kubelet speaks only WebSocket with {_PROTOCOL}")
            return
        accept = base64.b64encode(hashlib.sha1((self.headers["Sec-WebSocket-Key"] + _WEBSOCKET_GUID).encode()).digest())
        self.wfile.write(
            b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Accept: %s\r\nSec-WebSocket-Protocol: %s\r\n\r\n" % (accept, _PROTOCOL.encode())
        )
        stdout, stderr, code = execute(node, running, query.get("command", []))
        streams = {1: stdout * ("output" in query), 2: stderr * ("error" in query), 3: json.dumps(_exit_status(code))}
        frames = [_frame(_BINARY, b"\x01")]  # a kubelet opens with an empty message
        for channel, text in streams.items():
            data = text.encode()
            chunks = (data[start : start + _FRAME_BYTES] for start in range(0, len(data), _FRAME_BYTES))
            frames += [_frame(_BINARY, bytes([channel]) + chunk) for chunk in chunks]
        self.wfile.write(b"".join([*frames, _frame(_CLOSE, struct.pack("!H", 1000))]))
        self.close_connection = True
        self.request.settimeout(2)
        self.request.recv(128)  # the client's own close, lest it meet a reset before it has read everything


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 256


class KubeletServer(Controller):
    in_memory = False

    def start(self):
        self._path = Path(self.cluster.settings["kubelet_socket"])
        self._path.unlink(missing_ok=True)
        self._server = _Server(str(self._path), _Handler)
        self._server.cluster = self.cluster
        threading.Thread(target=self._server.serve_forever, args=(None,), daemon=True).start()

    def reconcile(self):
        _tls()

    def stop(self):
        self._server.server_close()
        self._path.unlink(missing_ok=True)
