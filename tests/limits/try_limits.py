"""Tries each limit at its size, just past it and far past it, under a cap on memory and time.

At the limit the command must succeed. Past it, it must load nothing, and say why in a short message.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import of_config
import of_files
import of_routes
import of_runs
import of_services
from postgres import free_port
from timing import wait_until
from trial import MIB, Limit, Trial

CAPS = ["timeout", "--foreground", "--signal=KILL", "120", "prlimit", f"--data={2048 * MIB}", "--cpu=30", "--core=0"]
LONGEST_MESSAGE = 2000


@dataclass
class Outcome:
    code: int
    message: str
    has_loaded: bool
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:5.2f} s {self.megabytes:5.0f} MB"


def ask_worker(command: list[str], folder: Path, path: str, headers: dict[str, str], body: bytes) -> tuple[int, str]:
    """Gives its answer as a command would."""
    port = free_port()

    def is_ready() -> bool:
        with closing(HTTPConnection("127.0.0.1", port)) as connection, suppress(ConnectionError):
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
        return False

    command = [*command, "worker", "--listen", str(port), "--pool", "none"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL, start_new_session=True) as worker:
        try:
            wait_until("the worker's start", lambda: worker.poll() is not None or is_ready())
            with closing(HTTPConnection("127.0.0.1", port)) as connection:
                with suppress(ConnectionError):  # A refusal need not wait for the body.
                    connection.request("POST", path, body, headers)
                response = connection.getresponse()
                return int(response.status >= 300), f"{response.status} {response.read().decode()}"
        finally:
            os.killpg(worker.pid, signal.SIGINT)


def attempt(program: Path, trial: Trial) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="sluice-limits.") as name:
        folder = Path(name)
        (folder / "config").mkdir()
        for path, content in (trial.files | {"config/sluice.toml": trial.config, "stdin": trial.stdin}).items():
            (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
        command = ["/usr/bin/time", "--quiet", "--format=%U %S %M", "--output=cost", *CAPS, str(program)]
        command += ["--config", "config", "--store", "sqlite:state.db"]
        if trial.request:
            code, message = ask_worker(command, folder, *trial.request)
        else:
            command += trial.arguments
            with (folder / "stdin").open() as stdin:
                result = subprocess.run(command, cwd=folder, stdin=stdin, capture_output=True, text=True, check=False)
            code, message = result.returncode, result.stderr + result.stdout
        user, system, peak = map(float, (folder / "cost").read_text().split())
        has_loaded = (folder / "out.jsonl").exists()
        return Outcome(code, message, has_loaded, user + system, peak * 1024 / 1e6)


def is_refusal(outcome: Outcome, limit: Limit) -> bool:
    is_clear = limit.complaint in outcome.message and len(outcome.message) <= LONGEST_MESSAGE
    return outcome.code in (1, 2, 4) and is_clear and not outcome.has_loaded


def holds(program: Path, limit: Limit, *, verbose: bool) -> bool:
    sizes = [limit.most, limit.most + limit.margin, *([limit.far] if limit.far else [])]
    outcomes = {size: attempt(program, limit.trial(size)) for size in sizes}
    print(f"{limit.name:36}", *outcomes.values(), sep="   ", flush=True)
    sound = True
    for size, outcome in outcomes.items():
        is_right = outcome.code == 0 if size == limit.most else is_refusal(outcome, limit)
        sound &= is_right
        if not is_right or (verbose and outcome.code):
            print(f"  {'' if is_right else 'FAILED '}at {size:,}: exit {outcome.code}, {outcome.message!r:.400}")
    return sound


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/try-limits", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the limits' names")
    parser.add_argument("--sluice", type=Path, required=True, help="the program (by default, it is built)")
    parser.add_argument("--verbose", action="store_true", help="show each refusal")
    options = parser.parse_args()
    limits = [*of_files.LIMITS, *of_config.LIMITS, *of_runs.LIMITS, *of_services.LIMITS, *of_routes.LIMITS]
    if not (chosen := [limit for limit in limits if re.search(options.pattern, limit.name)]):
        parser.error("no limit has such a name")
    print(
        f"{'Processor time and peak memory':36}",
        *(f"{side:>16}" for side in ("at it", "past it", "far past")),
        sep="   ",
    )
    failures = [holds(options.sluice.resolve(), limit, verbose=options.verbose) for limit in chosen].count(False)
    print(f"{len(chosen) - failures} of {len(chosen)} limits hold")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
