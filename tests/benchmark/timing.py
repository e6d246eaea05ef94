"""Times whole processes, taking turns, each from the same state every time."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from results import WrongResult
from roster import Feed, Roster


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


@dataclass
class Contender(ABC):
    """A program that syncs `feed.csv` in its folder. What is timed is its sync of `feed`, after that of day 1."""

    folder: Path
    roster: Roster
    feed: Feed

    @abstractmethod
    def command(self) -> list[str]:
        pass

    @abstractmethod
    def check(self, output: str) -> None:
        """Raises WrongResult unless the timed sync did its work."""

    def reset(self) -> None:
        """Forgets every earlier sync."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)

    def settle(self) -> None:
        """Finishes the writes of the preparation, which would otherwise be charged to the timed sync."""
        os.sync()

    def measure(self) -> Timing:
        self.reset()
        if self.feed is not Feed.DAY1:
            self.deliver(Feed.DAY1)
            self.execute(self.command())
            for written in self.folder.glob("changes*"):
                written.unlink()
        self.deliver(self.feed)
        self.settle()

        # A child of this process would inherit its peak memory, so GNU time stands between.
        peak = self.folder / "peak"
        command = ["/usr/bin/time", "--format=%M", f"--output={peak}", *self.command()]
        started = time.perf_counter()
        output = self.execute(command)
        seconds = time.perf_counter() - started
        self.check(output)
        return Timing(seconds, int(peak.read_text()) * 1024 / 1e6)

    def deliver(self, feed: Feed) -> None:
        link = self.folder / "feed.csv"
        link.unlink(missing_ok=True)
        link.hardlink_to(self.roster.file(feed))
        with link.open("rb") as file:
            while file.read(1 << 20):  # into the page cache
                pass

    def execute(self, command: list[str]) -> str:
        result = subprocess.run(
            command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            raise WrongResult(f"{self.command()[0]} exited with {result.returncode}:\n{result.stderr}{result.stdout}")
        return result.stdout


def race(contenders: Sequence[Contender], repeats: int) -> list[Timing]:
    """Each contender's median time and highest peak of memory."""
    rounds = []
    for _ in range(repeats):
        rounds.append([contender.measure() for contender in contenders])
        print("  " + "  ".join(f"{timing.seconds:.3f} s" for timing in rounds[-1]), file=sys.stderr)
    return [
        Timing(statistics.median(timing.seconds for timing in timings), max(timing.megabytes for timing in timings))
        for timings in zip(*rounds, strict=True)
    ]
