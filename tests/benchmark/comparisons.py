"""What is compared with what, and the target of each comparison."""

from collections.abc import Callable, Iterator
from functools import partial

import burden
import connections
import copies
import crowds
import directory
import holds
import reactions
import reviews
import sftp
import shapes
import transforms
import year
from deliveries import push_delay, push_past_backlog, push_rate
from drains import Drain
from jobs import FileSync, RoutedSync, TableSync
from peers import DuckDb, LoadData, Polars, RoutedDuckDb
from report import Row, Setup, against, describe
from roster import Feed
from timing import race


def nightly(setup: Setup) -> Iterator[Row]:
    sync = partial(FileSync, setup.work / "sluice", setup.roster, Feed.DAY2, setup.sluice)
    duckdb = DuckDb(setup.work / "peer", setup.roster, Feed.DAY2, setup.duckdb)
    peer, sqlite, mysql, jsonl = race([duckdb, sync(), sync(mysql_store=True), sync(suffix="jsonl")], setup.repeats)
    yield against("Nightly sync, SQLite store", sqlite, "DuckDB", peer, 3, megabytes=150)
    yield against("Nightly sync, MySQL store", mysql, "DuckDB", peer, 2.5, megabytes=150)
    yield against("Nightly sync to JSON Lines, SQLite store", jsonl, "DuckDB to CSV", peer, None)


def routed(setup: Setup) -> Iterator[Row]:
    duckdb = RoutedDuckDb(setup.work / "peer", setup.roster, Feed.DAY2, setup.duckdb)
    sync = RoutedSync(setup.work / "sluice", setup.roster, Feed.DAY2, setup.sluice, duckdb.folder)
    peer, sluice = race([duckdb, sync], setup.repeats)
    yield against("Nightly sync with a filter, two derived columns and two routes", sluice, "DuckDB", peer, 2)


def first(setup: Setup) -> Iterator[Row]:
    polars = Polars(setup.work / "peer", setup.roster, Feed.DAY1, setup.polars_python)
    sync = FileSync(setup.work / "sluice", setup.roster, Feed.DAY1, setup.sluice)
    peer, sluice = race([polars, sync], setup.repeats)
    yield against("First sync", sluice, "Polars", peer, 2)


def table(work: str, feed: Feed, peer_name: str, times: float, setup: Setup) -> Iterator[Row]:
    load_data = LoadData(setup.work / "peer", setup.roster, feed)
    peer, sluice = race([load_data, TableSync(setup.work / "sluice", setup.roster, feed, setup.sluice)], setup.repeats)
    yield against(work, sluice, peer_name, peer, times)


def scale(work: str, feed: Feed, setup: Setup) -> Iterator[Row]:
    rosters = (setup.roster, setup.large)
    syncs = [FileSync(setup.work / "sluice", roster, feed, setup.sluice, safeguard=False) for roster in rosters]
    usual, large = race(syncs, setup.repeats)
    ratio = large.seconds / usual.seconds
    times = 1.1 * setup.large.rows / setup.roster.rows
    megabytes = 100 + 50 * setup.large.rows / 1e6
    yield Row(
        f"{setup.large.rows:,} rows, {work}",
        describe(large),
        f"{setup.roster.rows:,} rows: {describe(usual)}",
        f"{ratio:.2f}× the time",
        f"at most {times:.3g}× and {megabytes:.0f} MB",
        ratio <= times and large.megabytes <= megabytes,
    )


def small(setup: Setup) -> Iterator[Row]:
    (sluice,) = race([FileSync(setup.work / "sluice", setup.small, Feed.DAY2, setup.sluice)], setup.repeats)
    yield Row(f"A {setup.small.rows}-row job", describe(sluice), target="under 30 ms", met=sluice.seconds < 0.030)


COMPARISONS: dict[str, Callable[[Setup], Iterator[Row]]] = {
    "nightly": nightly,
    "routed": routed,
    "first": first,
    "table-first": partial(table, "First load into a MySQL table", Feed.DAY1, "LOAD DATA (client's memory)", 1),
    "table-nightly": partial(table, "Nightly sync into that table", Feed.DAY2, "Reload (client's memory)", 10),
    "postgres-first": copies.first,
    "postgres-nightly": copies.nightly,
    "postgres-extract": copies.extract,
    "scale-first": partial(scale, "first sync", Feed.DAY1),
    "scale-nightly": partial(scale, "1% changed", Feed.DAY2),
    "scale-rewritten": partial(scale, "every row changed", Feed.REWRITTEN),
    "scale-rekeyed": partial(scale, "every key changed", Feed.REKEYED),
    "small": small,
    "hold": holds.explain,
    "year": year.nights,
    "steps": partial(transforms.compare, transforms.STEPS),
    "formats": partial(transforms.compare, transforms.FORMATS),
    "http": connections.busy,
    "sftp": sftp.fetch,
    "ldap": directory.adds,
    "wide-shapes": shapes.syncs,
    "wide-formats": shapes.formats,
    "wide-reviews": reviews.commands,
    "wide-jobs": crowds.jobs,
    "wide-loads": crowds.loads,
    "wide-files": crowds.files,
    "wide-store": burden.on_the_store,
    "fleet-drain": Drain("", times=2, enqueue_row=True),
    "fleet-inbox": Drain(" from the inbox", times=2, inbox=True),
    "fleet-unique": Drain(" with unique keys", times=2, enqueue_row=True, unique=True),
    "fleet-table": Drain(" into a MySQL table", table=True),
    "fleet-sqlite": Drain(", SQLite store", mysql_store=False),
    "fleet-trigger": reactions.trigger,
    "fleet-kill": reactions.kill,
    "fleet-spread": reactions.spread,
    "fleet-idle": reactions.idle,
    "zone-push": push_rate,
    "zone-delay": push_delay,
    "zone-backlog": push_past_backlog,
}
