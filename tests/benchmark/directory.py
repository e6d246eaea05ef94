"""A first load of accounts into slapd, with its default durability, against ldapadd."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from postgres import free_port
from report import Row, Setup, against
from results import WrongResult
from timing import Timing, empty_folder, execute, race_rounds, time_process, wait_until

ACCOUNTS = 20_000
BASE = "dc=example,dc=org"

SLAPD = """
include {servers}/etc/ldap/schema/core.schema
include {servers}/etc/ldap/schema/cosine.schema
include {servers}/etc/ldap/schema/inetorgperson.schema
modulepath {servers}/usr/lib/ldap
moduleload back_mdb
database mdb
directory .
maxsize 1000000000
suffix dc=example,dc=org
rootdn cn=admin,dc=example,dc=org
rootpw benchmark
index objectClass,uid eq
"""

CONFIG = """
[agents]
feed = { type = "files", root = "." }
directory = { type = "ldap", url = "URL", bind_dn = "cn=admin,dc=example,dc=org", password = "benchmark" }

[jobs.accounts]
key = ["employeeNumber"]
extract = { agent = "feed", path = "accounts.csv" }
loads = [{ agent = "directory", dn = "uid={{uid}},dc=example,dc=org", object_classes = ["inetOrgPerson"] }]
"""


def accounts() -> list[dict[str, str]]:
    return [
        {
            "employeeNumber": str(n),
            "uid": f"u{n}",
            "cn": f"Given{n} Family{n}",
            "sn": f"Family{n}",
            "mail": f"{n}@x.org",
        }
        for n in range(ACCOUNTS)
    ]


def as_ldif(account: dict[str, str]) -> list[str]:
    values = [f"{name}: {value}" for name, value in account.items()]
    return [f"dn: uid={account['uid']},{BASE}", "objectClass: inetOrgPerson", *values]


def client(program: str, url: str) -> list[str]:
    return [program, "-x", "-H", url, "-D", f"cn=admin,{BASE}", "-w", "benchmark"]


@contextmanager
def server(folder: Path) -> Iterator[str]:
    """Yields the URL of a directory that has only its base."""
    servers = os.environ["SLUICE_TEST_SERVERS"]
    (folder / "slapd.conf").write_text(SLAPD.format(servers=servers))
    (folder / "base.ldif").write_text(f"dn: {BASE}\nobjectClass: domain\n")
    url = f"ldap://127.0.0.1:{free_port()}"
    slapd = [f"{servers}/usr/sbin/slapd", "-d0", "-fslapd.conf", "-h", url]
    libraries = ":".join(map(str, Path(servers).glob("usr/lib/*-linux-*")))
    with subprocess.Popen(slapd, cwd=folder, env={"LD_LIBRARY_PATH": libraries}) as process:

        def has_base() -> bool:
            if process.poll() is not None:
                raise WrongResult("slapd did not start")
            command = [*client("ldapadd", url), "-f", "base.ldif"]
            return subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode == 0

        try:
            wait_until("slapd's start", has_base)
            yield url
        finally:
            process.terminate()


def measure(folder: Path, sluice: str | None) -> Timing:
    """Times `sluice` or, without it, ldapadd."""
    empty_folder(folder)
    records = accounts()
    (folder / "accounts.ldif").write_text("".join("\n".join(as_ldif(record)) + "\n\n" for record in records))
    rows = [",".join(records[0]), *(",".join(record.values()) for record in records)]
    (folder / "accounts.csv").write_text("\n".join(rows) + "\n")
    with server(folder) as url:
        (folder / "jobs.toml").write_text(CONFIG.replace("URL", url))
        peer = [*client("ldapadd", url), "-f", "accounts.ldif"]
        os.sync()
        timing, _ = time_process([sluice, "--config", ".", "run", "accounts"] if sluice else peer, folder)
        found = execute([*client("ldapsearch", url), "-LLL", "-b", BASE, "(uid=*)"], folder)
    entries = sorted(sorted(entry.splitlines()) for entry in found.strip().split("\n\n"))
    if entries != sorted(sorted(as_ldif(record)) for record in records):
        raise WrongResult("the directory does not hold the accounts")
    return timing


def adds(setup: Setup) -> Iterator[Row]:
    folder = setup.work / "directory"
    peer, sluice = race_rounds(lambda: [measure(folder, None), measure(folder, setup.sluice)], setup.repeats)
    yield against(f"{ACCOUNTS:,} LDAP adds", sluice, "ldapadd", peer, 1)
