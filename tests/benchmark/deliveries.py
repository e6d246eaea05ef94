"""How fast the leader pushes messages, how soon, and what a sleeping agent's backlog costs the others."""

import json
import math
import queue
import random
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import mysql
import nginx
import postgres
from drains import Drain, settle
from fleet import Fleet
from report import Row, Setup, against, describe
from results import expect
from timing import PATIENCE, Timing, race_rounds, timing_so_far

SUBSCRIBERS = 24
DEFAULT_PACKET = 100
SLEEPER = """
[agents.files]
type = "files"
root = "."

[agents.sleeper]
type = "subscriber"
allow_from = ["127.0.0.1"]
subscribe = ["backlog", "work"]
url = "{url}"
"""
JOB = """
[jobs.{0}]
key = ["id"]
extract = {{ agent = "files", path = "tasks.jsonl" }}
loads = [{{ agent = "zone", topic = "{0}" }}]
"""


def subscriber(name: str, keys: str) -> str:
    return f'[agents.{name}]\ntype = "subscriber"\nallow_from = ["127.0.0.1"]\n{keys}\n'


def publish(fleet: Fleet, topic: str, count: int) -> None:
    fleet.write_tasks(count)
    expect("the messages published", fleet.ask("run", topic)["loads"][0]["inserted"], count)


def queues(fleet: Fleet) -> dict[str, int]:
    return {agent["name"]: agent["queued"] for agent in fleet.ask("status")["agents"] if agent["queued"]}


def push(setup: Setup, packet: int, backlog: int = 0) -> Timing:
    """From the start of a worker to the last request, with the messages already queued."""
    messages = setup.tasks // SUBSCRIBERS
    requests = math.ceil(messages / packet)
    with nginx.server(setup.work / "nginx") as server:
        config = SLEEPER.format(url=server.url(SUBSCRIBERS)) + JOB.format("work") + JOB.format("backlog")
        for number in range(SUBSCRIBERS):
            keys = f'subscribe = ["work"]\nurl = "{server.url(number)}"\nmax_messages = {packet}'
            config += subscriber(f"s{number}", keys)
        with Fleet(setup.sluice, setup.work / "sluice", config) as fleet:
            fleet.ask("agent", "sleep", "sleeper")
            if backlog:
                publish(fleet, "backlog", backlog)
            publish(fleet, "work", messages)
            settle()
            started = time.perf_counter()
            worker = fleet.start_worker()
            fleet.wait_until("the pushes", lambda: server.requests() >= requests * SUBSCRIBERS, interval=0.01)
            timing = timing_so_far(worker.pid, started)
            fleet.stop()
            expect("the messages left", queues(fleet), {"sleeper": backlog + messages})
        expect("each subscriber's requests", server.requests_by_number(), dict.fromkeys(range(SUBSCRIBERS), requests))
    mysql.empty_database("store")
    return timing


def push_rate(setup: Setup) -> Iterator[Row]:
    setup = replace(setup, tasks=setup.tasks - setup.tasks % SUBSCRIBERS)

    def graphile(url: str) -> Timing:
        with nginx.server(setup.work / "nginx") as server:
            timing = Drain("").graphile(setup, url, server.url(0))[1]
            time.sleep(0.1)
            expect("graphile-worker's requests", server.requests(), setup.tasks)
        return timing

    with postgres.server(setup.postgres, setup.work) as url:
        timings = race_rounds(lambda: [graphile(url), push(setup, 1), push(setup, DEFAULT_PACKET)], setup.repeats)
    peer, single, packets = (replace(timing, tasks=setup.tasks) for timing in timings)
    work = f"Push {setup.tasks:,} messages to {SUBSCRIBERS} subscribers"
    yield against(f"{work}, one a POST", single, "graphile-worker", peer, 2)
    yield against(f"{work}, {DEFAULT_PACKET} a POST", packets, "graphile-worker", peer, 10)


def push_past_backlog(setup: Setup) -> Iterator[Row]:
    backlog = setup.roster.rows
    usual, burdened = race_rounds(lambda: [push(setup, 10), push(setup, 10, backlog)], setup.repeats)
    yield Row(
        f"Push to {SUBSCRIBERS} subscribers, 10 a POST, while {backlog:,} messages wait for another",
        describe(burdened),
        f"With no backlog: {describe(usual)}",
        f"{burdened.seconds / usual.seconds:.2f}× the time",
        "at most 1.2× the time and the memory",
        burdened.seconds <= 1.2 * usual.seconds and burdened.megabytes <= 1.2 * usual.megabytes,
    )


@contextmanager
def listener() -> Iterator[tuple[str, queue.Queue[tuple[float, bytes]]]]:
    """Yields its URL, and the time and body of each request."""
    arrivals: queue.Queue[tuple[float, bytes]] = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:  # noqa: N802
            body = self.rfile.read(int(self.headers["Content-Length"]))
            arrivals.put((time.perf_counter(), body))
            self.send_response_only(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", arrivals
        finally:
            server.shutdown()


def push_delay(setup: Setup) -> Iterator[Row]:
    """From before a request to a worker that does not lead, to the arrival of its message."""
    phases = random.Random(setup.roster.seed)
    port = postgres.free_port()
    waits = []
    with listener() as (url, arrivals), closing(HTTPConnection("127.0.0.1", port)) as client:
        config = subscriber("sis", 'publish = ["work"]') + subscriber("lms", f'subscribe = ["work"]\nurl = "{url}"')
        with Fleet(setup.sluice, setup.work / "sluice", config) as fleet:
            fleet.grow(1)
            fleet.grow(1, "--listen", str(port))
            for number in range(40 * setup.repeats):
                time.sleep(phases.uniform(0.02, 0.06))
                change = {"topic": "work", "op": "insert", "key": {"id": number}, "after": {"id": number}}
                started = time.perf_counter()
                client.request("POST", "/v1/agents/sis/messages", json.dumps({"messages": [change]}))
                expect("the messages published", json.load(client.getresponse()).get("accepted"), 1)
                arrived, body = arrivals.get(timeout=PATIENCE)
                expect("what arrived", [message["key"] for message in json.loads(body)["messages"]], [change["key"]])
                waits.append(1000 * (arrived - started))
            fleet.stop()
    median = statistics.median(waits)
    slowest = f"Slowest of {len(waits)}: {max(waits):.0f} ms"
    yield Row("Publish to delivery", f"{median:.0f} ms", slowest, target="under 50 ms", met=median < 50)
