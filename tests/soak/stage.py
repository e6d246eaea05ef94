"""The workers, each behind a relay to the store, and all that surrounds them."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import mysql
from postgres import free_port
from receivers import MailServer, Subscriber
from relay import Relay
from results import WrongResult
from timing import empty_folder, wait_until

LEASE = 5
TOKENS = {name: f"{name}-of-the-soak-test" for name in ("TOKEN", "PULL_TOKEN", "PUBLISH_TOKEN")}


@dataclass(frozen=True)
class Usage:
    megabytes: float
    descriptors: int
    threads: int
    connections: int
    scratch_files: int


class Worker:
    def __init__(self, stage: "Stage", name: str) -> None:
        self.stage = stage
        self.name = name
        self.relay = Relay(stage.database_port)
        self.port = free_port()
        self.scratch = stage.files_disk / name
        self.scratch.mkdir()
        self.log = stage.work / f"{name}.log"
        self.start()

    def start(self) -> None:
        store = f"mysql://root@127.0.0.1:{self.relay.port}/store"
        options = ["--listen", str(self.port), "--lease", f"{LEASE}s", "--drain", "2s"]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [self.stage.program, "worker", *options],
                env=self.stage.environment | {"SLUICE_STORE": store, "TMPDIR": str(self.scratch)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def usage(self) -> Usage:
        folder = Path(f"/proc/{self.process.pid}")
        status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        if "RssAnon" not in status:
            raise WrongResult(f"{self.name} has ended by itself; see {self.log}")
        descriptors = []
        for path in (folder / "fd").iterdir():
            with suppress(FileNotFoundError):
                descriptors.append(path.readlink())
        return Usage(
            megabytes=int(status["RssAnon"].split()[0]) * 1024 / 1e6,
            descriptors=len(descriptors),
            threads=int(status["Threads"]),
            connections=self.relay.connections(),
            scratch_files=sum(path.is_relative_to(self.stage.files_disk) for path in descriptors),
        )


class Stage(ExitStack):
    """Kills its workers when it is closed. The first of them, the veteran, is never killed before that."""

    def __init__(self, program: Path, work: Path) -> None:
        super().__init__()
        empty_folder(work)
        self.work = work
        self.program = shutil.copy(program, work)
        self.database_disk = Path(os.environ["SLUICE_SOAK_DISKS"])
        self.files_disk = self.database_disk / "files"
        self.out = self.files_disk / "out"
        self.feed = work / "feed"
        for folder in (self.out, self.feed, work / "config"):
            folder.mkdir()
        (work / "out").symlink_to(self.out)
        shutil.copy(Path(__file__).with_name("sluice.toml"), work / "config")
        mysql.empty_database("store")
        mysql.empty_database("lms")

        self.database_port = urlsplit(mysql.url("")).port or 0
        self.subscriber = Subscriber()
        self.mail = MailServer()
        # With slow destinations, most faults find a load under way.
        self.relays = {
            "the destination": Relay(self.database_port, latency=0.03),
            "the subscriber": Relay(self.subscriber.server_port, latency=0.03),
            "the mail server": Relay(self.mail.port, latency=0.005),
        }
        self.environment = os.environ | TOKENS
        self.environment |= {
            "SLUICE_CONFIG": str(work / "config"),
            "SLUICE_STORE": mysql.url("store"),
            "LMS_URL": f"mysql://root@127.0.0.1:{self.relays['the destination'].port}/lms",
            "PUSH_URL": f"http://127.0.0.1:{self.relays['the subscriber'].port}/",
            "MAIL_URL": f"smtp://127.0.0.1:{self.relays['the mail server'].port}",
        }
        self.workers: list[Worker] = []

    def start_worker(self, name: str) -> None:
        self.workers.append(Worker(self, name))
        self.callback(self.workers[-1].kill)

    def command(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [self.program, *arguments]
        return subprocess.run(command, env=self.environment, input=stdin, capture_output=True, text=True, check=False)

    def ask(self, *arguments: str) -> Any:
        result = self.command(*arguments, "--json")
        if not result.stdout:
            raise WrongResult(f"{' '.join(arguments)} exited with {result.returncode}: {result.stderr}")
        return json.loads(result.stdout)

    def database_answers(self) -> bool:
        return subprocess.run(mysql.command("DO 1"), capture_output=True, check=False).returncode == 0

    def restart_database(self, seconds_down: float) -> None:
        """scripts/with-mysql, the parent of this process, owns the server."""
        os.kill(os.getppid(), signal.SIGUSR1)
        time.sleep(1 + seconds_down)
        os.kill(os.getppid(), signal.SIGUSR2)
        wait_until("the database's restart", self.database_answers, 0.5)

    def database_pid(self) -> int:
        return int(next(self.database_disk.glob("sluice-mysql.*/pid")).read_text())
