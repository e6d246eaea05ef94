"""Synthetic student rosters: 12 columns, key `student_id`, rows in no order, about 115 bytes a row.

A record is a function of its number and the seed, so files are written and checked without holding them in memory.
"""

import enum
import functools
import hashlib
import json
import random
import struct
import sys
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

Record = list[str]
# The operation, the record before and the record after.
Change = tuple[str, Record | None, Record | None]

COLUMNS = [
    "student_id", "school_id", "first_name", "last_name", "email", "grade",
    "birth_date", "status", "phone", "address", "postal_code", "gpa",
]  # fmt: skip
LAST_NAME, STATUS, ADDRESS = map(COLUMNS.index, ["last_name", "status", "address"])

FIRST = ["Ava", "Liam", "Zoë", "José", "Noah", "Mia", "Chloé", "Wei", "Aarav", "Fatima", "美咲", "Olivia"]
LAST = ["Smith", "O'Brien", "Nguyễn", "García", "Müller", "Patel", "Kim", "Johnson, Jr.", "Okafor", "Rossi"]
STREETS = ["Main St", "Oak Ave, Apt 4", "Lakeview Dr", 'Mill Rd "Rear"', "Hillcrest Blvd", "Elm Ct"]
SCHOOLS = [f"S{number:03d}" for number in range(200)]
GRADES = [str(grade) for grade in range(1, 13)]
BIRTHS = [
    f"{year}-{month:02d}-{day:02d}" for year in range(2008, 2021) for month in range(1, 13) for day in range(1, 29)
]
PHONES = [f"555-{number:04d}" for number in range(10_000)] + [""] * 1111
ADDRESSES = [f"{number} {street}" for number in range(1, 9999) for street in STREETS]
GPAS = [f"{points / 100:.2f}" for points in range(401)]
DRAWS = struct.Struct("<9I")


class Feed(enum.Enum):
    """The first day's file, and three that may follow it."""

    DAY1 = "day1"
    DAY2 = "day2"  # 1% of the rows are inserted, updated or deleted
    REWRITTEN = "rewritten"  # every row is updated
    REKEYED = "rekeyed"  # every key is new


@functools.cache
def quote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if "," in cell or '"' in cell else cell


class Roster:
    """The feeds of one size and seed. Each is written to the cache when it is first asked for."""

    def __init__(self, cache: Path, rows: int, seed: int) -> None:
        self.rows = rows
        self.seed = seed
        # Named after this file too, so that a change to the generator is not hidden by the cache.
        version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
        self.folder = cache / f"roster-{rows}-{seed}-{version}"
        self.folder.mkdir(parents=True, exist_ok=True)

    def student(self, number: int) -> Record:
        digest = hashlib.blake2b(b"%d %d" % (self.seed, number), digest_size=DRAWS.size).digest()
        school, first, last, grade, birth, phone, address, postal, gpa = DRAWS.unpack(digest)
        return [
            f"{number:09d}",
            SCHOOLS[school % len(SCHOOLS)],
            FIRST[first % len(FIRST)],
            LAST[last % len(LAST)],
            f"s{number}@students.example.org",
            GRADES[grade % len(GRADES)],
            BIRTHS[birth % len(BIRTHS)],
            "active",
            PHONES[phone % len(PHONES)],
            ADDRESSES[address % len(ADDRESSES)],
            f"{postal % 100_000:05d}",
            GPAS[gpa % len(GPAS)],
        ]

    def edited(self, number: int) -> Record:
        record = self.student(number)
        record[(LAST_NAME, STATUS, ADDRESS)[number % 3]] += "x"
        return record

    def truth(self) -> dict[str, list[str]]:
        """The keys inserted, updated and deleted on day 2, as truth.json has them."""
        path = self.folder / "truth.json"
        if not path.exists():
            quarter = max(1, self.rows // 400)
            chosen = random.Random(self.seed).sample(range(self.rows), 3 * quarter)
            numbers = {
                "inserted": list(range(self.rows, self.rows + quarter)),
                "updated": chosen[quarter:],
                "deleted": chosen[:quarter],
            }
            write_whole(path, [json.dumps({kind: [f"{n:09d}" for n in sorted(of)] for kind, of in numbers.items()})])
        truth: dict[str, list[str]] = json.loads(path.read_text())
        return truth

    def changed(self, feed: Feed) -> tuple[Iterable[int], Iterable[int], Iterable[int]]:
        """The numbers that a feed inserts, updates and deletes: day 1 from nothing, the others from day 1."""
        everyone = range(self.rows)
        if feed is Feed.DAY1:
            return everyone, (), ()
        if feed is Feed.REWRITTEN:
            return (), everyone, ()
        if feed is Feed.REKEYED:
            return range(self.rows, 2 * self.rows), (), everyone
        truth = self.truth()
        return map(int, truth["inserted"]), map(int, truth["updated"]), map(int, truth["deleted"])

    def changes(self, feed: Feed) -> Iterator[Change]:
        inserted, updated, deleted = self.changed(feed)
        yield from (("insert", None, self.student(number)) for number in inserted)
        yield from (("update", self.student(number), self.edited(number)) for number in updated)
        yield from (("delete", self.student(number), None) for number in deleted)

    def records(self, feed: Feed) -> Iterator[Record]:
        absent, plain, edited = range(3)
        states = bytearray([absent if feed is Feed.DAY1 else plain]) * self.rows + bytes(self.rows)
        for state, changed in zip((plain, edited, absent), self.changed(feed), strict=True):
            for number in changed:
                states[number] = state
        numbers = array("I", (number for number, state in enumerate(states) if state != absent))
        random.Random(f"{self.seed} {feed.value}").shuffle(numbers)
        return (self.edited(number) if states[number] == edited else self.student(number) for number in numbers)

    def file(self, feed: Feed) -> Path:
        path = self.folder / f"{feed.value}.csv"
        if not path.exists():
            print(f"Writing {path}", file=sys.stderr)
            write_whole(path, csv_lines(self.records(feed)))
        return path


def csv_lines(records: Iterable[Record]) -> Iterator[str]:
    """Several times quicker than the csv module, as only two columns can need quotes."""
    yield ",".join(COLUMNS) + "\n"
    for record in records:
        record[LAST_NAME] = quote(record[LAST_NAME])
        record[ADDRESS] = quote(record[ADDRESS])
        yield ",".join(record) + "\n"


def write_whole(path: Path, lines: Iterable[str]) -> None:
    """An interrupted write leaves nothing that a later run would take for the file."""
    partial = path.with_suffix(".partial")
    with partial.open("w", encoding="utf-8", newline="") as file:
        file.writelines(lines)
    partial.replace(path)
