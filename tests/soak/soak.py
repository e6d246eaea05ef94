"""Runs syncs, queues, messages and mail on three workers under seeded faults, and then checks every promise.

The seed decides the traffic and the faults' order and lengths, but not what each finds a worker doing.
"""

import argparse
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import strikes
from evidence import Evidence, gather
from promises import ALLOWED_GROWTH, broken, prove_checks, typical
from results import WrongResult
from stage import LEASE, Stage, Usage
from timing import PATIENCE, wait_until
from traffic import Library, Puller, Registrar, Shop


def say(text: str) -> None:
    print(f"{time.strftime('%H:%M:%S', time.gmtime())} {text}", flush=True)


class Loops(ExitStack):
    """Each of its threads takes a step again and again, until it is closed."""

    def __init__(self) -> None:
        super().__init__()
        self.ending = threading.Event()
        self.loops: list[Future[None]] = []
        self.callback(self.raise_failure)
        self.threads = self.enter_context(ThreadPoolExecutor(8))
        self.callback(self.ending.set)

    def add(self, step: Callable[[], object], pause: float) -> None:
        def loop() -> None:
            try:
                while not self.ending.wait(pause):
                    step()
            finally:
                self.ending.set()

        self.loops.append(self.threads.submit(loop))

    def raise_failure(self) -> None:
        for loop in self.loops:
            loop.result()


class Striker:
    """Deals its faults as from a deck, so that each comes as often as the others."""

    def __init__(self, stage: Stage, faults: dict[str, strikes.Fault], seed: int, struck: list[str]) -> None:
        self.stage = stage
        self.faults = faults
        self.struck = struck
        self.chance = random.Random(f"{list(faults)} {seed}")
        self.deck: list[str] = []

    def step(self) -> None:
        self.deck = self.deck or self.chance.sample(list(self.faults), len(self.faults))
        name, seconds = self.deck.pop(), self.chance.uniform(0.1, 2.5) * LEASE
        time.sleep(self.chance.uniform(0, 4))
        say(f"{name}, {seconds:.1f} s")
        self.faults[name](seconds)
        self.struck.append(name.split(" of worker")[0])


def expect_running(stage: Stage) -> None:
    for worker in stage.workers:
        if (code := worker.process.poll()) is not None:
            raise WrongResult(f"{worker.name} ended by itself with {code}; see {worker.log}")


def catch_up(stage: Stage, gather_now: Callable[[], Evidence]) -> Evidence:
    """A broken promise stays broken, so waiting for all to hold hides none."""
    deadline = time.monotonic() + PATIENCE
    while True:
        time.sleep(3)
        expect_running(stage)
        status = stage.ask("status")
        idle = not any(queue["waiting"] or queue["running"] for queue in status["queues"] if ":" not in queue["name"])
        evidence = gather_now()
        if (idle and not broken(evidence)) or time.monotonic() > deadline:
            if not idle:
                evidence.problems.append(status["queues"])
            return evidence


def report(evidence: Evidence, struck: list[str]) -> None:
    print(f"\n{len(struck)} faults: {', '.join(f'{name} ({count})' for name, count in Counter(struck).most_common())}")
    print(f"{len(evidence.orders_accepted)} of {evidence.orders_sent} orders were acknowledged")
    for name, received in evidence.messages.items():
        distinct = len({message["id"] for message in received})
        print(f"{distinct} messages were {name}, with {len(received) - distinct} repeats")
    print(f"{len(set(evidence.mails))} mails came, with {len(evidence.mails) - len(set(evidence.mails))} repeats")
    for figure in ALLOWED_GROWTH:
        print(
            f"The veteran's {figure}: {typical(evidence.early, figure):.0f}, then {typical(evidence.late, figure):.0f}"
        )


def soak(stage: Stage, seed: int, seconds: float) -> list[str]:
    registrar, shop, library, puller = (
        Registrar(stage, seed),
        Shop(stage, seed),
        Library(stage, seed),
        Puller(stage, seed),
    )
    if (first := stage.command("run", "students")).returncode != 0:
        raise WrongResult(f"the first run failed: {first.stderr}")
    for number in range(3):
        stage.start_worker(f"worker{number}")
    wait_until("the workers' start", lambda: len(stage.ask("status")["workers"]) == len(stage.workers), 0.5)

    usage: list[Usage] = []
    struck: list[str] = []
    with Loops() as pulling:
        pulling.add(puller.step, 1)
        with Loops() as loops:
            for step in (registrar.step, shop.step, library.step):
                loops.add(step, 1.5)
            loops.add(lambda: usage.append(stage.workers[0].usage()), 1)
            loops.add(Striker(stage, strikes.on_workers(stage), seed, struck).step, 2)
            loops.add(Striker(stage, strikes.on_surroundings(stage), seed, struck).step, 8)
            loops.ending.wait(seconds)
        say("the faults have ended")
        wait_until("the last loans", library.repeat, 1)
        # A job whose last run failed shows as failed until it has run again.
        time.sleep(2 * LEASE)
        wait_until("the last orders", shop.step, 1)
        evidence = catch_up(stage, partial(gather, stage, registrar, shop, library, puller, usage))
    say("the fleet has caught up, or had its time")
    (stage.work / "usage.txt").write_text("".join(f"{sample}\n" for sample in usage))
    report(evidence, struck)
    if not (failures := broken(evidence)):
        print(f"Every promise holds, and the checks caught each of {prove_checks(evidence)} spoilt results")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="how long faults strike (default 20)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sluice", type=Path, required=True, help="the program (by default, it is built)")
    parser.add_argument("--mysqld", help="the database server (default mariadbd)")
    parser.add_argument("--work", type=Path, help="a folder for the logs, which is emptied (default build/soak)")
    options = parser.parse_args()
    try:
        with Stage(options.sluice, options.work.resolve()) as stage:
            failures = soak(stage, options.seed, options.minutes * 60)
    except (WrongResult, subprocess.CalledProcessError) as error:
        failures = [str(error)]
    for failure in failures:
        print(f"FAILED: {failure}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
