"""The other programs that do the same work, each at its best."""

from dataclasses import dataclass
from pathlib import Path

import mysql
from results import as_csv, expect, read_csv, read_duckdb, summarise
from timing import Contender

# Sluice and DuckDB are given the same SQL.
FILTER = "lower(status) = 'active'"
DERIVED = {
    "login": "lower(first_name || '.' || last_name)",
    "account": "upper(substr(email, 1, instr(email, '@') - 1))",
}
ROUTES = {"high": "grade >= 9", "low": "grade < 9"}

READ_FEED = "read_csv('feed.csv', all_varchar = true, header = true)"


def duckdb_sync(feed: str, write_changes: str) -> str:
    """Finds the changes since the last call, writes them with their old values, and stores the new snapshot."""
    return f"""
        SET preserve_insertion_order = false;
        CREATE TEMP VIEW feed AS {feed};
        CREATE TABLE IF NOT EXISTS snapshot AS FROM feed LIMIT 0;
        BEGIN;
        CREATE TEMP TABLE changes AS
          SELECT coalesce(n.student_id, o.student_id) AS changed_key,
                 CASE WHEN o.student_id IS NULL THEN 'insert'
                      WHEN n.student_id IS NULL THEN 'delete' ELSE 'update' END AS op,
                 n AS after, o AS before
          FROM feed n FULL JOIN snapshot o ON n.student_id = o.student_id
          WHERE n IS DISTINCT FROM o;
        {write_changes}
        DELETE FROM snapshot WHERE student_id IN (SELECT changed_key FROM changes WHERE op <> 'insert');
        INSERT INTO snapshot SELECT after.* FROM changes WHERE op <> 'delete';
        COMMIT;"""


@dataclass
class DuckDb(Contender):
    program: str

    def script(self) -> str:
        write = "COPY (SELECT op, changed_key, after.*, before.* FROM changes) TO 'changes.csv';"
        return duckdb_sync(f"FROM {READ_FEED}", write)

    def command(self) -> list[str]:
        return [self.program, "-init", "/dev/null", "-bail", "state.duckdb", "-c", self.script()]

    def check(self, output: str) -> None:
        written = summarise(as_csv(read_duckdb(self.folder / "changes.csv")))
        expect("DuckDB's changes", written, summarise(as_csv(self.roster.changes(self.feed))))


class RoutedDuckDb(DuckDb):
    """Keeps one snapshot and joins once, then routes only the changes: less work than a snapshot a route."""

    def script(self) -> str:
        derived = ", ".join(f"{sql} AS {name}" for name, sql in DERIVED.items())
        feed = f"SELECT * REPLACE (grade::INTEGER AS grade), {derived} FROM {READ_FEED} WHERE {FILTER}"
        writes = (
            f"""COPY (SELECT CASE WHEN (before.{route}) IS NOT TRUE THEN 'insert'
                                  WHEN (after.{route}) IS NOT TRUE THEN 'delete' ELSE 'update' END AS op,
                             changed_key, after.*, before.*
                      FROM changes WHERE before.{route} OR after.{route}) TO 'changes-{name}.csv';"""
            for name, route in ROUTES.items()
        )
        return duckdb_sync(feed, "\n".join(writes))

    def check(self, output: str) -> None:
        keys = sorted(row[1] for name in ROUTES for row in read_csv(self.folder / f"changes-{name}.csv"))
        truth = sorted(key for changed in self.roster.truth().values() for key in changed)
        expect("whether DuckDB's routes have the keys of truth.json", keys == truth, True)


@dataclass
class Polars(Contender):
    python: str

    def command(self) -> list[str]:
        script = Path(__file__).resolve().with_name("polars_sync.py")
        return [self.python, str(script), "state.parquet", "feed.csv", "changes.csv"]

    def check(self, output: str) -> None:
        expect("Polars' count of changes", sum(1 for _ in read_csv(self.folder / "changes.csv")), self.roster.rows)


class LoadData(Contender):
    """Replaces the table's rows with the feed's."""

    def command(self) -> list[str]:
        return mysql.command(f"""
            TRUNCATE {mysql.TABLE};
            LOAD DATA LOCAL INFILE 'feed.csv' INTO TABLE {mysql.TABLE} CHARACTER SET utf8mb4
              FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' ESCAPED BY '' IGNORE 1 LINES""")

    def reset(self) -> None:
        super().reset()
        mysql.empty_table()

    def settle(self) -> None:
        mysql.settle()
        super().settle()

    def check(self, output: str) -> None:
        expect(
            "the rows that LOAD DATA left", int(mysql.execute(f"SELECT COUNT(*) FROM {mysql.TABLE}")), self.roster.rows
        )
