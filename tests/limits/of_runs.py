"""The limits on steps, queues, messages, databases and programs."""

from dataclasses import replace

from trial import FILES, KIB, MIB, Limit, Trial, each, job, reading

COUNT_TO = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) "
DISCARD = 'agent = "files", path = "out.jsonl", where = "false"'


def deriving(expression: str, rows: int = 1) -> Trial:
    return reading("a.csv", "a\n" + "1\n" * rows, steps=f'{{ type = "derive", set.b = "{expression}" }}')


def querying(query: str, settings: str = "", **parts: str) -> Trial:
    extract = f'agent = "db", query = "{query}"{settings and ", "}{settings}'
    return Trial(job(extract, more='[agents.db]\ntype = "sqlite"\npath = "../a.db"', **parts), {"a.db": b""})


def task(size: int) -> str:
    return '{"a":"' + "x" * (size - 8) + '"}'


def enqueuing(lines: str) -> Trial:
    return Trial(FILES, arguments=["enqueue", "q"], stdin=lines)


def queued(size: int) -> Trial:
    query = COUNT_TO.format(size // (64 * KIB)) + f"SELECT printf('%.*c', {64 * KIB - 8}, 'x') AS a FROM n"
    return querying(query, load='agent = "queue", queue = "q"')


def published(size: int) -> Trial:
    return reading("a.csv", f"a,b\n1,{'x' * size}", load='agent = "zone", topic = "t"', more='key = ["a"]')


def concatenated(size: int) -> Trial:
    rows = ("x" * KIB + "\n") * (size // KIB) + "x" * (size % KIB)
    return reading("a.csv", "a\n" + rows, steps="""{ type = "aggregate", set.all = "group_concat(a, '')" }""")


def exploded(size: int) -> Trial:
    step = '{ type = "explode", column = "a", separator = ";", into = "item" }'
    return reading("a.csv", f"a,b\n{each('x', size // (64 * KIB), ';')},{'x' * 64 * KIB}", steps=step, load=DISCARD)


def executed(size: int) -> Trial:
    command = f"""["sh", "-c", 'cat >/dev/null; yes "$(cat ../line)" | head -n {size // (64 * KIB)}']"""
    trial = reading("a.csv", "a\n1\n", steps=f'{{ type = "exec", command = {command}, columns = ["a"] }}', load=DISCARD)
    trial.files["line"] = task(64 * KIB - 1)
    return trial


def argument(size: int) -> Trial:
    agent = '[agents.program]\ntype = "command"\ncommand = ["true"]'
    return reading("a.csv", "a\n" + "x" * size, load='agent = "program", args = ["{{a}}"]', more=agent)


def secret(size: int) -> Trial:
    trial = reading("a.csv", "a\n1\n")
    trial.files["root"] = "..".ljust(size, "\n")
    return replace(trial, config=trial.config.replace('".."', '"${file:../root}"'))


def overlapping(rows: int) -> Trial:
    query = COUNT_TO.format(rows) + "SELECT i, 1 AS version FROM n"
    return querying(query, 'cursor = "version"', load=DISCARD)


LIMITS = [
    Limit("An expression's value", 16 * MIB, lambda n: deriving(f"lpad(a, {n}, 'x')"), "16 MiB", far=10**12),
    Limit("One batch's results", 256, lambda n: deriving(f"lpad(a, {MIB}, 'x')", n), "256 MiB", far=100_000),
    Limit("Digits in arithmetic", 2000, lambda n: deriving(f"lpad(a, {n}, '1') * 1"), "2,000", far=10 * MIB),
    Limit("A group's list", 16 * MIB, concatenated, "16 MiB"),
    Limit("What `explode` makes", 1020 * MIB, exploded, "1,024 MiB", margin=8 * MIB, far=100_000 * MIB),
    Limit("What `exec` writes", 1024 * MIB, executed, "1 GiB", margin=MIB),
    Limit("A program's argument", 128 * KIB - 1, argument, "128 KiB"),
    Limit("A secret in a file", MIB, secret, "limit"),
    Limit("A value from a database", 16 * MIB, lambda n: querying(f"SELECT zeroblob({n}) AS a"), "16 MiB"),
    Limit(
        "A row from a database",
        64 * MIB,
        lambda n: querying(f"SELECT {each(f'zeroblob({-(-n // 8)}) AS c#', 8)}"),
        "64 MiB",
    ),
    Limit("The rows in a cursor's overlap", 5_000_000, overlapping, "5,000,000"),
    Limit("A task", MIB, lambda n: enqueuing(task(n)), "limit", far=100 * MIB),
    Limit("The input of `enqueue`", 256 * MIB, lambda n: enqueuing((task(KIB - 1) + "\n") * -(-n // KIB)), "256 MiB"),
    Limit("The tasks of `enqueue`", 10_000_000, lambda n: enqueuing('{"a":1}\n' * n), "10,000,000"),
    Limit("The tasks of one load", 510 * MIB, queued, "512 MiB", margin=4 * MIB),
    Limit("A slot", 200, lambda n: replace(reading("a.csv", ""), arguments=["trigger", "j", "--slot", "s" * n]), "200"),
    Limit("A message", 4 * MIB - 100, published, "4 MiB", margin=100),
]
