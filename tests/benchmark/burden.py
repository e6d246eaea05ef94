"""What each kind of work asks of a MySQL store, from which to tell how much one server can take."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mysql
from crowds import RECORDS, many_jobs, write_feed
from deliveries import JOB, listener, publish, queues, subscriber
from fleet import QUEUE, TO_FILES
from growth import Project
from jobs import FileSync
from report import Row, Setup
from results import expect
from roster import Feed
from timing import PATIENCE, execute

SINGLES = 100
IDLE_SECONDS = 9


def counters() -> list[float]:
    """Statements, commits, bytes of redo log, and the server's processor time in milliseconds."""
    status = dict(line.partition("\t")[::2] for line in mysql.execute("SHOW GLOBAL STATUS").splitlines())
    pid = Path(mysql.execute("SELECT @@pid_file")).read_text().strip()
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))
    counts = [float(status[name]) for name in ("Questions", "Com_commit", "Innodb_os_log_written")]
    return [*counts, 1000 * ticks / os.sysconf("SC_CLK_TCK")]


@contextmanager
def counted(rows: list[Row], work: str, units: float) -> Iterator[None]:
    before = counters()
    yield
    statements, commits, redo, cpu = ((now - then) / units for now, then in zip(counters(), before, strict=True))
    rows.append(
        Row(
            work, f"{statements:,.0f} statements, {commits:,.1f} commits", f"{redo / 1e3:,.1f} KB of log, {cpu:,.1f} ms"
        )
    )


def of_runs(setup: Setup, rows: list[Row]) -> None:
    count = max(SINGLES, setup.roster.rows // 1000)
    with Project(setup.sluice, setup.work / "sluice", many_jobs(count, chained=False), mysql_store=True) as project:
        write_feed(project, "feed.csv", range(RECORDS))
        project.serve()
        marks = "SELECT COUNT(*) FROM store.sluice_schedule_marks"
        project.wait_until("the first tick", lambda: int(mysql.execute(marks)) == count, interval=0.5)
        with counted(rows, f"A second of an idle leader with {count:,} jobs", IDLE_SECONDS):
            time.sleep(IDLE_SECONDS)
        with counted(rows, f"A trigger, and its run of {RECORDS} rows", SINGLES), mysql.session("store") as ask:
            for number in range(SINGLES):
                project.request("POST", f"/v1/jobs/j{number}/trigger")
            loaded = "SELECT COUNT(*) FROM sluice_runs WHERE status = 'loaded'"
            project.wait_until("the runs", lambda: int(ask(loaded)) == SINGLES, interval=0.5)
        project.stop()


def of_a_sync(setup: Setup, rows: list[Row]) -> None:
    sync = FileSync(setup.work / "sluice", setup.roster, Feed.DAY2, setup.sluice, mysql_store=True)
    sync.reset()
    for feed, work in ((Feed.DAY1, "first"), (Feed.DAY2, "nightly")):
        for written in sync.folder.glob("changes*"):
            written.unlink()
        sync.deliver(feed)
        with counted(rows, f"A {work} sync of {setup.roster.rows:,} rows", 1):
            output = execute(sync.command(), sync.folder)
    sync.check(output)


def of_tasks(setup: Setup, rows: list[Row]) -> None:
    # The preamble has this agent.
    config = TO_FILES[TO_FILES.index("[jobs.") :]
    with Project(setup.sluice, setup.work / "sluice", config, mysql_store=True) as project:
        project.serve()
        tasks = project.write_tasks(setup.tasks)
        in_bulk = counted(rows, "1,000 tasks, queued in bulk and done", setup.tasks / 1000)
        with project.watch(setup.tasks) as is_drained, in_bulk:
            project.enqueue(tasks)
            project.wait_until("the tasks", is_drained, interval=0.2)
        expect("the tasks written", take_lines(project), setup.tasks)
        with counted(rows, "A task, queued and done alone", SINGLES):
            for number in range(SINGLES):
                project.request("POST", f"/v1/queues/{QUEUE}/tasks", f'{{"id": {number}}}')
                project.wait_until("the task", lambda: take_lines(project) == 1, interval=0.01)
        project.stop()


def take_lines(project: Project) -> int:
    """Counts those that the job has written, and removes them."""
    lines = 0
    for file in project.folder.glob("out/*.jsonl"):
        lines += file.read_bytes().count(b"\n")
        file.unlink()
    return lines


def of_messages(setup: Setup, rows: list[Row]) -> None:
    with listener() as (url, arrivals):
        config = subscriber("sis", 'publish = ["work"]') + subscriber("lms", f'subscribe = ["work"]\nurl = "{url}"')
        with Project(setup.sluice, setup.work / "sluice", config + JOB.format("work"), mysql_store=True) as project:
            project.serve()
            with counted(rows, "A message, published and pushed alone", SINGLES):
                for number in range(SINGLES):
                    change = {"topic": "work", "op": "insert", "key": {"id": number}, "after": {"id": number}}
                    body = json.dumps({"messages": [change]})
                    project.request("POST", "/v1/agents/sis/messages", body, has_token=False)
                    (arrived,) = json.loads(arrivals.get(timeout=PATIENCE)[1])["messages"]
                    expect("what arrived", arrived["key"], change["key"])
            with counted(rows, "1,000 messages, published by a job and pushed", setup.tasks / 1000):
                publish(project, "work", setup.tasks)
                project.wait_until("the pushes", lambda: not queues(project), interval=1)
            project.stop()


def on_the_store(setup: Setup) -> Iterator[Row]:
    rows: list[Row] = []
    for measure in (of_runs, of_a_sync, of_tasks, of_messages):
        measure(setup, rows)
    yield from rows
