"""No Docker engine is needed: this holds the files to their promises, and to the product's own names."""

import configparser
import json
import re
from pathlib import Path

import yaml
from typer.testing import CliRunner

from reticent.cli import app
from reticent.schemas.deployment import CONSOLE_PORT
from reticent.streams.service.wiring import FAUST, ROLES
from reticent.streams.settings.file import load_settings

ROOT = Path(__file__).parent.parent
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()


def test_the_two_services_have_every_role_once():
    commands = [SERVICES[name]["command"] for name in ("intake", "workers")]
    assert sorted(role for command in commands for role in command[2::2]) == sorted(ROLES)
    assert [CliRunner().invoke(app, [*command, "--help"]).exit_code for command in commands] == [0, 0]


def test_the_faust_role_starts_only_with_its_profile():
    assert [name for name, service in SERVICES.items() if "profiles" in service] == ["faust"]
    assert SERVICES["faust"]["command"] == ["run", "--role", FAUST]
    assert CliRunner().invoke(app, [*SERVICES["faust"]["command"], "--help"]).exit_code == 0


def test_the_settings_name_the_broker_and_the_port_that_the_other_files_use():
    deployment = load_settings(ROOT / "deploy/reticent.toml").deployment
    assert f"://{deployment.kafka.brokers[0]}," in SERVICES["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert f":{deployment.metrics.port}/readyz" in DOCKERFILE
    assert f"port: {deployment.metrics.port}" in (ROOT / "deploy/prometheus/prometheus.yml").read_text()


def test_every_secret_reaches_the_containers():
    sources = "".join(path.read_text() for path in (ROOT / "streams").rglob("*.py"))
    assert set(re.findall(r'"(RETICENT_[A-Z_]+)"', sources)) <= set(SERVICES["workers"]["environment"])


def test_nothing_is_open_to_the_network_runs_as_root_or_has_a_default_password():
    assert all(port.startswith("127.0.0.1:") for service in SERVICES.values() for port in service.get("ports", ()))
    assert re.search(r"^USER [1-9]", DOCKERFILE, re.MULTILINE)
    assert "${GRAFANA_PASSWORD:?" in json.dumps(SERVICES["grafana"])


def test_every_mounted_file_is_there():
    mounts = [volume.split(":")[0] for service in SERVICES.values() for volume in service["volumes"]]
    assert [mount for mount in mounts if mount.startswith("./") and not (ROOT / mount).exists()] == []


def test_the_webhook_the_api_and_the_console_can_be_reached_and_so_can_a_model_on_the_host():
    deployment = load_settings(ROOT / "deploy/reticent.toml").deployment
    assert {deployment.telegram.webhook_host, deployment.http.host, deployment.console.host} == {"0.0.0.0"}
    published = {int(port.split(":")[2]) for port in SERVICES["intake"]["ports"]}
    assert published >= {deployment.telegram.webhook_port, 8080, CONSOLE_PORT}
    assert "host.docker.internal:host-gateway" in SERVICES["workers"]["extra_hosts"]


def test_a_crashing_service_signs_in_less_often_than_discord_allows():
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(ROOT / "deploy/systemd/reticent.service")
    assert unit["Unit"]["StartLimitIntervalSec"] == "1d"
    assert 0 < 2 * unit["Unit"].getint("StartLimitBurst") < 1000  # any 24 hours may touch two of systemd's days
