"""The subscriber that is pushed to and the mail server, which keep all that they are given."""

import json
import threading
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from aiosmtpd.controller import Controller

from postgres import free_port

Json = dict[str, Any]


class Subscriber(ThreadingHTTPServer):
    def __init__(self) -> None:
        messages: list[Json] = []

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_POST(self) -> None:  # noqa: N802
                size = int(self.headers["Content-Length"])
                if len(body := self.rfile.read(size)) == size:
                    messages.extend(json.loads(body)["messages"])
                    self.send_response_only(204)
                    self.end_headers()

        super().__init__(("127.0.0.1", 0), Handler)
        self.messages = messages
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: object, client_address: object) -> None:
        """Connections are cut on purpose."""


class MailServer:
    def __init__(self) -> None:
        self.port = free_port()
        self.subjects_and_ids: list[tuple[str, str]] = []
        controller: Any = Controller(
            self, hostname="127.0.0.1", port=self.port, server_hostname="localhost", data_size_limit=0
        )
        controller.start()

    async def handle_DATA(self, server: object, session: object, envelope: Any) -> str:  # noqa: N802
        mail = message_from_bytes(envelope.content)
        self.subjects_and_ids.append((mail["Subject"], mail["Message-ID"]))
        return "250 OK"
