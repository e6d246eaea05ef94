"""The server that scripts/with-mysql started, through the command-line client."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from roster import COLUMNS

TABLE = "lms.students"


def url(database: str) -> str:
    return f"{os.environ['SLUICE_TEST_MYSQL']}/{database}"


def client() -> list[str]:
    connection = ["-h127.0.0.1", f"-P{urlsplit(url('')).port}", "-uroot", "--default-character-set=utf8mb4"]
    output = ["--quick", "--raw", "--skip-column-names"]
    return ["mariadb", "--no-defaults", *connection, *output, "--local-infile"]


def command(statements: str) -> list[str]:
    return [*client(), "-e", statements]


def execute(statements: str) -> str:
    return subprocess.check_output(command(statements), text=True).strip()


@contextmanager
def session(database: str) -> Iterator[Callable[[str], str]]:
    """Yields a function that sends a query of one row, always on the same connection, and returns that row."""
    pipe = subprocess.PIPE
    with subprocess.Popen([*client(), "--unbuffered", database], stdin=pipe, stdout=pipe, text=True) as process:

        def ask(query: str) -> str:
            print(f"{query};", file=process.stdin, flush=True)
            if process.stdout and (row := process.stdout.readline()):
                return row.strip()
            raise ConnectionError(f"the client ended at {query}")

        yield ask


def statements() -> int:
    """How many the server has received. Each call adds a few."""
    return int(execute("SHOW GLOBAL STATUS LIKE 'Questions'").split()[1])


def empty_database(name: str) -> None:
    execute(f"DROP DATABASE IF EXISTS {name}; CREATE DATABASE {name} CHARACTER SET utf8mb4")


def empty_table() -> None:
    empty_database("lms")
    columns = ", ".join(f"{name} VARCHAR(60) NOT NULL" for name in COLUMNS)
    execute(f"CREATE TABLE {TABLE} ({columns}, PRIMARY KEY (student_id))")


def read_table() -> Iterator[list[str]]:
    with subprocess.Popen(command(f"SELECT * FROM {TABLE}"), stdout=subprocess.PIPE, encoding="utf-8") as client:
        yield from (line.removesuffix("\n").split("\t") for line in client.stdout or ())


def settle() -> None:
    """Has the server write out its dirty pages, and drops old binary logs, which would fill the disk."""
    execute("FLUSH BINARY LOGS; PURGE BINARY LOGS BEFORE NOW(); SET GLOBAL innodb_max_dirty_pages_pct = 0")
    deadline = time.monotonic() + 120
    while int(execute("SHOW GLOBAL STATUS LIKE 'Innodb_buffer_pool_pages_dirty'").split()[1]) > 0:
        if time.monotonic() > deadline:
            raise TimeoutError("the server did not write out its dirty pages within 2 minutes")
        time.sleep(0.2)
    execute("SET GLOBAL innodb_max_dirty_pages_pct = DEFAULT")
