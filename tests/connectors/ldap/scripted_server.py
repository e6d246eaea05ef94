"""A directory of one group that behaves as slapd cannot be made to. The base of a search says how.

Usage: scripted_server.py PORT
"""

import re
import socketserver
import sys
from collections.abc import Iterator

MEMBERS = [f"cn=m{number:04},dc=test".encode() for number in range(3001)]
RANGE = 1500
BIND, SEARCH, EXTENDED = 0x60, 0x63, 0x77


def element(tag: int, *parts: bytes) -> bytes:
    content = b"".join(parts)
    return bytes([tag, 0x84]) + len(content).to_bytes(4, "big") + content


def elements(data: bytes) -> Iterator[tuple[int, bytes]]:
    while data:
        start = 2 + (data[1] & 0x7F if data[1] & 0x80 else 0)
        size = int.from_bytes(data[2:start], "big") if data[1] & 0x80 else data[1]
        yield data[0], data[start : start + size]
        data = data[start + size :]


def result(tag: int, code: int) -> bytes:
    return element(tag, element(0x0A, bytes([code])), element(4), element(4))


def group(base: bytes, first: int) -> bytes:
    members = MEMBERS[1:] if base == b"dc=shrinking" and first > 0 else MEMBERS
    last = "*" if first + RANGE >= len(members) else first + RANGE - 1
    values = element(0x31, *(element(4, member) for member in members[first : first + RANGE]))
    attribute = element(0x30, element(4, f"member;range={first}-{last}".encode()), values)
    return element(0x64, element(4, base), element(0x30, attribute))


class Handler(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        while data := self.request.recv(1 << 16):
            (_, number), (tag, request), *_ = elements(next(elements(data))[1])
            self.number = number
            if tag == BIND:
                self.send(result(0x61, 0))
            elif tag == EXTENDED:
                self.send(result(0x78, 2))
            elif tag != SEARCH or not self.search(next(elements(request))[1], request):
                return

    def send(self, *parts: bytes) -> None:
        self.request.sendall(element(0x30, element(2, self.number), *parts))

    def search(self, base: bytes, request: bytes) -> bool:
        """Returns whether the connection stays open."""
        if base:
            asked = re.search(rb"range=(\d+)-", request)
            self.send(group(base, int(asked[1]) if asked else 0))
        if base == b"dc=stalling":
            self.request.sendall(b"\x30\x20\x02")
        elif base != b"dc=closing":
            self.send(result(0x65, 0))
        return base != b"dc=closing"


socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
