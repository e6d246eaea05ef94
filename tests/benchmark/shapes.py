"""The nightly sync, and each format, on records that are nothing like the roster's."""

import csv
import functools
import random
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from growth import TARGET, TIMES, Cost, Project, at_both_sizes, growth_of
from jobs import JOB, FileSync
from peers import DuckDb
from report import Row, Setup, describe
from results import expect, expect_report, read_csv, summarise_records
from roster import Feed, Record, Roster
from timing import race

MOST_ROUNDS = 3
POOL_CELLS = 200_000
CYRILLIC = "".join(map(chr, range(0x430, 0x450)))
CHINESE = "".join(map(chr, range(0x4E00, 0x5600)))


@dataclass(frozen=True)
class Shape:
    work: str
    columns: int = 12
    letters: str = string.ascii_lowercase
    words_in_cell: int = 1
    quoting: int = csv.QUOTE_MINIMAL
    key_columns: int = 1
    # Every row is updated in Feed.REWRITTEN, and otherwise 1% change, or none.
    feed: Feed = Feed.DAY2
    is_unchanged: bool = False
    has_peer: bool = True


SHAPES = [
    Shape("12 columns of random words"),
    Shape("200 columns", columns=200),
    # DuckDB takes too long over a query this wide, however few the rows.
    Shape("2,000 columns", columns=2000, has_peer=False),
    Shape("texts of 7 KB", columns=3, words_in_cell=1000),
    Shape("every field quoted", quoting=csv.QUOTE_ALL),
    Shape("Cyrillic text", letters=CYRILLIC),
    Shape("Chinese text", letters=CHINESE),
    Shape("a key of three columns", key_columns=3),
    Shape("nothing changed", is_unchanged=True),
    Shape("every row changed", feed=Feed.REWRITTEN),
]


@functools.cache
def pool_of(letters: str, words_in_cell: int, seed: int) -> list[str]:
    """Far more than one page of the store has, so that they do not compress better than real ones would."""
    draw = random.Random(seed)
    words = ["".join(draw.choices(letters, k=draw.randint(3, 9))) for _ in range(20_000)]
    return [" ".join(draw.choices(words, k=words_in_cell)) for _ in range(max(POOL_CELLS // words_in_cell, 1000))]


class ShapedRoster(Roster):
    """About so many words in all, whatever the shape."""

    def __init__(self, folder: Path, shape: Shape, words: int, seed: int) -> None:
        super().__init__(folder, max(10, words // (shape.columns * shape.words_in_cell)), seed)
        self.shape = shape
        self.names = ["student_id", *(f"c{index}" for index in range(1, shape.columns))]
        self.key = self.names[: shape.key_columns]
        self.pool = pool_of(shape.letters, shape.words_in_cell, seed)

    def student(self, number: int) -> Record:
        start = number * 7919 % (len(self.pool) - self.shape.columns)
        return [f"{number:09d}", *self.pool[start : start + self.shape.columns - 1]]

    def edited(self, number: int) -> Record:
        record = self.student(number)
        record[-1] += "x"
        return record

    def changed(self, feed: Feed) -> tuple[Iterable[int], Iterable[int], Iterable[int]]:
        return ((), (), ()) if self.shape.is_unchanged and feed is Feed.DAY2 else super().changed(feed)

    def file(self, feed: Feed) -> Path:
        path = self.folder / f"{feed.value}.csv"
        if not path.exists():
            with path.open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file, quoting=self.shape.quoting, lineterminator="\n")
                writer.writerow(self.names)
                writer.writerows(self.records(feed))
        return path


@dataclass
class ShapedSync(FileSync):
    roster: ShapedRoster

    def reset(self) -> None:
        super().reset()
        (self.folder / "sluice.toml").write_text(JOB.replace('["student_id"]', str(self.roster.key)) + self.config())

    def check(self, output: str) -> None:
        if self.expected.counts:
            super().check(output)
        else:
            expect_report(output, {"all": self.expected.counts})


@dataclass
class ShapedDuckDb(DuckDb):
    roster: ShapedRoster

    def script(self) -> str:
        same_key = " AND ".join(f"n.{name} = o.{name}" for name in self.roster.key)
        return super().script().replace("n.student_id = o.student_id", same_key)


def smaller_size(setup: Setup) -> int:
    """In words. Ten times as many make a file of about a third of the roster's size."""
    return setup.roster.rows // 2


def syncs(setup: Setup) -> Iterator[Row]:
    for number, shape in enumerate(SHAPES):
        folder, words = setup.work / f"shape-{number}", smaller_size(setup)
        rosters = [ShapedRoster(folder, shape, size, setup.roster.seed + number) for size in (words, TIMES * words)]
        ours = [ShapedSync(setup.work / "sluice", each, shape.feed, setup.sluice, safeguard=False) for each in rosters]
        small, large = race(ours, min(setup.repeats, MOST_ROUNDS))
        growth, met = growth_of(small, large)
        beside = f"With {rosters[1].rows:,}: {describe(large)}"
        if shape.has_peer:
            (peer,) = race([ShapedDuckDb(setup.work / "peer", rosters[1], shape.feed, setup.duckdb)], 1)
            beside += f"; DuckDB: {describe(peer)}"
            growth += f"; {peer.seconds / large.seconds:.1f}× as fast as DuckDB"
        yield Row(
            f"Nightly sync of {rosters[0].rows:,} rows: {shape.work}", describe(small), beside, growth, TARGET, met
        )


def formats(setup: Setup) -> Iterator[Row]:
    shape, suffixes = Shape("", columns=200), ["csv.gz", "jsonl", "json", "xml"]
    copies = [("feed.csv", f"made.{suffix}") for suffix in suffixes]
    copies += [(f"made.{suffix}", f"from-{number}.csv") for number, suffix in enumerate(suffixes)]
    config = "".join(
        f'jobs.j{number} = {{ extract = {{ agent = "files", path = "{source}" }}, '
        f'loads = [{{ agent = "files", path = "{target}" }}] }}\n'
        for number, (source, target) in enumerate(copies)
    )

    def measure(rows: int) -> dict[str, Cost]:
        roster = ShapedRoster(setup.work / "formats", shape, rows * shape.columns, setup.roster.seed)
        right = summarise_records(roster.records(Feed.DAY1))
        with Project(setup.sluice, setup.work / "sluice", config, mysql_store=False) as project:
            (project.folder / "feed.csv").hardlink_to(roster.file(Feed.DAY1))
            for number, suffix in enumerate(suffixes):
                project.time("run", f"j{number}", name=f"write `.{suffix}`")
                project.time("run", f"j{len(suffixes) + number}", name=f"read `.{suffix}`")
                found = summarise_records(read_csv(project.folder / f"from-{number}.csv"))
                expect(f"the records that went through .{suffix}", found, right)
        return project.costs

    yield from at_both_sizes("{} rows of 200 columns", max(10, smaller_size(setup) // shape.columns), measure)
