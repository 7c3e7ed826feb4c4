import json
import math
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from tests.support.deployed import fetch
from tests.support.fake_llm import Step
from tests.support.fake_telegram import BO, GROUP
from tests.support.ports import free_port
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]
RULES = ROOT / "deploy/prometheus"
DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/reticent.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]


def promtool(*arguments, **options):
    done = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def prometheus(folder, target):
    """Yields a function from a query to its values."""
    job = {"job_name": "reticent", "static_configs": [{"targets": [target.removeprefix("http://")]}]}
    (settings := folder / "prometheus.yml").write_text(
        json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]})
    )
    address = f"127.0.0.1:{free_port()}"
    options = [f"--config.file={settings}", f"--storage.tsdb.path={folder}/data", f"--web.listen-address={address}"]

    def query(expression):
        expression = re.sub(r"\$__(rate_interval|range)", "5m", expression)
        answer = fetch(f"http://{address}/api/v1/query?{urlencode({'query': expression})}")
        values = [float(series["value"][1]) for series in json.loads(answer)["data"]["result"]] if answer else []
        return [value for value in values if math.isfinite(value)]

    with subprocess.Popen(["prometheus", *options], stderr=subprocess.DEVNULL) as server:
        try:
            yield query
        finally:
            server.kill()


def test_the_settings_are_valid_and_the_alerts_pass_their_unit_tests():
    promtool("check", "config", RULES / "prometheus.yml")
    promtool("test", "rules", RULES / "alerts.test.yml")
    alerts = re.findall(r"alert: (\w+)", (RULES / "alerts.yml").read_text())
    for page in (RULES / "alerts.test.yml", ROOT / "docs/monitoring.md"):
        assert [alert for alert in alerts if alert not in page.read_text()] == []


def test_a_real_prometheus_scrapes_a_running_bot_and_every_dashboard_query_has_data(bot, telegram, llm, tmp_path):
    def values(expression):
        print(expression)  # shown if it never has data
        return wait_until(lambda: query(expression))

    address = bot.serve_metrics()
    bot.configure({"cooldown.seconds": 300})
    llm.script.append(Step(status=500))
    with prometheus(tmp_path, address) as query, bot.running():
        wait_until(lambda: query("reticent_ready == 1"))
        telegram.fail("sendMessage", "drop")
        telegram.say("@johnny_bot how do I restart the service?")
        telegram.say("@johnny_bot which port does it use?", user=BO)
        telegram.push(message={"message_id": "not a number", "text": "x"})
        wait_until(
            lambda: query('reticent_outcomes_total{status="unknown"} == 1 and on () reticent_pending_tasks == 1')
        )

        # A scrape that times out empties the queries until the next one.
        for expression in (*QUERIES, *re.findall(r"reticent_\w+", (RULES / "alerts.yml").read_text())):
            values(expression)
        assert values('reticent_decisions_total{action="answer", layer="routing", reason="mention"}') == [1]
        assert values('reticent_llm_errors_total{cause="http_500"}') == [1]
        assert values('reticent_llm_tokens_total{direction="input"}') == [100]
        assert values('reticent_dead_letters_total{topic="events"} > 0') == [1]
        assert values("reticent_decision_latency_seconds_count") == [2]
        assert 0 < values("time() - reticent_pending_oldest_timestamp_seconds")[0] < 300
        scraped = wait_until(lambda: fetch(f"{address}/metrics"))

    promtool("check", "metrics", input=scraped)
    assert str(GROUP) not in scraped
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert [name for name in re.findall(r"# TYPE (reticent_\w+)", scraped) if name not in manual] == []
