"""A throwaway nginx on loopback that accepts every request, and notes its path."""

import os
import socket
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from postgres import free_port
from timing import empty_folder, wait_until

CONFIG = """
daemon off; master_process off; pid pid; error_log stderr;
events {{}}
http {{
  log_format path $uri;
  access_log paths path buffer=64k flush=10ms;
  keepalive_requests 100000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{ listen 127.0.0.1:{port}; return 204; }}
}}
"""


@dataclass(frozen=True)
class Nginx:
    port: int
    log: Path

    def url(self, number: int) -> str:
        return f"http://127.0.0.1:{self.port}/{number:02}"

    def requests(self) -> int:
        return self.log.stat().st_size // len("/00\n")

    def requests_by_number(self) -> dict[int, int]:
        return dict(Counter(int(path[1:]) for path in self.log.read_text().split()))


@contextmanager
def server(folder: Path) -> Iterator[Nginx]:
    empty_folder(folder)
    port = free_port()
    (folder / "nginx.conf").write_text(CONFIG.format(port=port))

    def is_open() -> bool:
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([os.environ["SLUICE_NGINX"], "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until("nginx's start", is_open)
            yield Nginx(port, folder / "paths")
        finally:
            process.kill()
