"""Fills a queue with trivial tasks and drains it, with Sluice and with graphile-worker."""

import json
import os
import select
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import mysql
import postgres
from fleet import QUEUE, TO_FILES, Fleet, ids_in_table, to_table
from report import Row, Setup, against
from results import expect, expect_each_once
from timing import PATIENCE, Timing, empty_folder, execute, race_rounds, time_process, timing_so_far


@dataclass(frozen=True)
class Drain:
    """`times` is the target. With `enqueue_row`, the time to add the tasks is reported too."""

    label: str
    times: float | None = None
    enqueue_row: bool = False
    inbox: bool = False
    unique: bool = False
    table: bool = False
    mysql_store: bool = True

    def __call__(self, setup: Setup) -> Iterator[Row]:
        with postgres.server(setup.postgres, setup.work) as url:
            timings = race_rounds(lambda: [*self.graphile(setup, url), *self.sluice(setup)], setup.repeats)
        peer_fill, peer_drain, fill, drain = (replace(timing, tasks=setup.tasks) for timing in timings)
        peer = "graphile-worker" + (" with job keys" if self.unique else "")
        yield against(f"Drain {setup.tasks:,} tasks{self.label}", drain, peer, peer_drain, self.times)
        if self.enqueue_row:
            yield against(f"Enqueue {setup.tasks:,} tasks{self.label}", fill, peer, peer_fill, None)

    def sluice(self, setup: Setup) -> tuple[Timing, Timing]:
        config = to_table() if self.table else TO_FILES
        with Fleet(setup.sluice, setup.work / "sluice", config, mysql_store=self.mysql_store) as fleet:
            fill = self.fill(fleet, setup.tasks)
            settle()
            with fleet.watch(setup.tasks) as is_drained:
                expect("whether the queue is drained before a worker starts", is_drained(), False)
                started = time.perf_counter()
                worker = fleet.start_worker()
                fleet.wait_until("the drain", is_drained, interval=0.01)
                drain = timing_so_far(worker.pid, started)
            # Read before the worker is stopped, so that nothing it does later can count.
            ids = ids_in_table() if self.table else ids_in_files(fleet.folder / "out")
            fleet.stop()
        expect_each_once("Sluice's tasks", ids, setup.tasks)
        # MySQL would otherwise purge the deleted rows during the peer's turn.
        mysql.empty_database("store")
        return fill, drain

    def fill(self, fleet: Fleet, count: int) -> Timing:
        tasks = fleet.write_tasks(count)
        settle()
        if not self.inbox:
            return fleet.enqueue(tasks, *(["--unique", "id"] if self.unique else []))
        script = fleet.folder / "tasks.sql"
        rows = ",".join(f"('{QUEUE}', '{payload}')" for payload in tasks.read_text().splitlines())
        script.write_text(f"INSERT INTO store.sluice_inbox (queue, payload) VALUES {rows};")
        return time_process([*mysql.client(), "--max-allowed-packet=1G"], fleet.folder, script)[0]

    def graphile(self, setup: Setup, url: str, *post_to: str) -> tuple[Timing, Timing]:
        folder = setup.work / "peer"
        empty_folder(folder)
        # Node looks for modules beside the script.
        (folder / "node_modules").symlink_to(setup.node_modules)
        command = [setup.node, str(shutil.copy(Path(__file__).with_name("graphile.mjs"), folder)), url]
        execute([*command, "create"], folder)
        settle()
        fill, _ = time_process([*command, "enqueue", str(setup.tasks), *(["keyed"] if self.unique else [])], folder)
        execute([*command, "settle"], folder)
        settle()

        draining = [*command, "drain", str(setup.tasks), *post_to]
        started = time.perf_counter()
        with subprocess.Popen(draining, cwd=folder, stdout=subprocess.PIPE) as worker:
            try:
                has_spoken = select.select([worker.stdout], [], [], PATIENCE)[0]
                drain = timing_so_far(worker.pid, started)
                expect("graphile-worker's output", has_spoken and worker.communicate()[0], b"drained\n")
            finally:
                worker.kill()
        expect_each_once("graphile-worker's tasks", json.loads((folder / "ids.json").read_text()), setup.tasks)
        execute([*command, "drop"], folder)
        return fill, drain


def settle() -> None:
    mysql.settle()
    os.sync()


def ids_in_files(folder: Path) -> list[int]:
    return [json.loads(line)["id"] for path in folder.glob("*.jsonl") for line in path.read_text().splitlines()]
