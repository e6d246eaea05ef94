"""Loads into PostgreSQL and an extract from it, beside psql's \\copy."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import postgres
from jobs import Sluice
from report import Row, Setup, against, within
from results import expect, expect_report, read_csv, summarise_records
from roster import COLUMNS, Feed
from timing import Contender, Timing, empty_folder, execute, race, race_rounds, time_process

COPY_IN = "\\copy students FROM 'feed.csv' (FORMAT csv, HEADER, NULL '\\N')"
COPY_OUT = "\\copy students TO 'table.csv' (FORMAT csv, HEADER)"

EXTRACT = """
[agents.files]
type = "files"
root = "."

[jobs.students]
extract = { agent = "lms", table = "students" }
loads = [{ agent = "files", path = "extract-{{run}}.csv" }]
"""


@dataclass(frozen=True)
class Database:
    psql: Path
    url: str

    def command(self, *statements: str) -> list[str]:
        return [str(self.psql), "-XqAt", "-vON_ERROR_STOP=1", self.url, *(f"-c{one}" for one in statements)]

    def execute(self, *statements: str, folder: Path = Path("/")) -> str:
        return execute(self.command(*statements), folder)

    def agent(self) -> str:
        return f'\n[agents.lms]\ntype = "postgres"\nurl = "{self.url}"\n'

    def empty_table(self) -> None:
        columns = ", ".join(f"{name} varchar(60) NOT NULL" for name in COLUMNS)
        self.execute("DROP TABLE IF EXISTS students", f"CREATE TABLE students ({columns}, PRIMARY KEY (student_id))")

    def settle(self) -> None:
        self.execute("VACUUM ANALYZE students", "CHECKPOINT")
        os.sync()


@dataclass
class Copy(Contender):
    """Replaces the table's rows with the feed's."""

    database: Database

    def command(self) -> list[str]:
        return self.database.command("TRUNCATE students", COPY_IN)

    def reset(self) -> None:
        super().reset()
        self.database.empty_table()

    def settle(self) -> None:
        self.database.settle()

    def check(self, output: str) -> None:
        expect(
            "the rows that \\copy left", int(self.database.execute("SELECT count(*) FROM students")), self.roster.rows
        )


@dataclass
class PostgresSync(Sluice):
    database: Database

    def config(self) -> str:
        return self.database.agent() + '[[jobs.students.loads]]\nagent = "lms"\ntable = "students"\n'

    def reset(self) -> None:
        super().reset()
        self.database.empty_table()

    def settle(self) -> None:
        self.database.settle()

    def check(self, output: str) -> None:
        expect_report(output, {"lms": Counter(op for op, _, _ in self.roster.changes(self.feed))})
        self.database.execute(COPY_OUT, folder=self.folder)
        table = summarise_records(read_csv(self.folder / "table.csv"))
        expect("the table after Sluice's load", table, summarise_records(self.roster.records(self.feed)))


def psql_beside(setup: Setup) -> Path:
    return Path(setup.postgres).resolve().with_name("psql")


def load(setup: Setup, feed: Feed) -> list[Timing]:
    with postgres.server(setup.postgres, setup.work) as url:
        database = Database(psql_beside(setup), url)
        copy = Copy(setup.work / "peer", setup.roster, feed, database)
        return race(
            [copy, PostgresSync(setup.work / "sluice", setup.roster, feed, setup.sluice, database)], setup.repeats
        )


def first(setup: Setup) -> Iterator[Row]:
    peer, sluice = load(setup, Feed.DAY1)
    yield within("First load into a PostgreSQL table", sluice, "\\copy (client's memory)", peer, 1.25)


def nightly(setup: Setup) -> Iterator[Row]:
    peer, sluice = load(setup, Feed.DAY2)
    yield against("Nightly sync into that table", sluice, "Reload (client's memory)", peer, None)


def extract(setup: Setup) -> Iterator[Row]:
    with postgres.server(setup.postgres, setup.work) as url:
        database = Database(psql_beside(setup), url)
        Copy(setup.work / "peer", setup.roster, Feed.DAY1, database).measure()
        database.settle()
        records = summarise_records(setup.roster.records(Feed.DAY1))
        folder = setup.work / "sluice"
        run = [setup.sluice, "--config", ".", "--store", "sqlite:state.db", "run", "students"]

        def measure(command: list[str], pattern: str) -> Timing:
            empty_folder(folder)
            (folder / "sluice.toml").write_text(EXTRACT + database.agent())
            timing, _ = time_process(command, folder)
            rows = (row for path in folder.glob(pattern) for row in read_csv(path, COLUMNS))
            expect(f"the records in {pattern}", summarise_records(rows), records)
            return timing

        peer, sluice = race_rounds(
            lambda: [measure(database.command(COPY_OUT), "table.csv"), measure(run, "extract-*.csv")], setup.repeats
        )
    yield against("Extract from that table into a CSV file", sluice, "\\copy to", peer, None)
