"""The faults. Each strikes, lasts for the seconds that it is given, and mends what it broke."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from relay import Relay
from results import WrongResult
from stage import Stage, Worker

Fault = Callable[[float], None]


def freeze(pid: Callable[[], int], seconds: float) -> None:
    frozen = pid()
    os.kill(frozen, signal.SIGSTOP)
    time.sleep(seconds)
    os.kill(frozen, signal.SIGCONT)


def replace(worker: Worker, how: signal.Signals, seconds: float) -> None:
    worker.process.send_signal(how)
    try:
        worker.process.wait(30)
    except subprocess.TimeoutExpired:
        raise WrongResult(f"{worker.name} outlived {how.name} by 30 s; see {worker.log}") from None
    time.sleep(seconds / 4)
    worker.start()


def reload(worker: Worker, seconds: float) -> None:
    worker.process.send_signal(signal.SIGHUP)


def stall(relay: Relay, seconds: float) -> None:
    relay.stall()
    time.sleep(seconds)
    relay.resume()


def partition(relay: Relay, seconds: float) -> None:
    relay.stall()
    time.sleep(seconds)
    relay.cut(tell_server=False)
    relay.resume()


def lose_replies(relay: Relay, seconds: float) -> None:
    for _ in range(1 + int(seconds * 2)):
        time.sleep(0.3)
        relay.lose_replies()
        time.sleep(0.2)
        relay.cut()


def fill(disk: Path, seconds: float) -> None:
    """Goes on taking whatever space is freed."""
    ballast = disk / "ballast"
    end = time.monotonic() + seconds
    with ballast.open("wb") as file:
        while time.monotonic() < end:
            space = os.statvfs(disk)
            with suppress(OSError):
                os.posix_fallocate(file.fileno(), ballast.stat().st_size, space.f_bavail * space.f_frsize)
            time.sleep(0.1)
    ballast.unlink()


def fill_database_disk(stage: Stage, seconds: float) -> None:
    fill(stage.database_disk, seconds)
    # A server may give up when it cannot write.
    if not stage.database_answers():
        stage.restart_database(0)


def on_network(name: str, relay: Relay) -> dict[str, Fault]:
    return {f"{fault.__name__} of {name}": partial(fault, relay) for fault in (stall, partition, lose_replies)}


def on_worker(worker: Worker, *, mortal: bool) -> dict[str, Fault]:
    faults = on_network(worker.name, worker.relay)
    faults[f"freeze of {worker.name}"] = partial(freeze, lambda: worker.process.pid)
    if mortal:
        faults[f"kill of {worker.name}"] = partial(replace, worker, signal.SIGKILL)
        faults[f"stop of {worker.name}"] = partial(replace, worker, signal.SIGTERM)
    else:
        faults[f"reload of {worker.name}"] = partial(reload, worker)
    return faults


def on_workers(stage: Stage) -> dict[str, Fault]:
    faults: dict[str, Fault] = {}
    for worker in stage.workers:
        faults |= on_worker(worker, mortal=worker is not stage.workers[0])
    return faults


def on_surroundings(stage: Stage) -> dict[str, Fault]:
    faults: dict[str, Fault] = {
        "restart of the database": stage.restart_database,
        "freeze of the database": partial(freeze, stage.database_pid),
        "full disk of the database": partial(fill_database_disk, stage),
        "full disk of the workers": partial(fill, stage.files_disk),
    }
    for name, relay in stage.relays.items():
        faults |= on_network(name, relay)
    return faults
