"""What was sent and what arrived, as plain values."""

import json
from dataclasses import dataclass
from typing import Any

import mysql
from receivers import Json
from stage import Stage, Usage
from traffic import Library, Puller, Registrar, Shop

Roster = dict[int, tuple[str, int]]


@dataclass
class Evidence:
    source: Roster
    ever_left: set[int]
    copies: dict[str, Roster]
    changes: list[Json]
    orders_sent: int
    orders_accepted: list[int]
    orders: dict[str, list[int]]
    loans_published: int
    messages: dict[str, list[Json]]
    mails: list[tuple[str, str]]
    leftovers: list[str]
    problems: list[Any]
    # Of the veteran: after it has warmed up, and at the end.
    early: list[Usage]
    late: list[Usage]


def roster_in_table(name: str) -> Roster:
    rows = (line.split("\t") for line in mysql.execute(f"SELECT id, name, version FROM lms.{name}").splitlines())
    return {int(key): (text, int(version)) for key, text, version in rows}


def gather(
    stage: Stage, registrar: Registrar, shop: Shop, library: Library, puller: Puller, usage: list[Usage]
) -> Evidence:
    def lines(pattern: str) -> list[Json]:
        return [json.loads(line) for path in stage.out.glob(pattern) for line in path.read_bytes().splitlines()]

    copies = {f"the table {name}": roster_in_table(name) for name in ("students", "copy", "warehouse")}
    copies["the full file"] = {row["id"]: (row["name"], row["version"]) for row in lines("students.jsonl")}
    scratch = [path for worker in stage.workers for path in worker.scratch.iterdir()]
    quarter = len(usage) // 4
    return Evidence(
        source=registrar.students,
        ever_left=registrar.ever_left,
        copies=copies,
        changes=lines("changes/*.jsonl"),
        orders_sent=shop.sent,
        orders_accepted=shop.accepted,
        orders={
            "the table": list(map(int, mysql.execute("SELECT id FROM lms.orders").split())),
            "the files": [row["id"] for row in lines("receipts/*.jsonl")],
        },
        loans_published=library.published,
        messages={"pushed": stage.subscriber.messages.copy(), "pulled": puller.messages.copy()},
        mails=stage.mail.subjects_and_ids.copy(),
        leftovers=[str(path) for path in (*scratch, *stage.out.rglob(".*"))],
        problems=stage.ask("status", "--check")["problems"],
        early=usage[quarter : 2 * quarter],
        late=usage[-quarter:],
    )
