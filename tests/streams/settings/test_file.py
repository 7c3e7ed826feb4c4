import pytest

from reticent.schemas.errors import BadSettings
from reticent.streams.settings.file import load_settings, parse_assignments

TEXT = '[bot]\nid = 7\nnames = ["Джонни"]\n\n[llm]\nmodel = "m"\n\n[chats."-100.5"]\ncooldown.seconds = 30\n'


def load(tmp_path, content):
    (tmp_path / "s.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_settings(tmp_path / "s.toml")


def test_a_file_splits_into_behaviour_chats_and_deployment(tmp_path):
    loaded = load(tmp_path, TEXT)
    assert loaded.settings == {"bot.id": 7, "bot.names": ["Джонни"]}
    assert loaded.chats == {"-100.5": {"cooldown.seconds": 30}}
    assert (loaded.deployment.llm.model, loaded.deployment.storage.path) == ("m", str(tmp_path / "reticent-data"))


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert load(tmp_path, "\ufeff" + TEXT.replace("\n", "\r\n")) == load(tmp_path, TEXT)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[cooldwon]\nseconds = 5", "did you mean cooldown.seconds"),
        ("[Cooldown]\nSeconds = 5", "did you mean cooldown.seconds"),
        ("share.max = 2", "share.max"),
        ("share.max = nan", "share.max"),
        ("[chats.c]\nllm.model = 'm'", "deployment setting"),
        ("chats = 3", "chats.ID"),
        ("persona.file = 'nobody'", "neither a file nor one of"),
        ("seconds 5", "line 1"),
        pytest.param(TEXT + "[bot]\nusername = 'j'", "under one heading", id="a table pasted at the end"),
        pytest.param("[logging]\nhttp.port = 8080", r"under \[logging\]: did you mean http.port", id="a key too"),
        (TEXT.encode("utf-16"), "UTF-8"),
        pytest.param("cooldown.seconds = " + "9" * 5000, "over 300 digits", id="long number"),
        pytest.param("bot.id = 0x" + "f" * 5000, "over 300 digits", id="long hexadecimal number"),
        pytest.param("a." * 400_000 + "a = 1", "over 16 levels", id="deep key"),
        pytest.param("x = {" + "'a' . " * 100_000 + "a = 1}", "over 16 levels", id="deep inline key"),
        pytest.param("[[" + "a." * 5000 + "a]]", "over 16 levels", id="deep table"),
        pytest.param("bot.names = " + "[" * 5000, "over 16 levels", id="deep list"),
        pytest.param("#" * (2**20 + 1), "over 1 MiB", id="large"),
        pytest.param(f"persona.file = '{'x' * 5000}'", "neither a file", id="long path"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(BadSettings, match=cause):
        load(tmp_path, content)


def test_an_assignment_is_toml_or_a_bare_string():
    assignments = ["cooldown.seconds=30", 'bot.names=["Johnny","Джонни"]', "preset = quiet"]
    expected = {"cooldown.seconds": 30, "bot.names": ["Johnny", "Джонни"], "preset": "quiet"}
    assert parse_assignments(assignments) == expected


@pytest.mark.parametrize(
    ("assignment", "value"),
    [
        ("persona.text=[Be brief] always", "[Be brief] always"),
        ("bot.id=1.10", "1.10"),
        ("bot.id=1_000", "1_000"),
        ('bot.id="7"', "7"),
        ("bot.names=true", "true"),
        ("unasked.enabled=True", True),
    ],
)
def test_an_assignment_is_read_as_its_setting_needs(assignment, value):
    assert list(parse_assignments([assignment]).values()) == [value]


def test_a_path_may_start_at_home_and_an_unknown_home_is_just_a_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    deployment = load(tmp_path, 'storage.path = "~/bot"\nmodels.path = "~nobody-at-all/models"').deployment
    assert deployment.storage.path == str(tmp_path / "home/bot")
    assert deployment.models.path == str(tmp_path / "~nobody-at-all/models")


@pytest.mark.parametrize(
    "assignment",
    [
        "cooldown.seconds",
        "cooldown.seconds=soon",
        "bot.names=[Johnny]",
        pytest.param("share.max=" + "9" * 5000, id="long number"),
    ],
)
def test_a_bad_assignment_is_refused(assignment):
    with pytest.raises(BadSettings, match=assignment.partition("=")[0]):
        parse_assignments([assignment])


def test_a_persona_file_has_the_same_size_limit(tmp_path):
    (tmp_path / "persona.txt").write_text("word " * 2**20)
    with pytest.raises(BadSettings, match=r"persona\.txt is over 1 MiB"):
        load(tmp_path, "persona.file = 'persona.txt'")
