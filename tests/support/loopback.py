"""A TLS server with just enough of the Kubernetes API, and an HTTP proxy for it. Both record what they are sent."""

import base64
import contextlib
import hashlib
import json
import select
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_arguments):
        pass

    def answer(self, status, body):
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


class ApiHandler(_Handler):
    """Answers with the next of the server's `refusals`, else with one of its `objects`, by name."""

    def do_GET(self):
        self.server.seen.append(self.headers)
        if self.server.refusals:
            self.answer(self.server.refusals.pop(0), {"message": "not you"})
        elif "Upgrade" in self.headers:
            self.execute()
        else:
            name = self.path.rpartition("/")[2]
            self.answer(200, {"metadata": {"name": name, "namespace": "clusters"}, **self.server.objects.get(name, {})})

    def do_POST(self):
        self.server.seen.append(self.headers)
        self.answer(201, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def execute(self):
        digest = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + _WEBSOCKET_GUID).encode()).digest()
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(digest).decode())
        self.send_header("Sec-WebSocket-Protocol", self.headers["Sec-WebSocket-Protocol"])
        self.end_headers()
        for frame in (b"\1/a:text\n", b'\3{"status": "Success"}'):
            self.wfile.write(bytes([0x82, len(frame)]) + frame)
        self.rfile.read(1)  # the client closes first
        self.close_connection = True


class ProxyHandler(_Handler):
    def do_CONNECT(self):
        self.server.seen.append(self.headers)
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as server:
            self.send_response(200)
            self.end_headers()
            other = {self.connection: server, server: self.connection}
            while True:
                source = select.select(list(other), [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                other[source].sendall(data)


@contextlib.contextmanager
def serving(handler, pki=None):
    """A server on a free port of 127.0.0.1. With a folder of `lab.pki`, it speaks TLS."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.seen, server.refusals, server.objects = [], [], {}
        server.handle_error = lambda *_arguments: None  # clients hang up
        server.url = f"{'https' if pki else 'http'}://127.0.0.1:{server.server_port}"
        if pki:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pki / "server.crt", pki / "server.key")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
