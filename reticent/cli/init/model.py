"""The questions about the model server."""

import asyncio

from reticent.cli.init.questions import Answers, address, choice, say, secret, text, until_accepted
from reticent.schemas.deployment import Llm
from reticent.schemas.errors import ReticentError
from reticent.streams.llm.diagnosis import check_models, list_models
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.llm.server import KEY_VARIABLE

_OLLAMA = "http://127.0.0.1:11434/v1"
_SKIP = "https://none"  # what `address` makes of the answer "none"


def ask_model(answers: Answers) -> None:
    print("\nWhich model will write the replies?")
    say("Any OpenAI-compatible server works. The default is a local Ollama. Type none to choose later.")
    until_accepted(lambda: _attempt(answers))


def _attempt(answers: Answers) -> None:
    url = address("Model server", answers.settings.get("llm.base_url", _OLLAMA))
    if url.lower() == _SKIP:
        answers.settings = {key: value for key, value in answers.settings.items() if not key.startswith("llm.")}
        return
    if "@" in url.partition("://")[2].partition("/")[0]:
        raise ReticentError("leave the password out of the address, since the settings file holds no secret")
    answers.settings["llm.base_url"], models = _find_models(url, answers)
    answers.settings["llm.model"] = choice("Model", models, or_another=True) if models else text("The model's name")
    say("Asking it for one word. A local model may need a minute to load.")
    failure = asyncio.run(_failure(answers.deployment.llm))
    if KEY_VARIABLE in failure:  # some servers list their models to anyone
        answers.keep_secret(KEY_VARIABLE, secret("It needs an API key").strip())
        failure = asyncio.run(_failure(answers.deployment.llm))
    if failure:
        raise ReticentError(failure)
    say("It answers.")


def _find_models(url: str, answers: Answers) -> tuple[str, list[str]]:
    """The API's address, which people often give without its `/v1`, and its models if it lists them."""
    is_bare = "/" not in url.partition("://")[2]
    for candidate in [f"{url}/v1", url] if is_bare else [url]:
        try:
            return candidate, _listed(Llm(base_url=candidate), answers)
        except LlmFailed as failure:
            if failure.reason in ("unreachable", "timeout"):
                raise ReticentError("no server answers there; start it, or correct the address") from None
    say("The server lists no models.")
    return f"{url}/v1" if is_bare else url, []


def _listed(settings: Llm, answers: Answers) -> list[str]:
    try:
        return asyncio.run(list_models(settings))
    except LlmFailed as failure:
        if failure.reason not in ("http_400", "http_401", "http_403"):
            raise
    answers.keep_secret(KEY_VARIABLE, secret("It needs an API key").strip())
    try:
        return asyncio.run(list_models(settings))
    except LlmFailed as failure:
        if failure.reason == "http_401":
            raise ReticentError("the server refuses that key") from None
        raise


async def _failure(settings: Llm) -> str:
    return next(iter([words async for verdict, words in check_models(settings) if verdict == "failed"]), "")
