"""The fleet's clients. Each takes one `step` again and again, and remembers what it was told."""

import json
import random
import subprocess
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any

import mysql
from receivers import Json
from results import WrongResult
from stage import TOKENS, Stage

STUDENTS = 2000
NAMES = ["Ann", "Zoë", "O'Brien", "李明", "Lee, Jo", "NULL", "007"]


class Client:
    def __init__(self, stage: Stage, seed: int) -> None:
        self.stage = stage
        self.chance = random.Random(f"{type(self).__name__} {seed}")

    def request(self, token: str, path: str, body: object = None) -> Any:
        """To any worker. Gives None if that has no answer now."""
        port = self.chance.choice(self.stage.workers).port
        try:
            with closing(HTTPConnection("127.0.0.1", port, timeout=2)) as connection:
                method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
                connection.request(method, path, text, {"Authorization": f"Bearer {TOKENS[token]}"})
                response = connection.getresponse()
                answer = response.read()
        except (OSError, HTTPException):
            return None
        if response.status == 503:
            return None
        if response.status >= 300:
            raise WrongResult(f"{path} answered {response.status}: {answer!r}")
        return json.loads(answer or "{}")


class Registrar(Client):
    """Edits the source file. Some of those who leave come back."""

    def __init__(self, stage: Stage, seed: int) -> None:
        super().__init__(stage, seed)
        self.students: dict[int, tuple[str, int]] = dict.fromkeys(range(STUDENTS), (NAMES[0], 0))
        self.ever_left: set[int] = set()
        self.version = 0
        self.step()

    def step(self) -> None:
        self.version += 1
        leaver, *edited = self.chance.sample(list(self.students), 3)
        returners = sorted(self.ever_left - self.students.keys())
        joiner = self.chance.choice(returners) if returners and self.chance.random() < 0.3 else STUDENTS + self.version
        del self.students[leaver]
        self.ever_left.add(leaver)
        for key in (joiner, *edited):
            self.students[key] = (self.chance.choice(NAMES), self.version)
        rows = "".join(f'{key},"{name}",{version}\n' for key, (name, version) in self.students.items())
        draft = self.stage.feed / "draft"
        draft.write_text("id,name,version\n" + rows, encoding="utf-8")
        draft.replace(self.stage.feed / "students.csv")


class Shop(Client):
    """Queues orders in each of the three ways, and never sends one twice."""

    def __init__(self, stage: Stage, seed: int) -> None:
        super().__init__(stage, seed)
        self.sent = 0
        self.accepted: list[int] = []

    def step(self) -> bool:
        ids = range(self.sent, self.sent + self.chance.randint(1, 30))
        self.sent = ids.stop
        (send,) = self.chance.choices([self.post, self.enqueue, self.insert], [8, 1, 1])
        if is_accepted := send([{"id": number} for number in ids]):
            self.accepted += ids
        return is_accepted

    def post(self, tasks: list[Json]) -> bool:
        return self.request("TOKEN", "/v1/queues/orders/tasks", tasks) is not None

    def enqueue(self, tasks: list[Json]) -> bool:
        return self.stage.command("enqueue", "orders", stdin="\n".join(map(json.dumps, tasks))).returncode == 0

    def insert(self, tasks: list[Json]) -> bool:
        rows = ", ".join(f"('orders', '{json.dumps(task)}')" for task in tasks)
        command = mysql.command(f"INSERT INTO store.sluice_inbox (queue, payload) VALUES {rows}")
        return subprocess.run(command, capture_output=True, check=False).returncode == 0


class Library(Client):
    """Publishes numbered loans, and repeats a packet until it is answered."""

    def __init__(self, stage: Stage, seed: int) -> None:
        super().__init__(stage, seed)
        self.published = 0
        self.unanswered = range(0)

    def step(self) -> None:
        self.unanswered = self.unanswered or range(self.published, self.published + self.chance.randint(1, 20))
        self.repeat()

    def repeat(self) -> bool:
        """Says whether all is answered."""
        loans = [
            {"id": str(number), "topic": "loans", "op": "insert", "key": {"loan": number}, "after": {"loan": number}}
            for number in self.unanswered
        ]
        if loans and self.request("PUBLISH_TOKEN", "/v1/agents/library/messages", {"messages": loans}):
            self.published, self.unanswered = self.unanswered.stop, range(0)
        return not self.unanswered


class Puller(Client):
    def __init__(self, stage: Stage, seed: int) -> None:
        super().__init__(stage, seed)
        self.messages: list[Json] = []

    def step(self) -> None:
        while packet := self.request("PULL_TOKEN", "/v1/agents/pulling/messages?wait=1s"):
            self.messages += packet["messages"]
            self.request("PULL_TOKEN", "/v1/agents/pulling/ack", {"id": packet["messages"][-1]["id"]})
            if len(packet["messages"]) < 100:
                break
