import subprocess
import sys
from pathlib import Path

from tests.support.deployed import Deployed
from tests.support.fake_audio import FakeAudio
from tests.support.fake_llm import Step
from tests.support.ports import free_port

ROOT = Path(__file__).parents[2]


def line(result, verdict, subject):
    [found] = [text for text in result.stdout.splitlines() if text.split()[:2] == [verdict, subject]]
    return found


def test_a_sound_deployment_passes_and_nothing_is_posted_taken_or_created(bot, telegram):
    report = bot.command("doctor")
    assert {text.split()[0] for text in report.stdout.splitlines()} == {"ok"}
    assert "johnny_bot" in line(report, "ok", "platform")
    assert [method for method, _ in telegram.calls] == ["getMe", "getWebhookInfo"]
    assert not bot.store.exists()


def test_the_audio_server_is_tried(bot):
    bot.configure({"voice.transcribe_all": True})
    assert "set audio.model" in line(bot.command("doctor", status=1), "failed", "audio")
    with FakeAudio() as audio:
        bot.configure({"audio.model": "whisper", "audio.base_url": f"{audio.url}/v1", "llm.attempts": 1})
        assert line(bot.command("doctor"), "ok", "audio")
        bot.configure({"audio.base_url": f"{audio.url}/elsewhere"})
        assert "http_404" in line(bot.command("doctor", status=1), "failed", "audio")


def test_each_fault_is_named_with_its_fix(bot, telegram, llm):
    telegram.privacy_mode = True
    llm.script.append(Step(status=401))
    bot.store.write_text("a file in the way")
    report = bot.command("doctor", status=1)
    assert "/setprivacy" in line(report, "warning", "platform")
    assert "RETICENT_LLM_API_KEY" in line(report, "failed", "llm")
    assert "storage.path" in line(report, "failed", "store")

    bot.secrets["RETICENT_TELEGRAM_TOKEN"] = "1:revoked"
    bot.configure({"llm.base_url": f"http://127.0.0.1:{free_port()}/v1"})
    report = bot.command("doctor", status=1)
    assert "RETICENT_TELEGRAM_TOKEN" in line(report, "failed", "platform")
    assert "llm.base_url" in line(report, "failed", "llm")
    assert "revoked" not in report.stdout


def test_it_reaches_the_broker_and_sees_topics_that_do_not_fit(broker, tmp_path):
    settings = {"kafka.brokers": [broker.address], "kafka.prefix": broker.settings().prefix, "kafka.partitions": 1}
    bot = Deployed(tmp_path, settings=settings)
    assert "the first run makes" in line(bot.command("doctor", status=1), "ok", "kafka")
    (log := tmp_path / "log.jsonl").write_text('{"type":"delete","chat":"c","id":"1","ts":1}')
    bot.command("import", log)
    bot.command("pause")
    assert "reticent resume" in line(bot.command("doctor", status=1), "warning", "pause")
    bot.configure({"kafka.partitions": 2})
    assert "kafka.partitions" in line(bot.command("doctor", status=1), "failed", "kafka")


def test_systemd_accepts_the_unit(tmp_path):
    unit = (ROOT / "deploy/systemd/reticent.service").read_text()
    (path := tmp_path / "reticent.service").write_text(unit.replace("/opt/reticent", sys.prefix))
    verified = subprocess.run(["systemd-analyze", "verify", "--man=no", path], capture_output=True, text=True)
    assert (verified.returncode, [text for text in verified.stderr.splitlines() if "reticent" in text]) == (0, [])
