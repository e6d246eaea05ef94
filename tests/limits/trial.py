"""How a limit is described."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

KIB, MIB = 1 << 10, 1 << 20
FILES = 'agents.files = { type = "files", root = ".." }\n'
TO_FILE = 'agent = "files", path = "out.jsonl"'


@dataclass
class Trial:
    """One command, in a folder of its own. The config's root folder is that one."""

    config: str
    files: dict[str, str | bytes] = field(default_factory=dict)
    arguments: Sequence[str] = ("run", "j")
    stdin: str = ""
    # The command is then a worker, and this path, headers and body are posted to it.
    request: tuple[str, dict[str, str], bytes] | None = None


@dataclass
class Limit:
    name: str
    most: int
    trial: Callable[[int], Trial]
    # Is in the message that refuses more.
    complaint: str
    # How far past `most` a size must be, where the limit is checked a piece at a time.
    margin: int = 1
    # A size that would exhaust the stack, the memory or the time if nothing stopped it early.
    far: int | None = None


def job(extract: str, *, steps: str = "", load: str = TO_FILE, more: str = "") -> str:
    return f"{FILES}[jobs.j]\nextract = {{ {extract} }}\nsteps = [{steps}]\nloads = [{{ {load} }}]\n{more}\n"


def reading(name: str, content: str | bytes, settings: str = "", **parts: str) -> Trial:
    return Trial(job(f'agent = "files", path = "{name}"{settings and ", "}{settings}', **parts), {name: content})


def validating(more: str) -> Trial:
    return Trial(job('agent = "files", path = "a.csv"', more=more), arguments=["validate"])


def each(form: str, count: int, between: str = ",") -> str:
    """`form` for each number below `count`, which stands in place of #."""
    return between.join(form.replace("#", str(number)) for number in range(count))
