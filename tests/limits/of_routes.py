"""The limits on requests to a worker."""

import gzip

from trial import KIB, MIB, Limit, Trial, each, job

TOKEN = "of-the-limits-test"
CONFIG = job(
    'agent = "zone", topic = "t"',
    more=f"""
[api.tokens.a]
token = "{TOKEN}"
role = "operator"

[agents.a]
type = "subscriber"
publish = ["t"]
allow_from = ["127.0.0.1"]
""",
)


def posting(path: str, body: str | bytes, headers: dict[str, str] | None = None) -> Trial:
    content = body.encode() if isinstance(body, str) else body
    return Trial(CONFIG, request=(path, {"Authorization": f"Bearer {TOKEN}"} | (headers or {}), content))


def small_tasks(size: int) -> str:
    return ('{"a":1}\n' * (size // 8)).ljust(size)


def inflating(size: int) -> Trial:
    whole, rest = divmod(size, MIB)
    body = gzip.compress(small_tasks(MIB).encode()) * whole + gzip.compress(b" " * rest)
    return posting("/v1/queues/q/tasks", body, {"Content-Encoding": "gzip"})


def packet(count: int, size: int = 0, id_bytes: int = 0) -> Trial:
    message = f'{{"id":"{"#".ljust(id_bytes, "x")}","topic":"t","op":"insert","key":{{"a":#}},"after":{{"a":#}}}}'
    return posting("/v1/agents/a/messages", f'{{"messages":[{each(message, count)}]}}'.ljust(size))


def triggering(body: str = "{}", header: str = "") -> Trial:
    return posting("/v1/jobs/j/trigger", body, {"X": header})


LIMITS = [
    Limit(
        "A request line", 8100, lambda n: posting(f"/v1/queues/q/tasks?delay={'0' * n}s", '{"a":1}'), "414", margin=100
    ),
    Limit("A request's headers", 31 * KIB, lambda n: triggering(header="x" * n), "431", margin=KIB),
    Limit("A request's options", 64 * KIB, lambda n: triggering(body="{}".ljust(n)), "413"),
    Limit("A request's tasks", 16 * MIB, lambda n: posting("/v1/queues/q/tasks", small_tasks(n)), "413"),
    Limit("The same, inflated", 16 * MIB, inflating, "413", far=4096 * MIB),
    Limit("A packet", 16 * MIB, lambda n: packet(1, size=n), "413"),
    Limit("A packet's messages", 100_000, packet, "100,000"),
    Limit("A publisher's id", 255, lambda n: packet(1, id_bytes=n), "255"),
]
