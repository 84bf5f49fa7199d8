"""python -m lab.refusing PORT: a proxy that refuses every request, and logs it.

A confined lab's environment names it for every address but its own. So a playbook that names a real cluster's
kubeconfig, or a real cloud's address and password, reaches neither.
"""

import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REASON = "Refused by cnf-lab, since the address is outside the lab"


class Refusal(BaseHTTPRequestHandler):
    def refuse(self):
        self.send_error(403, REASON)  # of a refused tunnel, clients show only the status line

    do_CONNECT = do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = refuse


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Refusal).serve_forever()
