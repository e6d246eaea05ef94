"""Each command that shows or decides a change set, on one in which every record has changed."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from growth import Cost, Project, at_both_sizes, store_name
from report import Row, Setup
from results import expect, summarise_records
from roster import Feed, Roster

CONFIG = """
agents.lms = { type = "sqlite", path = "lms.db" }
[jobs.students]
key = ["student_id"]
extract = { agent = "files", path = "feed.csv" }
loads = [{ agent = "lms", table = "students", create = true }]
"""


def deliver(project: Project, roster: Roster, feed: Feed) -> None:
    link = project.folder / "feed.csv"
    link.unlink(missing_ok=True)
    link.hardlink_to(roster.file(feed))


def expect_table(project: Project, roster: Roster, feed: Feed, after: str) -> None:
    with closing(sqlite3.connect(project.folder / "lms.db")) as table:
        found = summarise_records(map(list, table.execute("SELECT * FROM students")))
    expect(f"the table after {after}", found, summarise_records(roster.records(feed)))


def show(project: Project, rows: int) -> None:
    for form in ("table", "html"):
        shown = project.time("changes", "students", "--format", form)
        expect(f"whether the {form} has the count", f"{rows:,} updates" in shown, True)
    for form, header in (("jsonl", 0), ("csv", 1)):
        lines = project.time("changes", "students", "--format", form).count("\n")
        expect(f"the lines of {form}", lines, rows + header)
    where = ["--format", "jsonl", "--where", "before.status <> after.status"]
    lines = project.time("changes", "students", *where, name="`changes students --where`").count("\n")
    expect("the changes of status", lines, len(range(1, rows, 3)))


def measure(setup: Setup, mysql_store: bool, rows: int) -> dict[str, Cost]:
    roster = Roster(setup.work / "reviews", rows, setup.roster.seed + 1)
    with Project(setup.sluice, setup.work / "sluice", CONFIG, mysql_store=mysql_store) as project:
        deliver(project, roster, Feed.DAY1)
        project.ask("run", "students")
        deliver(project, roster, Feed.REWRITTEN)
        project.hold("students")
        show(project, rows)
        project.time("approve", "students")
        expect_table(project, roster, Feed.REWRITTEN, "approve")
        drift = project.time_json("drift", "students")["loads"][0]
        expect("the drift", (drift["status"], drift["baseline"]), ("clean", rows))
        expect("the records resent", project.time_json("resync", "students")["loads"][0]["updated"], rows)
        project.time("undo", "students", "--yes")
        expect_table(project, roster, Feed.DAY1, "undo")

        project.ask("job", "resume", "students")
        project.hold("students")
        project.serve()
        expect("the changes served", len(json.loads(project.time_request("GET", "/v1/jobs/students/changes"))), rows)
        project.time_request("POST", "/v1/jobs/students/approve")
        expect_table(project, roster, Feed.REWRITTEN, "an approval over HTTP")
        project.stop()
    return project.costs


def commands(setup: Setup) -> Iterator[Row]:
    for mysql_store in (False, True):
        subject = f"{{}} updates, {store_name(mysql_store)}"
        yield from at_both_sizes(subject, max(100, setup.roster.rows // 50), partial(measure, setup, mysql_store))
