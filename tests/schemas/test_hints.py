import pytest

from reticent.schemas.deployment import Deployment
from reticent.schemas.errors import BadSettings
from reticent.schemas.overrides import behaviour, defaults, deployment
from reticent.schemas.settings import Settings


@pytest.mark.parametrize(
    ("key", "value", "hint"),
    [
        ("cooldown", 3, "did you mean cooldown.seconds?"),
        ("affect.b", 3, "did you mean affect.B?"),
        ("llm.api_key", "sk-1", "secrets come from the environment"),
        ("preset", "Loud", 'preset takes one of "lively", "normal", "quiet"'),
        ("share.max", "50%", "share.max takes a number from 0 up to 1"),
        ("affect.R", [1, 1, 1, 1, 2], "affect.R takes a list of 5, each a number above 0 and below 2"),
    ],
)
def test_a_refusal_says_what_would_work(key, value, hint):
    with pytest.raises(BadSettings) as refusal:
        behaviour({key: value})
    assert hint in str(refusal.value)


@pytest.mark.parametrize(("kind", "build"), [(Settings, behaviour), (Deployment, deployment)])
def test_every_setting_can_say_what_it_takes(kind, build):
    for key in defaults(kind):
        with pytest.raises(BadSettings, match=f"^{key} takes (a |one of|text|true)"):
            build({key: [[[None]]]})


def test_a_choice_may_be_typed_in_any_case():
    assert behaviour({"preset": "Quiet", "bot.language": "RU"}) == behaviour({"preset": "quiet", "bot.language": "ru"})
