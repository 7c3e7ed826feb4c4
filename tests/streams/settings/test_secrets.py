import os

import pytest

from reticent.schemas.errors import BadSettings
from reticent.streams.settings.file import load_settings


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"SET": "outside", "EMPTY": ""})
    (tmp_path / "bot.toml").touch()

    def load(secrets):
        (tmp_path / "bot.env").write_bytes(secrets.encode())
        load_settings(tmp_path / "bot.toml")
        return os.environ

    return load


def test_the_file_beside_the_settings_fills_what_the_environment_lacks(load):
    secrets = "\ufeff# mine\r\nSET=inside\r\n\r\nexport EMPTY = 'a b'\r\nTOKEN=old\r\nTOKEN=1:$x # the bot"
    assert load(secrets).items() >= {"SET": "outside", "EMPTY": "a b", "TOKEN": "1:$x"}.items()


@pytest.mark.parametrize("line", ["1:a-bare-token", "TOKEN: secret", 'TOKEN="secret', "TOKEN=secret\0"])
def test_a_bad_line_is_named_and_not_quoted(load, line):
    with pytest.raises(BadSettings, match=r"bot\.env, line 3: expected NAME=value$"):
        load(f"A=1\n\n{line}\n")
