"""What a comparison is given, and the rows that it gives back."""

from dataclasses import dataclass
from pathlib import Path

from roster import Roster
from timing import Timing


@dataclass(frozen=True)
class Setup:
    sluice: str
    duckdb: str
    polars_python: str
    node: str
    node_modules: Path
    postgres: str
    work: Path
    repeats: int
    tasks: int
    days: int
    roster: Roster
    large: Roster
    small: Roster


@dataclass(frozen=True)
class Row:
    """A line of the report. `met` is None where there is no target."""

    work: str
    sluice: str
    beside: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None


def describe(timing: Timing) -> str:
    rate = f", {round(timing.tasks / timing.seconds, -2):,.0f}/s" if timing.tasks else ""
    return f"{timing.seconds:.3f} s{rate}, {timing.megabytes:.0f} MB"


def against(work: str, sluice: Timing, name: str, peer: Timing, times: float | None, megabytes: int = 0) -> Row:
    """A row whose target is to be `times` as fast as the peer, and under `megabytes` if that is given."""
    ratio = peer.seconds / sluice.seconds
    target = (f"{times:g}×" if times else "") + (f", under {megabytes} MB" if megabytes else "")
    met = None if times is None else ratio >= times and (not megabytes or sluice.megabytes < megabytes)
    return Row(work, describe(sluice), f"{name}: {describe(peer)}", f"{ratio:.2f}×", target, met)


def within(work: str, sluice: Timing, name: str, peer: Timing, times: float) -> Row:
    """A row whose target is to take at most `times` as long as the peer."""
    ratio = sluice.seconds / peer.seconds
    beside = f"{name}: {describe(peer)}"
    return Row(work, describe(sluice), beside, f"{ratio:.2f}× the time", f"at most {times:g}×", ratio <= times)
