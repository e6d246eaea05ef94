"""The alerts, the dashboard and KEDA's query, under promtool and against a real worker's metrics."""

import json
import re
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path

from chart import EVERYTHING, SLUICE, Object, one, render

OBJECTS = render(EVERYTHING)
RULE_FILE = one(OBJECTS, "PrometheusRule")["spec"]
RULES = {rule["alert"]: rule for rule in RULE_FILE["groups"][0]["rules"]}
[DASHBOARD] = map(json.loads, one(OBJECTS, "ConfigMap", "sluice-dashboard")["data"].values())
PANELS = {panel["title"]: panel["targets"][0] for panel in DASHBOARD["panels"]}
KEDA = one(OBJECTS, "ScaledObject")["spec"]["triggers"][0]["metadata"]["query"]

Series = dict[str, str]
Firing = dict[int, list[str]]


def from_two_workers(series: Series, namespace: str = "school") -> list[Object]:
    """A key is a metric and then its labels, and a value is in promtool's notation, at a sample a minute."""
    found = []
    for key, values in series.items():
        metric, _, labels = key.partition(" ")
        for pod in "ab":
            target = f'namespace="{namespace}",service="sluice",pod="{pod}"'
            found.append({"series": f"{metric}{{{target},{labels}}}", "values": values})
    return found


class Promtool(unittest.TestCase):
    def check(self, test: Object) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "rules.json").write_text(json.dumps(RULE_FILE))
            tests = {"rule_files": ["rules.json"], "tests": [test | {"interval": "1m"}]}
            Path(folder, "tests.json").write_text(json.dumps(tests))
            for command in (["check", "rules", "rules.json"], ["test", "rules", "tests.json"]):
                result = subprocess.run(["promtool", *command], cwd=folder, capture_output=True, text=True, check=False)
                self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def expect(self, alert: str, series: list[Object], label: str, firing_by_minute: Firing) -> None:
        def firing(name: str) -> Object:
            texts = RULES[alert]["annotations"].items()
            return {
                "exp_labels": RULES[alert]["labels"] | ({label: name} if label else {}),
                "exp_annotations": {key: text.replace(f"{{{{ $labels.{label} }}}}", name) for key, text in texts},
            }

        tests = [
            {"alertname": alert, "eval_time": f"{minute}m", "exp_alerts": [firing(name) for name in names]}
            for minute, names in firing_by_minute.items()
        ]
        self.check({"input_series": series, "alert_rule_test": tests})

    def expect_value(self, query: str, series: Series, value: float, labels: str = "{}") -> None:
        test = {"expr": query, "eval_time": "70m", "exp_samples": [{"labels": labels, "value": value}]}
        self.check({"input_series": from_two_workers(series), "promql_expr_test": [test]})

    def test_a_hold_fires_once_for_the_fleet_until_it_is_released(self) -> None:
        series = {'sluice_job_held sluice_job="a"': "0x4 1x9 0x9", 'sluice_job_held sluice_job="b"': "0x30"}
        self.expect("SluiceJobHeld", from_two_workers(series), "sluice_job", {4: [], 10: ["a"], 20: []})

    def test_a_job_is_stale_past_its_own_limit(self) -> None:
        ages = {"a": "0+60x300", "students/next": "0+60x300", "by_hand": "0+60x300", "fresh": "60x300"}
        series = {f'sluice_job_last_success_age_seconds sluice_job="{job}"': age for job, age in ages.items()}
        series |= {f'sluice_job_held sluice_job="{job}"': "0x300" for job in ages}
        firing: Firing = {119: [], 130: ["a"], 250: ["a", "students/next"]}
        self.expect("SluiceJobStale", from_two_workers(series), "sluice_job", firing)

    def test_a_job_that_never_loaded_is_stale_until_it_loads_or_is_removed(self) -> None:
        series = {
            'sluice_job_held sluice_job="late"': "0x200",
            'sluice_job_last_success_age_seconds sluice_job="late"': "_x150 0+60x50",
            'sluice_job_held sluice_job="removed"': "0x140 stale",
            'sluice_job_held sluice_job="new"': "_x100 0x100",
            'sluice_job_held sluice_job="by_hand"': "0x200",
        }
        firing: Firing = {119: [], 130: ["late", "removed"], 145: ["late"], 160: []}
        self.expect("SluiceJobStale", from_two_workers(series), "sluice_job", firing)

    def test_no_leader_fires_unless_the_gap_is_brief(self) -> None:
        series = from_two_workers({"sluice_fleet_has_leader": "1x4 0 1x4 0x9 1x9"})
        self.expect("SluiceNoLeader", series, "", {4: [], 5: [], 7: [], 15: [""], 25: []})

    def test_no_leader_fires_when_no_worker_of_this_release_is_scraped(self) -> None:
        series = from_two_workers({"sluice_fleet_has_leader": "1x9 stale"})
        series += from_two_workers({"sluice_fleet_has_leader": "1x30"}, namespace="other")
        self.expect("SluiceNoLeader", series, "", {9: [], 15: [""]})

    def test_a_task_is_old_past_its_queues_limit(self) -> None:
        ages = {"a": "0+60x90", "orders.late": "0+60x90", "parked": "0+60x90", "quick": "600x90"}
        series = {f'sluice_queue_oldest_age_seconds queue="{queue}"': age for queue, age in ages.items()}
        self.expect("SluiceOldTask", from_two_workers(series), "queue", {14: [], 25: ["a"], 70: ["a", "orders.late"]})

    def test_dead_tasks_fire_until_they_are_gone(self) -> None:
        series = {
            'sluice_queue_tasks queue="a",state="dead"': "0x9 1x9 0x9",
            'sluice_queue_tasks queue="b",state="waiting"': "50x30",
        }
        self.expect("SluiceDeadTasks", from_two_workers(series), "queue", {9: [], 18: ["a"], 25: []})

    def test_a_failing_subscriber_fires_unless_it_soon_recovers(self) -> None:
        series = {'sluice_agent_failing agent="a"': "0x4 1x14 0x9", 'sluice_agent_failing agent="b"': "0x4 1x4 0x19"}
        self.expect("SluiceSubscriberFailing", from_two_workers(series), "agent", {9: [], 18: ["a"], 25: []})

    def test_keda_counts_each_task_once_and_only_in_its_queues_that_have_work_due(self) -> None:
        series = {}
        for queue, waiting, age in (("orders", 30, 5), ("orders.late", 400, 0), ("other", 5000, 5)):
            series[f'sluice_queue_tasks queue="{queue}",state="waiting"'] = f"{waiting}x70"
            series[f'sluice_queue_tasks queue="{queue}",state="dead"'] = "900x70"
            series[f'sluice_queue_oldest_age_seconds queue="{queue}"'] = f"{age}x70"
        self.expect_value(KEDA, series, 30)
        self.expect_value(KEDA, {}, 0)

    def test_the_dashboard_counts_the_fleet_once(self) -> None:
        self.expect_value(PANELS["Held jobs"]["expr"], {'sluice_job_held sluice_job="a"': "1x70"}, 1)
        runs = {'sluice_runs_total sluice_job="a",status="loaded"': "7x30 10x40"}
        query = f"round({PANELS['Runs in the past hour']['expr']})"
        self.expect_value(query, runs, 3, '{sluice_job="a",status="loaded"}')

    def test_every_panel_has_a_valid_query(self) -> None:
        tests = [{"expr": f"({panel['expr']}) > 0", "eval_time": "0m", "exp_samples": []} for panel in PANELS.values()]
        self.check({"promql_expr_test": tests})


CONFIG = """
[agents.here]
type = "files"
root = "."

[agents.lms]
type = "subscriber"
subscribe = ["orders"]

[jobs.fill]
extract = { agent = "here", path = "in.csv" }
loads = [{ agent = "queue", queue = "orders" }]
"""


def scrape_a_worker() -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "jobs.toml").write_text(CONFIG)
        Path(folder, "in.csv").write_text("id\n1\n")
        sluice = [SLUICE, f"--config={folder}", f"--store=sqlite:{folder}/state.db"]
        subprocess.run([*sluice, "run", "fill"], check=True, capture_output=True)
        with subprocess.Popen([*sluice, "worker", "--listen=0"], stderr=subprocess.PIPE, text=True) as worker:
            try:
                addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in worker.stderr or ())
                url = next(address[0] for address in addresses if address)
                for _ in range(20):
                    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/metrics") as reply:
                        page: str = reply.read().decode()
                    if "sluice_store_up 1" in page:
                        break
                return page
            finally:
                worker.terminate()


class Metrics(unittest.TestCase):
    def test_a_worker_serves_every_metric_and_label_that_is_used(self) -> None:
        served: dict[str, list[dict[str, str]]] = {}
        for metric, labels in re.findall(r"^(sluice_\w+)(\S*) ", scrape_a_worker(), re.MULTILINE):
            served.setdefault(metric, []).append(dict(re.findall(r'(\w+)="(.*?)"', labels)))

        uses = [(rule["expr"], str(rule["annotations"])) for rule in RULES.values()]
        uses += [(panel["expr"], panel["legendFormat"]) for panel in PANELS.values()] + [(KEDA, "")]
        for query, text in uses:
            grouped = {label for labels in re.findall(r"by \((.*?)\)", query) for label in labels.split(", ")}
            self.assertLessEqual(set(re.findall(r"{{ ?(?:\$labels\.)?(\w+)", text)), grouped, text)
            selectors = re.findall(r'(\w+){namespace="school",service="sluice"(.*?)}', query)
            named = set(re.findall(r"sluice_\w+", query)) - {"sluice_job"}
            self.assertEqual({metric for metric, _ in selectors}, named, query)
            for metric, matchers in selectors:
                self.assertIn(metric, served, query)
                self.assertLessEqual(grouped | set(re.findall(r",(\w+)[=!]", matchers)), set(served[metric][0]), query)
                for state in re.findall(r'state="(\w+)"', matchers):
                    self.assertIn(state, [labels["state"] for labels in served[metric]], query)
