"""The nightly sync, night after night for more than a year, under a clock that libfaketime sets."""

import mmap
import os
import random
import shutil
import sys
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from jobs import FileSync
from report import Row, Setup, describe
from results import WrongResult, expect, expect_report, read_csv
from roster import Feed, Roster
from timing import Timing, empty_folder, race_rounds, time_process

# The days after the last that is timed. Runs are kept for a year, so by default these show the store at its final size.
AFTERWARDS = 90
# Small segments are joined every few nights, so one night alone could be a lucky one.
WEEK = 7
REPORT_EVERY = 30
KEY_BYTES = 9


class ChangingFeed:
    """The roster's first file, edited in place. As on its day 2, 1% of the rows change each day."""

    def __init__(self, path: Path, roster: Roster) -> None:
        shutil.copyfile(roster.file(Feed.DAY1), path)
        self.path = path
        self.next_key = roster.rows
        self.quarter = max(1, roster.rows // 400)
        self.random = random.Random(roster.seed)
        with path.open("rb") as file:
            self.starts = array("Q", accumulate(map(len, file)))

    def advance(self) -> set[tuple[str, str]]:
        """Returns the day's operations with their keys."""
        changes = set()
        rows = self.random.sample(range(len(self.starts) - 1), 3 * self.quarter)
        with self.path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as text:
            for index, row in enumerate(rows):
                key = slice(self.starts[row], self.starts[row] + KEY_BYTES)
                if index < self.quarter:
                    changes.add(("delete", text[key].decode()))
                    text[key] = b"%09d" % self.next_key
                    self.next_key += 1
                    changes.add(("insert", text[key].decode()))
                else:
                    last_digit = self.starts[row + 1] - 2
                    text[last_digit] = ord("0") + (text[last_digit] - ord("0") + 1) % 10
                    changes.add(("update", text[key].decode()))
        return changes


def faketime_library() -> Path:
    for library in Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"):
        return library
    raise WrongResult("libfaketime is not installed")


def sync_on(day: int, sync: FileSync, changes: set[tuple[str, str]] | None) -> Timing:
    """Times the sync of that day, and checks it against `changes`."""
    clock = [f"LD_PRELOAD={faketime_library()}", f"FAKETIME=+{day}d", "FAKETIME_DONT_FAKE_MONOTONIC=1"]
    # Long at rest.
    os.utime(sync.folder / "feed.csv", (day, day))
    timing, output = time_process(["env", *clock, *sync.command()], sync.folder)
    written = sync.written("all")
    if changes is not None:
        expect_report(output, {"all": Counter(op for op, _ in changes)})
        expect(f"wrong changes on day {day}", len({(row[0], row[1]) for row in read_csv(written)} ^ changes), 0)
    written.unlink()
    return timing


def copy_state(source: Path, target: Path) -> None:
    empty_folder(target)
    shutil.copytree(source, target, dirs_exist_ok=True)


def nights(setup: Setup) -> Iterator[Row]:
    late, last = setup.days, setup.days + AFTERWARDS
    sync = FileSync(setup.work / "sluice", setup.roster, Feed.DAY1, setup.sluice)
    sync.reset()
    feed = ChangingFeed(sync.folder / "feed.csv", setup.roster)
    sync_on(1, sync, None)

    timed = [2, *range(late - WEEK + 1, late + 1)]
    megabytes, replays = {}, {}
    for day in range(2, last + 1):
        changes = feed.advance()
        if day in timed:
            copy_state(sync.folder, setup.work / f"day-{day}")
            replays[day] = changes
        seconds = sync_on(day, sync, changes).seconds
        megabytes[day] = sum(file.stat().st_size for file in sync.folder.glob("state.db*")) / 1e6
        if day % REPORT_EVERY == 0:
            print(f"  day {day}: {seconds:.3f} s, a store of {megabytes[day]:.1f} MB", file=sys.stderr)

    def replay(day: int) -> Timing:
        copy_state(setup.work / f"day-{day}", sync.folder)
        os.sync()
        return sync_on(day, sync, replays[day])

    # In turn, since a machine's speed can drift while the year goes by.
    second, *week = race_rounds(lambda: [replay(day) for day in timed], setup.repeats)
    slowest = max(week, key=lambda timing: timing.seconds)
    for work, aged in ((f"Nightly sync on day {late}", week[-1]), ("The slowest night of that week", slowest)):
        ratio = aged.seconds / second.seconds
        yield Row(
            work, describe(aged), f"Day 2: {describe(second)}", f"{ratio:.2f}× the time", "at most 1.25×", ratio <= 1.25
        )

    growth = megabytes[last] / megabytes[late]
    earlier = ", ".join(f"day {day}: {megabytes[day]:.1f} MB" for day in sorted({2, late // 4, late // 2, late}))
    yield Row(
        f"The store's file on day {last}",
        f"{megabytes[last]:.1f} MB",
        earlier.replace("d", "D", 1),
        f"{growth:.3f}× day {late}'s",
        "at most 1.02×",
        growth <= 1.02,
    )
