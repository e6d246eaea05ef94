"""A TCP proxy on loopback that fails in the ways that a network does."""

import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass


@dataclass(eq=False)
class Link:
    client: socket.socket
    server: socket.socket
    deaf: bool = False
    orphaned: bool = False


def hang_up(end: socket.socket) -> None:
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


class Relay:
    def __init__(self, target_port: int, latency: float = 0) -> None:
        self.latency = latency
        self.target = ("127.0.0.1", target_port)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self.listener.getsockname()[1]
        self.links: set[Link] = set()
        self.passing = threading.Event()
        self.passing.set()
        threading.Thread(target=self.accept, daemon=True).start()

    def connections(self) -> int:
        return sum(not link.orphaned for link in self.links.copy())

    def stall(self) -> None:
        """Holds back all bytes until `resume`, when they arrive late."""
        self.passing.clear()

    def resume(self) -> None:
        self.passing.set()

    def lose_replies(self) -> None:
        """What the open connections send still takes effect."""
        for link in self.links.copy():
            link.deaf = True

    def cut(self, *, tell_server: bool = True) -> None:
        """A server that is not told keeps its sessions, and their locks, until it times them out."""
        for link in self.links.copy():
            link.orphaned |= not tell_server
            hang_up(link.client)

    def accept(self) -> None:
        while True:
            threading.Thread(target=self.serve, args=(self.listener.accept()[0],), daemon=True).start()

    def serve(self, client: socket.socket) -> None:
        with client, suppress(ConnectionError), socket.create_connection(self.target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            link = Link(client, server)
            self.links.add(link)
            requests = threading.Thread(target=self.pass_requests, args=(link,), daemon=True)
            requests.start()
            self.pass_replies(link)
            requests.join()
            self.links.remove(link)

    def pass_requests(self, link: Link) -> None:
        with suppress(OSError):
            while data := link.client.recv(1 << 16):
                time.sleep(self.latency)
                self.passing.wait()
                link.server.sendall(data)
        self.passing.wait()
        if not link.orphaned:
            hang_up(link.server)

    def pass_replies(self, link: Link) -> None:
        with suppress(OSError):
            while data := link.server.recv(1 << 16):
                self.passing.wait()
                if not link.deaf and not link.orphaned:
                    link.client.sendall(data)
        self.passing.wait()
        hang_up(link.client)
