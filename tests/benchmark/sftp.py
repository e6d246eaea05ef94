"""A job that reads the roster over SFTP, beside OpenSSH's client fetching it and doing nothing else."""

import filecmp
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from jobs import JOB, FileSync
from report import Row, Setup, within
from results import expect
from roster import Feed
from timing import Contender, execute, race, wait_until

NOBODY = 65534


@dataclass(frozen=True)
class Server:
    folder: Path
    port: int

    def serve(self, file: Path) -> None:
        shutil.copyfile(file, self.folder / "feed.csv")
        (self.folder / "feed.csv").chmod(0o644)

    def is_open(self) -> bool:
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0


@contextmanager
def openssh() -> Iterator[Server]:
    """Runs without privileges, and gets its one account from nss_wrapper."""
    # TMPDIR may be closed to the server's user.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder = Path(name)
        with socket.create_server(("127.0.0.1", 0)) as free:
            server = Server(folder, free.getsockname()[1])
        for key in ("host", "user"):
            execute(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], folder)
        is_root = os.geteuid() == 0
        user, group = (NOBODY, NOBODY) if is_root else (os.getuid(), os.getgid())
        (folder / "passwd").write_text(f"vendor:x:{user}:{group}::{folder}:/bin/sh\n")
        (folder / "group").write_text(f"vendor:x:{group}:\n")
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{server.port} {(folder / 'host.pub').read_text()}")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{server.port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
            "PidFile none\nStrictModes no\nSubsystem sftp internal-sftp\n"
        )
        for path in (folder, *folder.iterdir()):
            os.chown(path, user, group)
        unprivileged = ["setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups"] if is_root else []
        account = ["env", "LD_PRELOAD=libnss_wrapper.so", f"NSS_WRAPPER_PASSWD={folder}/passwd"]
        sshd = [f"{os.environ['SLUICE_TEST_SERVERS']}/usr/sbin/sshd", "-D", "-f", f"{folder}/sshd_config"]
        with subprocess.Popen([*unprivileged, *account, f"NSS_WRAPPER_GROUP={folder}/group", *sshd]) as process:
            try:
                wait_until("starting sshd", server.is_open)
                yield server
            finally:
                process.terminate()


@dataclass
class SftpGet(Contender):
    server: Server

    def command(self) -> list[str]:
        keys = ["-i", f"{self.server.folder}/user", f"-oUserKnownHostsFile={self.server.folder}/known_hosts"]
        return ["sftp", "-q", "-Fnone", f"-P{self.server.port}", *keys, "vendor@127.0.0.1:feed.csv", "feed.csv"]

    def deliver(self, feed: Feed) -> None:
        (self.folder / "feed.csv").unlink(missing_ok=True)
        self.server.serve(self.roster.file(feed))

    def check(self, output: str) -> None:
        is_same = filecmp.cmp(self.folder / "feed.csv", self.roster.file(self.feed), shallow=False)
        expect("whether sftp fetched the file", is_same, True)


@dataclass
class SftpSync(FileSync):
    server: Server = field(kw_only=True)

    def reset(self) -> None:
        super().reset()
        agent = f"""
[agents.vendor]
type = "sftp"
url = "sftp://vendor@127.0.0.1:{self.server.port}"
private_key = "{self.server.folder}/user"
known_hosts = "{self.server.folder}/known_hosts"
"""
        job = JOB.replace('agent = "files"', 'agent = "vendor"\nsettle = "0s"')
        (self.folder / "sluice.toml").write_text(agent + job + self.config())

    def deliver(self, feed: Feed) -> None:
        self.server.serve(self.roster.file(feed))


def fetch(setup: Setup) -> Iterator[Row]:
    with openssh() as server:
        for work, feed in (("First sync over SFTP", Feed.DAY1), ("Nightly sync over SFTP", Feed.DAY2)):
            get = SftpGet(setup.work / "peer", setup.roster, feed, server)
            sync = SftpSync(setup.work / "sluice", setup.roster, feed, setup.sluice, server=server)
            peer, sluice = race([get, sync], setup.repeats)
            yield within(work, sluice, "sftp get alone", peer, 1.25)
