"""The project's Markdown, taken apart into prose and blocks of code."""

import os
import re
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str
    # The prose between it and the block before.
    lead: str

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"


def pages() -> list[str]:
    found = [*ROOT.glob("*.md"), *(path for top in ("docs", "config", "src") for path in (ROOT / top).rglob("*.md"))]
    return sorted(str(path.relative_to(ROOT)) for path in found)


def read(page: str) -> str:
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page: str) -> str:
    return FENCED.sub("", read(page))


def blocks(page: str) -> list[Block]:
    text = read(page)
    found = []
    start = 0
    for match in FENCED.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        found.append(Block(page, line, match[2], textwrap.dedent(match[3]), text[start : match.start()]))
        start = match.end()
    return found


def program() -> Path:
    return Path(os.environ["SLUICE_TEST_PROGRAM"]).resolve()


def sluice(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [program(), *words], env={"LC_ALL": "C.UTF-8"}, capture_output=True, encoding="utf-8", timeout=60
    )
