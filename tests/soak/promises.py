"""What must hold once the faults have ended and the fleet has caught up."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from copy import deepcopy
from dataclasses import replace
from statistics import median

from evidence import Evidence, Roster
from receivers import Json
from results import WrongResult
from stage import Usage

# How far a median may rise. A worker that has come to lead has a few more of each.
ALLOWED_GROWTH = {"megabytes": 6, "descriptors": 10, "threads": 10, "connections": 6, "scratch_files": 1}


def none(what: str, found: Collection[object]) -> Iterator[str]:
    if found:
        yield f"{what}: {len(found)}, such as {list(found)[:5]}"


def copy_of_source(place: str, copy: Roster, evidence: Evidence) -> Iterator[str]:
    yield from none(f"records that differ in {place}", copy.items() ^ evidence.source.items())


def true_deletes(place: str, changes: list[Json], evidence: Evidence) -> Iterator[str]:
    deleted = {change["key"]["id"] for change in changes if change["op"] == "delete"}
    yield from none(f"deletes in {place} of records that never left", deleted - evidence.ever_left)


def syncs(evidence: Evidence) -> Iterator[str]:
    for place, copy in evidence.copies.items():
        yield from copy_of_source(place, copy, evidence)
    yield from true_deletes("the files of changes", evidence.changes, evidence)


def tasks(evidence: Evidence) -> Iterator[str]:
    """An order whose answer was lost may be absent, but then from every place."""
    known = set(evidence.orders_accepted).union(*evidence.orders.values())
    yield from none("orders that were never sent", known.difference(range(evidence.orders_sent)))
    for place, ids in evidence.orders.items():
        yield from none(f"orders missing from {place}", known.difference(ids))
        yield from none(f"orders repeated in {place}", [key for key, count in Counter(ids).items() if count > 1])


def messages(evidence: Evidence) -> Iterator[str]:
    for name, received in evidence.messages.items():
        first: dict[int, Json] = {}
        altered = [message["id"] for message in received if first.setdefault(message["id"], message) != message]
        yield from none(f"{name} messages that came again altered", altered)
        if list(first) != sorted(first):
            yield f"the {name} messages are out of order"
        loans = [message["key"]["loan"] for message in first.values() if message["topic"] == "loans"]
        if loans != list(range(evidence.loans_published)):
            yield f"the {len(loans)} {name} loans are not the {evidence.loans_published} that were published"
        changes = [message for message in first.values() if message["topic"] == "students"]
        copy: Roster = {}
        unchained = []
        for change in changes:
            key, before, after = change["key"]["id"], change["before"], change["after"]
            if copy.pop(key, None) != (before and (before["name"], before["version"])):
                unchained.append(change)
            if after:
                copy[key] = (after["name"], after["version"])
        yield from none(f"{name} changes that do not follow from the one before", unchained)
        yield from copy_of_source(f"the {name} messages", copy, evidence)
        yield from true_deletes(f"the {name} messages", changes, evidence)


def mail(evidence: Evidence) -> Iterator[str]:
    ids = defaultdict(set)
    for subject, message_id in evidence.mails:
        ids[subject].add(message_id)
    owed = {f"order {key}" for key in evidence.orders["the table"] if key % 10 == 0}
    owed |= {f"student {key} {version}" for key, (_, version) in evidence.source.items() if key % 10 == 0}
    yield from none("mails that never came", owed - ids.keys())
    yield from none("mails that came again under a new id", [key for key in owed if len(ids.get(key, ())) > 1])


def typical(usage: list[Usage], figure: str) -> float:
    return float(median(getattr(sample, figure) for sample in usage))


def tidiness(evidence: Evidence) -> Iterator[str]:
    yield from none("files left behind", evidence.leftovers)
    yield from none("problems in `status --check`", evidence.problems)
    for figure, allowed in ALLOWED_GROWTH.items():
        early, late = typical(evidence.early, figure), typical(evidence.late, figure)
        if late > early + allowed:
            yield f"the veteran's {figure} grew from {early:g} to {late:g}"


def broken(evidence: Evidence) -> list[str]:
    return [text for promise in (syncs, tasks, messages, mail, tidiness) for text in promise(evidence)]


def prove_checks(sound: Evidence) -> int:
    """Spoils a copy of sound evidence in each way, and demands the right complaint. Returns how many ways."""

    def grow(figure: str) -> Callable[[Evidence], None]:
        more = ALLOWED_GROWTH[figure] + 1
        return lambda e: setattr(e, "late", [replace(u, **{figure: getattr(u, figure) + more}) for u in e.early])

    def drop(topic: str) -> Callable[[Evidence], None]:
        def spoil(e: Evidence) -> None:
            lost = next(m for m in e.messages["pulled"] if m["topic"] == topic)
            e.messages["pulled"] = [m for m in e.messages["pulled"] if m != lost]

        return spoil

    stayer = min(sound.source.keys() - sound.ever_left)
    order_mail = next(subject for subject, _ in sound.mails if subject.startswith("order"))
    ways: list[tuple[str, Callable[[Evidence], object]]] = [
        ("differ in the table copy", lambda e: e.copies["the table copy"].popitem()),
        ("differ in the full file", lambda e: e.copies["the full file"].update({stayer: ("other", 0)})),
        ("never left", lambda e: e.changes.append({"op": "delete", "key": {"id": stayer}})),
        ("never sent", lambda e: e.orders["the table"].append(e.orders_sent)),
        ("missing from the files", lambda e: e.orders["the files"].pop()),
        ("repeated in the table", lambda e: e.orders["the table"].append(e.orders_accepted[0])),
        ("altered", lambda e: e.messages["pushed"].append(e.messages["pushed"][0] | {"after": None})),
        ("out of order", lambda e: e.messages["pushed"].insert(0, e.messages["pushed"][-1])),
        ("pulled loans", drop("loans")),
        ("pulled", drop("students")),
        ("never came", lambda e: setattr(e, "mails", [m for m in e.mails if m[0] != order_mail])),
        ("new id", lambda e: e.mails.append((order_mail, "<other>"))),
        ("left behind", lambda e: e.leftovers.append(".sluice-1.tmp")),
        *((f"{figure} grew", grow(figure)) for figure in ALLOWED_GROWTH),
    ]
    for complaint, spoil in ways:
        spoilt = deepcopy(sound)
        spoil(spoilt)
        if not any(complaint in text for text in broken(spoilt)):
            raise WrongResult(f"spoilt evidence gave no complaint of {complaint!r}")
    return len(ways)
