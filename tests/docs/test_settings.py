"""Has `sluice validate` check every TOML example.

Most show only a few keys. Each is put where those keys belong, and given the agents and the parts of a job that it
leaves out. surroundings.toml has what cannot be told from the example itself. None of its own keys is ever changed.
"""

import json
import re
import tempfile
import tomllib
import unittest
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from manual import Block, blocks, pages, read, sluice

Table = dict[str, Any]

SURROUNDINGS = tomllib.loads(read("tests/docs/surroundings.toml"))


def as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_toml(key)} = {as_toml(part)}" for key, part in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    return value.isoformat() if isinstance(value, date) else json.dumps(value, ensure_ascii=False)


def over(shown: Any, rest: Any) -> Any:
    """`shown`, with what only `rest` has. Arrays of tables go together item by item."""
    if isinstance(shown, dict) and isinstance(rest, dict):
        return rest | {key: over(value, rest.get(key)) for key, value in shown.items()}
    if isinstance(shown, list) and isinstance(rest, list) and isinstance(rest[0], dict):
        return [*map(over, shown, rest), *shown[len(rest) :], *rest[len(shown) :]]
    return shown


def alternatives(block: Block) -> list[str]:
    """An example may give one key several times, a line for each way to write it."""
    lines = block.text.splitlines()
    return lines if len({line.split("=")[0] for line in lines}) == 1 else [block.text]


def with_header(text: str) -> str:
    return next((f"{each['text']}\n{text}" for each in SURROUNDINGS["header"] if re.match(each["starts"], text)), text)


def users_of_agents(config: Table) -> Iterator[tuple[str, Table]]:
    parts = list(config.get("notifications", {}).values())
    for job in config["jobs"].values():
        parts += [job.get("extract", {}), *job.get("extracts", {}).values(), *job["loads"], *job.get("on", [])]
    return ((part["agent"], part) for part in parts if part.get("agent", "queue") not in ("queue", "zone"))


def complete(config: Table) -> Table:
    jobs = config.setdefault("jobs", {})
    for name, job in jobs.items():
        if "extract" not in job and job.get("kind", "batch") == "batch":
            job["extract"] = {"agent": "feed", "path": "in.csv"}
            job.setdefault("key", ["student_id"])
        job.setdefault("loads", [{"agent": "warehouse", "table": name}])
        if job.get("key") == []:
            del job["key"]
    agents = config.setdefault("agents", {})
    for name, part in users_of_agents(config):
        if name not in agents:
            agents[name] = next(kind["agent"] for kind in SURROUNDINGS["usual"] if part.keys() & kind["keys"])
    return config


def config_of(block: Block, text: str) -> str:
    config = tomllib.loads(with_header(text))
    for piece, needs in SURROUNDINGS["needs"].get(Path(block.page).name, {}).items():
        if piece in text:
            config = over(config, tomllib.loads(needs))
    return "".join(f"{key} = {as_toml(value)}\n" for key, value in complete(config).items())


def examples() -> list[Block]:
    return [block for page in pages() for block in blocks(page) if block.language == "toml"]


class Settings(unittest.TestCase):
    def test_examples_are_valid(self) -> None:
        self.assertTrue(examples())
        for block in examples():
            for text in alternatives(block):
                with self.subTest(str(block)), tempfile.TemporaryDirectory() as folder:
                    config = config_of(block, text)
                    Path(folder, "example.toml").write_text(config, encoding="utf-8")
                    result = sluice("--config", folder, "validate")
                    self.assertEqual(result.returncode, 0, f"\n{result.stderr}in:\n{config}")

    def test_no_surroundings_are_left_over(self) -> None:
        shown = examples()
        unused = [
            f"{page}: {piece}"
            for page, pieces in SURROUNDINGS["needs"].items()
            for piece in pieces
            if not any(piece in block.text for block in shown if Path(block.page).name == page)
        ]
        self.assertEqual(unused, [])
