"""Does the same work at one size and at ten times that, since time and memory must grow no faster."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import mysql
import postgres
from fleet import Fleet
from report import Row, describe
from results import expect
from timing import PATIENCE, Timing, time_process, timing_so_far

TIMES = 10
ALLOWED = 11
TARGET = f"at most {ALLOWED}×"
HELD = 3
TOKEN = "the-benchmark-token"
PREAMBLE = f"""
agents.files = {{ type = "files", root = "." }}
api.tokens.benchmark = {{ token = "{TOKEN}", role = "operator" }}
"""


@dataclass(frozen=True)
class Cost:
    timing: Timing
    # Those that MySQL received, where it is the store.
    statements: int | None = None

    def __str__(self) -> str:
        return describe(self.timing) + ("" if self.statements is None else f", {self.statements:,} statements")


def growth_of(small: Timing, large: Timing) -> tuple[str, bool]:
    seconds, megabytes = large.seconds / small.seconds, large.megabytes / small.megabytes
    return f"{seconds:.1f}× the time, {megabytes:.1f}× the memory", max(seconds, megabytes) <= ALLOWED


def at_both_sizes(subject: str, size: int, measure: Callable[[int], dict[str, Cost]]) -> Iterator[Row]:
    """A row for each thing that `measure` times. `subject` has a place for the size."""
    small, large = measure(size), measure(TIMES * size)
    for work, cost in small.items():
        print(f"  {work}: {cost}; {large[work]}", file=sys.stderr)
        growth, met = growth_of(cost.timing, large[work].timing)
        beside = f"With {TIMES * size:,}: {large[work]}"
        yield Row(f"{subject.format(f'{size:,}')}: {work}", str(cost), beside, growth, TARGET, met)


def store_name(mysql_store: bool) -> str:
    return "MySQL store" if mysql_store else "SQLite store"


class Project(Fleet):
    """A config and a new store. It keeps the cost of each command and request that it is asked to time."""

    def __init__(self, program: str, folder: Path, config: str, *, mysql_store: bool) -> None:
        super().__init__(program, folder, PREAMBLE + config, mysql_store=mysql_store)
        self.costs: dict[str, Cost] = {}
        self.port = postgres.free_port()

    def statements(self) -> int:
        return mysql.statements() if self.mysql_store else 0

    def note(self, work: str, timing: Timing, statements_before: int) -> None:
        self.costs[work] = Cost(timing, self.statements() - statements_before if self.mysql_store else None)

    def time(self, *arguments: str, name: str = "") -> str:
        before = self.statements()
        timing, output = time_process([*self.command, *arguments], self.folder)
        self.note(name or f"`{' '.join(word for word in arguments if word != '--json')}`", timing, before)
        return output

    def time_json(self, *arguments: str, name: str = "") -> Any:
        return json.loads(self.time(*arguments, "--json", name=name))

    def hold(self, job: str) -> None:
        run = subprocess.run([*self.command, "run", job], cwd=self.folder, capture_output=True, check=False)
        expect("the exit code of a run that is to be held", run.returncode, HELD)

    def request(self, method: str, path: str, body: str = "{}", *, has_token: bool = True) -> str:
        headers = {"Authorization": f"Bearer {TOKEN}"} if has_token else {}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as client:
            client.request(method, path, body if method == "POST" else None, headers)
            reply = client.getresponse()
            text = reply.read().decode()
        expect(f"whether {method} {path} succeeded ({text:.200})", reply.status in (200, 202), True)
        return text

    def time_request(self, method: str, path: str) -> str:
        """The memory is the first worker's peak so far, and the statements include those of its other duties."""
        before, started = self.statements(), time.perf_counter()
        text = self.request(method, path)
        self.note(f"`{method} {path}`", timing_so_far(self.workers[0].pid, started), before)
        return text

    def serve(self) -> None:
        """Starts the worker that takes the requests."""
        self.start_worker("--listen", str(self.port))
        self.wait_until("the worker's start", self.is_ready, interval=0.01)

    def is_ready(self) -> bool:
        try:
            with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as client:
                client.request("GET", "/readyz")
                return client.getresponse().status == 200
        except ConnectionRefusedError:
            return False
