"""The limits on a config, which `validate` checks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from trial import KIB, MIB, Limit, Trial, each, reading, validating


def padded(size: int) -> Trial:
    trial = validating("#")
    return replace(trial, config=trial.config.rstrip().ljust(size, "x"))


def nested(form: Callable[[int], str], depth: int) -> Trial:
    # Above the body's own tables are jobs, j, loads, its item, insert and body.
    body = form(depth - 6)
    load = f'agent = "web", insert = {{ path = "/", body = {body} }}'
    trial = reading("a.csv", "", load=load, more='[agents.web]\ntype = "http"\nurl = "http://127.0.0.1:1"')
    return replace(trial, arguments=["validate"])


def family(size: int) -> Trial:
    child = '[jobs.c#]\nparent = "j"\nkey = ["a"]\nextract = { agent = "files", path = "a.csv" }\n'
    return validating('key = ["a"]\n' + each(child + 'loads = [{ agent = "files", path = "#.csv" }]', size - 1, "\n"))


def filtering(condition: str) -> Trial:
    return reading("a.csv", "a\n1\n", steps=f'{{ type = "filter", where = "{condition}" }}')


def loading(load: str) -> Trial:
    return reading("a.csv", "a\n1\n", load=load)


LIMITS = [
    Limit("A config file", 16 * MIB, padded, "limit"),
    Limit("Nested tables", 32, partial(nested, lambda n: "{ a = " * n + "1" + " }" * n), "nested", far=1_000_000),
    Limit(
        "Tables nested by dots", 32, partial(nested, lambda n: "{ " + each("a", n, ".") + " = 1 }"), "32", far=1_000_000
    ),
    Limit("A name", 100, lambda n: validating(f'[agents.{"a" * n}]\ntype = "files"'), "100"),
    Limit("A duration, in days", 3650, lambda n: validating(f'timeout = "{n}d"'), "3650 days"),
    Limit("Parameters", 100, lambda n: validating(f"params = {{ {each('p# = 1', n)} }}"), "100", far=200_000),
    Limit("A parameter's value", 4096, lambda n: validating(f'params.p = "{"x" * n}"'), "4,096"),
    Limit("A parameter's name", 64, lambda n: validating(f"params.{'p' * n} = 1"), "64"),
    Limit("A family", 100, family, "100", far=3000),
    Limit("A cron expression", 1000, lambda n: validating(f'schedule = "0{" " * (n - 8)}2 * * *"'), "1,000"),
    Limit(
        "Blackout dates",
        1000,
        lambda n: validating(f'schedule = {{ every = "1h", blackout = [{each("2027-12-24", n)}] }}'),
        "1,000",
        far=200_000,
    ),
    Limit("An expression", 256 * KIB, lambda n: filtering(f"a <> '{'x' * (n - 7)}'"), "262,144", far=10 * MIB),
    Limit("A list after IN", 40_000, lambda n: filtering(f"a IN ({each('#', n)})"), "262,144", margin=10_000),
    Limit("Nested calls", 25, lambda n: filtering(f"{'lower(' * n}a{')' * n} = '1'"), "a part", margin=15, far=30_000),
    Limit("Nested brackets", 25, lambda n: filtering(f"{'(' * n}a{')' * n} = '1'"), "nested", margin=100, far=100_000),
    Limit(
        "A chain of conditions",
        900,
        lambda n: filtering(each("a = #", n, " OR ")),
        "too complex",
        margin=200,
        far=15_000,
    ),
    Limit(
        "A chain of sums", 120, lambda n: filtering(each("a", n, " + ") + " > 0"), "too complex", margin=10, far=60_000
    ),
    Limit("Arguments", 120, lambda n: filtering(f"concat({each('a', n)}) <> ''"), "120", far=100_000),
    Limit("A topic's name", 200, lambda n: loading(f'agent = "zone", topic = "{"t" * n}"'), "200"),
    Limit("A queue's name", 100, lambda n: loading(f'agent = "queue", queue = "{"q" * n}"'), "100"),
    Limit(
        "The sections of a template",
        2000,
        lambda n: loading('agent = "files", path = "' + "{{#job}}" * n + "a" + "{{/job}}" * n + '.csv"'),
        "2,000",
        far=500_000,
    ),
]
