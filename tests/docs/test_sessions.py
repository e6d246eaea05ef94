"""Follows the pages that a newcomer follows, and compares what a terminal shows.

A `console` block is typed into a shell. Any other block is a file, if the sentence before it ends in "as `PATH`:".
"""

import os
import pty
import re
import signal
import subprocess
import tempfile
import unittest
from contextlib import suppress
from pathlib import Path

from manual import Block, blocks, program

SAVED_AS = re.compile(r"\bas\s+`([^`]+)`:\s*\Z")
COMMAND = re.compile(r"^\$ (.*)\n", re.MULTILINE)
END = "\x1e\n"


def steady(text: str) -> str:
    """Without what differs from run to run."""
    return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ", "TIME", text)


def script_of(block: Block) -> str:
    if saved := SAVED_AS.search(block.lead):
        return f"mkdir -p {Path(saved[1]).parent}; cat >{saved[1]} <<'END-OF-FILE'\n{block.text}END-OF-FILE\n"
    commands = COMMAND.findall(block.text) if block.language == "console" else []
    # The mark passes the exit code on, for an `echo $?`.
    return "".join(f"{command}\ncode=$?; printf '{END}'; (exit $code)\n" for command in commands)


def on_terminal(script: str, folder: str) -> str:
    ours, theirs = pty.openpty()
    shell = subprocess.Popen(
        ["timeout", "60", "bash", "-c", script],
        cwd=folder,
        env={"PATH": f"{program().parent}:{os.defpath}", "HOME": folder, "LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    )
    os.close(theirs)
    shown = b""
    # Reading fails once every process has let go of the terminal.
    with suppress(OSError):
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    with suppress(ProcessLookupError):
        os.killpg(shell.pid, signal.SIGKILL)
    shell.wait()
    # A progress line is erased again.
    return re.sub(r"[^\n]*\r\x1b\[K", "", shown.decode().replace("\r\n", "\n"))


def transcripts(steps: list[Block]) -> dict[Block, str]:
    """What each session among `steps` really looks like, when all are followed in one new folder."""
    with tempfile.TemporaryDirectory() as folder:
        shown = on_terminal("".join(map(script_of, steps)), folder)
        outputs = iter(shown.replace(str(Path(folder).resolve()), "/home/ann/sync").split(END))
    return {
        block: "".join(f"$ {command}\n{next(outputs, '(not run)')}" for command in COMMAND.findall(block.text))
        for block in steps
        if block.language == "console"
    }


def recipes() -> list[list[Block]]:
    """Each section's blocks, after those that stand before the first section."""
    sections: list[list[Block]] = [[]]
    for block in blocks("docs/recipes.md"):
        if "\n## " in block.lead:
            sections.append([])
        sections[-1].append(block)
    return [sections[0] + section for section in sections[1:]]


class Sessions(unittest.TestCase):
    maxDiff = None

    def follow(self, steps: list[Block]) -> None:
        sessions = transcripts(steps)
        self.assertTrue(sessions)
        for block, shown in sessions.items():
            with self.subTest(str(block)):
                self.assertEqual(steady(block.text), steady(shown))

    def test_readme(self) -> None:
        self.follow(blocks("README.md"))

    def test_getting_started(self) -> None:
        self.follow(blocks("docs/getting-started.md"))

    def test_recipes(self) -> None:
        self.assertTrue(recipes())
        for steps in recipes():
            self.follow(steps)
