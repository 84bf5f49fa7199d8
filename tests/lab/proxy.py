"""The HTTP side of faults.py: forwards requests to one server, or fails them as told."""

import contextlib
import http.client
import json
import select
import socket
import socketserver
import ssl
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

_NOT_FORWARDED = {"connection", "content-length", "transfer-encoding", "keep-alive", "accept-encoding"}


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, service, upstream, interposer, moved, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.service, self.interposer, self.moved = service, interposer, moved
        self.upstream = ("127.0.0.1", urlsplit(upstream).port)
        self.front, self.back = tls or (None, None)
        self.url = f"{urlsplit(upstream).scheme}://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, request, client_address):
        # A client that was killed, or a server that is down, ends the connection and nothing else.
        with contextlib.suppress(OSError, http.client.HTTPException):
            request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self.front.wrap_socket(request, server_side=True) if self.front else request as stream:
                super().finish_request(stream, client_address)

    def dial(self):
        stream = socket.create_connection(self.upstream)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.back.wrap_socket(stream, server_hostname="127.0.0.1") if self.back else stream


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call, fault = self.server.interposer.arrived(self.server.service, self.command, self.path)
        if fault and (not fault.after or "Upgrade" in self.headers):
            return self._fail(fault)
        if "Upgrade" in self.headers:
            return self._tunnel()
        with contextlib.closing(http.client.HTTPConnection(*self.server.upstream)) as upstream:
            upstream.sock = self.server.dial()
            upstream.request(self.command, self.path, body or None, dict(_forwarded(self.headers.items())))
            response = upstream.getresponse()
            content = response.read()
        self.server.interposer.answered(call, response.status)
        if fault:
            return self._fail(fault)
        if self.server.service == "keystone":  # its catalog would lead the client past the proxies
            for url, proxy in self.server.moved.items():
                content = content.replace(url.encode(), proxy.encode())
        return self._answer(response.status, _forwarded(response.getheaders()), content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _answer(self, status, headers, content):
        self.send_response_only(status)
        for name, value in (*headers, ("Content-Length", len(content))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def _fail(self, fault):
        if not fault.status:
            self.close_connection = True
            return
        reason = HTTPStatus(fault.status).phrase.replace(" ", "")
        status = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": fault.status, "reason": reason}
        content = json.dumps({**status, "message": "injected by the lab"}).encode()
        self._answer(fault.status, [("Content-Type", "application/json")], content)

    def _tunnel(self):
        """From the upgrade request on, the bytes pass untouched."""
        self.close_connection = True
        head = [self.requestline, *(f"{name}: {value}" for name, value in self.headers.items()), "", ""]
        with self.server.dial() as upstream:
            upstream.sendall("\r\n".join(head).encode("latin-1"))
            peers = {upstream: self.connection, self.connection: upstream}
            while True:
                for source in select.select(list(peers), [], [])[0]:
                    source.setblocking(False)  # what is readable may be only a TLS session ticket
                    try:
                        data = source.recv(65536)
                    except ssl.SSLWantReadError:
                        continue
                    finally:
                        source.setblocking(True)
                    if not data:
                        return
                    peers[source].sendall(data)


def _forwarded(headers):
    return [(name, value) for name, value in headers if name.lower() not in _NOT_FORWARDED]
