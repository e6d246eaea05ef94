"""What the pages point at exists, and what is generated or quoted is current."""

import re
import unittest
from functools import cache
from pathlib import Path

from manual import ROOT, blocks, pages, prose, read, sluice


@cache
def anchors(page: Path) -> set[str]:
    """As GitHub makes them."""
    found: set[str] = set()
    for heading in re.findall(r"^#+ (.*)", prose(str(page)), re.MULTILINE):
        name = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        found.add(next(each for count in range(100) if (each := f"{name}-{count}" if count else name) not in found))
    return found


def links(page: str) -> list[tuple[Path, str]]:
    """The file and the anchor of each link within the project."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))
    return [(((ROOT / page).parent / path if path else ROOT / page).resolve(), anchor) for path, anchor in targets]


def options_by_command() -> dict[str, set[str]]:
    common, *sections = sluice("manual", "--markdown").stdout.split("\n### ")
    known = {text.split("\n")[0]: set(re.findall(r"\| `(--[\w-]+)", common + text)) for text in sections}
    return {name.split()[0]: {"--help"} for name in known} | known


def command_lines(page: str) -> list[str]:
    code = [block.text for block in blocks(page) if block.language in ("sh", "console")]
    code += [span.replace("\n", " ") for span in re.findall(r"`([^`]*)`", prose(page))]
    start = r"(?:^(?:\$ )?|&& |\| )(?:\w+=\S+ )*(?:build/)?sluice "
    return [line for text in code for line in re.findall(start + r"([^\n#|&'\"]*)", text, re.MULTILINE)]


class Pages(unittest.TestCase):
    maxDiff = None

    def test_links_and_anchors_resolve(self) -> None:
        broken = [
            f"{page}: {path.name}#{anchor}"
            for page in pages()
            for path, anchor in links(page)
            if not path.exists() or (anchor and anchor not in anchors(path))
        ]
        self.assertEqual(broken, [])

    def test_index_lists_every_page(self) -> None:
        listed = {path for path, _ in links("docs/README.md")}
        unlisted = {path.name for path in (ROOT / "docs").rglob("*.*") if path not in listed}
        self.assertEqual(unlisted, {"README.md"})

    def test_pages_that_the_code_names_exist(self) -> None:
        sources = [path for top in ("src", "config", "scripts", "charts") for path in (ROOT / top).rglob("*")]
        missing = [
            f"{path.relative_to(ROOT)}: {page}"
            for path in sources
            if path.is_file()
            for page in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text(encoding="utf-8", errors="replace"))
            if not (ROOT / page).exists()
        ]
        self.assertEqual(missing, [])

    def test_references_are_current(self) -> None:
        for command, page in (("schema", "docs/config-reference.md"), ("manual", "docs/command-reference.md")):
            with self.subTest(page):
                is_current = sluice(command, "--markdown").stdout == read(page)
                self.assertTrue(is_current, f"Run: build/sluice {command} --markdown > {page}")

    def test_commands_and_options_exist(self) -> None:
        known = options_by_command()
        wrong = []
        for page in pages():
            for line in command_lines(page):
                words = re.sub(r"--(config|store|env) \S+", "", line).split()
                if not words or not words[0][0].islower():
                    continue
                command = next((name for name in (" ".join(words[:2]), words[0]) if name in known), None)
                if command is None or not {word for word in words if word.startswith("--")} <= known[command]:
                    wrong.append(f"{page}: sluice {line}")
        self.assertEqual(wrong, [])

    def test_cpp_examples_are_the_code_that_is_tested(self) -> None:
        tested = read("tests/docs/extending_test.cpp")
        examples = [block for block in blocks("docs/architecture.md") if block.language == "cpp"]
        self.assertTrue(examples)
        self.assertEqual([str(block) for block in examples if block.text not in tested], [])
