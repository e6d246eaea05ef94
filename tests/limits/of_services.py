"""The limits on what is exchanged with a web service or a mail server."""

import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from receivers import MailServer
from trial import KIB, MIB, Limit, Trial, job, reading


class Service(BaseHTTPRequestHandler):
    """Answers /WHAT/SIZE with so much of that."""

    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:  # noqa: N802
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        what, size = self.path.split("/")[1], int(self.path.split("/")[2])
        status, headers, body = 200, {"Content-Type": "application/json"}, '[{"a":1}]'
        if what == "body":
            body = ("[" + f'{{"a":"{"x" * (KIB - 9)}"}},' * (size // KIB - 1) + '{"a":1}]').ljust(size)
        elif what == "headers":
            headers |= {f"X-{number:06}": "x" * (KIB - 12) for number in range(size // KIB)}
        elif what == "id":
            body = f'{{"id":"{"x" * size}"}}'
        elif what == "padded":
            body = '{"id":1}'.ljust(size)
        elif what == "redirects" and size:
            status, headers = 307, {"Location": f"/redirects/{size - 1}"}
        elif what == "empty" and size:
            body, headers["Link"] = "[]", f'</empty/{size - 1}>; rel="next"'
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(f"HTTP/1.1 {status} \r\n{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())

    do_POST = do_GET  # noqa: N815


class QuietServer(ThreadingHTTPServer):
    def handle_error(self, request: object, client_address: object) -> None:
        """A client that has had too much hangs up."""


@cache
def agents() -> str:
    server = QuietServer(("127.0.0.1", 0), Service)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"""
[agents.web]
type = "http"
url = "http://127.0.0.1:{server.server_port}"

[agents.mail]
type = "smtp"
url = "smtp://127.0.0.1:{MailServer().port}"
from = "a@example.com"
tls = "off"
"""


def fetching(path: str) -> Trial:
    return Trial(job(f'agent = "web", path = "{path}", paging.style = "link"', more=agents()))


def keeping_id(path: str) -> Trial:
    load = f'agent = "web", id = "/id", insert.path = "{path}", update.path = "/{{{{_id}}}}"'
    load += ', delete.path = "/{{_id}}"'
    return reading("a.csv", "a\n1\n", load=load, more='key = ["a"]' + agents())


def sending(size: int, load: str) -> Trial:
    return reading("a.bin", b"x" * size, 'format = "bytes"', load=load, more=agents())


def attaching(size: int, name: str = "a") -> Trial:
    return sending(size, f'agent = "mail", to = "b@example.com", attachment = "{name}"')


def mailing(address: str) -> Trial:
    return reading("a.csv", f"a\n{address}", load='agent = "mail", to = "{{a}}"', more=agents())


LIMITS = [
    Limit("A page", 64 * MIB, lambda n: fetching(f"/body/{n}"), "64 MiB"),
    Limit("Empty pages in a row", 1000, lambda n: fetching(f"/empty/{n}"), "1,000", far=10**9),
    Limit("Redirects", 5, lambda n: fetching(f"/redirects/{n}"), "redirect", far=10**9),
    Limit("A reply's headers", 255 * KIB, lambda n: fetching(f"/headers/{n}"), "256 KiB", margin=KIB, far=50 * MIB),
    Limit("An id in a reply", 1024, lambda n: keeping_id(f"/id/{n}"), "no id"),
    Limit("The reply to a load", 8 * MIB, lambda n: keeping_id(f"/padded/{n}"), "8 MiB"),
    Limit("Bytes as a body", 256 * MIB, lambda n: sending(n, 'agent = "web", insert.path = "/ok/0"'), "256 MiB"),
    Limit("An attachment", 32 * MIB, attaching, "32 MiB"),
    Limit("An attachment's name", 255, lambda n: attaching(1, "a" * n), "255"),
    Limit("A mail address", 254, lambda n: mailing("a" * 60 + "@" + ("b" * 60 + ".") * 3 + "c" * (n - 244)), "address"),
]
