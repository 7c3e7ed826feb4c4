import pytest

from reticent.schemas.errors import BadSettings
from reticent.schemas.overrides import behaviour
from reticent.streams.settings.file import SHIPPED_PERSONAS, load_settings, parse_assignments
from tests.support.chat import Chat


def test_three_personas_differ_in_voice_and_temperament_and_one_is_russian():
    shipped = [behaviour(parse_assignments([f"persona.file={path.stem}"])) for path in SHIPPED_PERSONAS.glob("*.toml")]
    assert (
        len({settings.persona.text for settings in shipped}) == len({settings.affect.S0 for settings in shipped}) == 3
    )
    assert sorted(settings.bot.language for settings in shipped) == ["en", "en", "ru"]


def test_each_chat_may_have_its_own_persona(tmp_path):
    (tmp_path / "pirate.toml").write_text('persona.text = "You are a pirate."')
    (config := tmp_path / "reticent.toml").write_text(
        'persona.file = "engineer"\n[chats.c]\npersona.file = "pirate.toml"'
    )
    file = load_settings(config)
    chat = Chat(file.settings, prompts=True)
    chat.event("settings", set=file.chats["c"])
    for place in ("c", "other"):
        chat.say("Ada", "Johnny, what is a socket?", chat=place)
    assert [prompt.system[:18] for prompt in chat.prompts] == ["You are a pirate.\n", "You are a seasoned"]


@pytest.mark.parametrize("name", ["pirate.txt", "Pirate.MD"])
def test_a_text_file_is_the_voice_itself(tmp_path, name):
    (tmp_path / name).write_bytes("\ufeff# Voice\r\nYou are a pirate.\r\n".encode())
    assert parse_assignments([f"persona.file={tmp_path / name}"]) == {"persona.text": "# Voice\nYou are a pirate."}


@pytest.mark.parametrize(
    ("content", "cause"),
    [('llm.base_url = "http://127.0.0.1:1/v1"', "deployment setting"), ('persona.txt = "Arr."', "persona.text")],
)
def test_a_persona_holds_behaviour_alone_and_its_faults_name_its_file(tmp_path, content, cause):
    (tmp_path / "pirate.toml").write_text(content)
    (config := tmp_path / "reticent.toml").write_text('persona.file = "pirate.toml"')
    with pytest.raises(BadSettings, match=f"pirate.toml: .*{cause}"):
        load_settings(config)
