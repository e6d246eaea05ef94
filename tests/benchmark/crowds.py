"""Many small things: jobs in a config, runs for a fleet, loads in a job, and files with the runs that they leave."""

import json
import os
import time
from collections.abc import Iterator
from functools import partial

from growth import Cost, Project, at_both_sizes, store_name
from report import Row, Setup
from results import expect
from timing import timing_so_far

RECORDS = 100
MOST_WORKERS = 16


def many_jobs(count: int, *, chained: bool) -> str:
    """Each has an agent, a step, and a schedule that is never due or a job that it follows."""
    return "".join(
        f"""
        [agents.a{number}]
        type = "files"
        root = "."
        [jobs.j{number}]
        key = ["id"]
        {f'after = ["j{number - 1}"]' if chained and number % 2 else 'schedule = "0 2 29 2 *"'}
        extract = {{ agent = "files", path = "feed.csv" }}
        steps = [{{ type = "filter", where = "name <> 'nobody {number}'" }}]
        loads = [{{ agent = "a{number}", path = "out/{number}.csv" }}]"""
        for number in range(count)
    )


def write_feed(project: Project, path: str, ids: range, name: str = "Ann") -> None:
    file = project.folder / path
    file.parent.mkdir(exist_ok=True)
    file.write_text("id,name\n" + "".join(f"{number},{name}\n" for number in ids))
    # Long at rest.
    os.utime(file, (time.time() - 3600,) * 2)


def configured(setup: Setup, count: int) -> dict[str, Cost]:
    with Project(setup.sluice, setup.work / "sluice", many_jobs(count, chained=True), mysql_store=False) as project:
        write_feed(project, "feed.csv", range(RECORDS))
        expect("whether every job was read", f"{count:,} jobs" in project.time("validate"), True)
        expect("the records of one job", project.time_json("run", "j1")["loads"][0]["inserted"], RECORDS)
        expect("the agents", len(project.time_json("status")["agents"]), count + 1)
        expect("the plans", [plan["extracted"] for plan in project.time_json("plan", "--all")], [RECORDS] * count)
    return project.costs


def run_each_once(project: Project, count: int) -> None:
    """The triggers wait while the workers are drained, so that they all find work at once."""
    project.ask("worker", "drain", "--all", "--wait")
    for number in range(count):
        project.request("POST", f"/v1/jobs/j{number}/trigger")
    before, started = project.statements(), time.perf_counter()
    project.ask("worker", "resume", "--all")
    project.wait_until("the runs", lambda: sum(1 for _ in project.folder.glob("out/*.csv")) == count)
    project.note("a run of each", timing_so_far(project.workers[0].pid, started), before)
    project.wait_until("the last run's end", lambda: all(run["status"] == "loaded" for run in project.runs()))
    expect("the runs", len(project.runs()), count)


def served(setup: Setup, mysql_store: bool, workers: int, count: int) -> dict[str, Cost]:
    config = many_jobs(count, chained=False)
    with Project(setup.sluice, setup.work / "sluice", config, mysql_store=mysql_store) as project:
        write_feed(project, "feed.csv", range(RECORDS))
        before, started = project.statements(), time.perf_counter()
        project.serve()
        project.note("a worker's start", timing_so_far(project.workers[0].pid, started), before)
        project.grow(workers - 1)
        run_each_once(project, count)
        expect("the jobs in the metrics", project.time_request("GET", "/metrics").count("\nsluice_job_held{"), count)
        jobs = json.loads(project.time_request("GET", "/v1/status"))["jobs"]
        expect("the jobs that are well", sum(job["state"] == "ok" and job["name"][0] == "j" for job in jobs), count)
        project.stop()
    return project.costs


def jobs(setup: Setup) -> Iterator[Row]:
    size = max(10, setup.roster.rows // 1000)
    yield from at_both_sizes("{} jobs", size, partial(configured, setup))
    for mysql_store, workers in ((False, 1), (True, 1), (True, MOST_WORKERS)):
        subject = f"{{}} jobs, {store_name(mysql_store)}, {'1 worker' if workers == 1 else f'{workers} workers'}"
        yield from at_both_sizes(subject, max(2, size // 10), partial(served, setup, mysql_store, workers))


def fanned_out(setup: Setup, count: int) -> dict[str, Cost]:
    config = '[jobs.work]\nkey = ["id"]\nextract = { agent = "files", path = "feed.csv" }\n' + "".join(
        f'[[jobs.work.loads]]\nname = "l{number}"\nagent = "files"\npath = "out/{number}.csv"\n'
        for number in range(count)
    )
    with Project(setup.sluice, setup.work / "sluice", config, mysql_store=False) as project:
        write_feed(project, "feed.csv", range(RECORDS))
        first = project.time_json("run", "work", name="the first run")
        expect("the inserts", [load["inserted"] for load in first["loads"]], [RECORDS] * count)
        write_feed(project, "feed.csv", range(RECORDS), "Bo")
        project.hold("work")
        expect("the changes", project.time("changes", "work", "--format", "jsonl").count("\n"), RECORDS * count)
        approved = project.time_json("approve", "work")
        expect("the updates", [load["updated"] for load in approved["loads"]], [RECORDS] * count)
    return project.costs


def loads(setup: Setup) -> Iterator[Row]:
    yield from at_both_sizes("A job with {} loads", max(2, setup.roster.rows // 40_000), partial(fanned_out, setup))


FILE_JOBS = """
[jobs.append]
extract = { agent = "files", path = "in/*.csv", settle = "0s" }
loads = [{ agent = "files", path = "out/{{batch}}.csv" }]

[jobs.deltas]
key = ["id"]
extract = { agent = "files", path = "in/*.csv", settle = "0s", delta = true }
loads = [{ agent = "files", path = "deltas.csv" }]
safeguard.enabled = false
"""


def taken(setup: Setup, mysql_store: bool, count: int) -> dict[str, Cost]:
    with Project(setup.sluice, setup.work / "sluice", FILE_JOBS, mysql_store=mysql_store) as project:
        for number in range(count):
            write_feed(project, f"in/{number:06d}.csv", range(RECORDS), f"Ann {number}")
        appended = project.time_json("run", "append", name="append them")
        expect("the records appended", appended["loads"][0]["inserted"], RECORDS * count)
        project.time("run", "deltas", name="a run for each, as a delta")
        expect(
            "the records of the last delta",
            (project.folder / "deltas.csv").read_text().count(f" {count - 1}\n"),
            RECORDS,
        )

        expect("the runs", len(project.time_json("runs", "deltas", "--limit", "100000")), count)
        expect("one record's changes", len(project.time_json("history", "deltas", "7")["loads"][0]["changes"]), count)
        expect("whether the log has lines", bool(project.time_json("log", "deltas")), True)
        expect("the jobs' states", [job["state"] for job in project.time_json("status")["jobs"][:2]], ["ok", "ok"])
        with (project.folder / "sluice.toml").open("a") as config:
            config.write("[retention]\nruns_per_job = 5\n")
        project.time("run", "sluice:history", "--force", name="housekeeping that removes those runs")
        expect("the runs that are kept", len(project.ask("runs", "deltas")), 5)
    return project.costs


def files(setup: Setup) -> Iterator[Row]:
    for mysql_store in (False, True):
        subject = f"{{}} small files, {store_name(mysql_store)}"
        yield from at_both_sizes(subject, max(6, setup.roster.rows // 20_000), partial(taken, setup, mysql_store))
