"""`reticent knowledge`: what a question finds in the group's documents."""

from typing import Annotated

import typer

from reticent.cli.options import Config
from reticent.schemas.errors import ReticentError
from reticent.streams.settings.file import find_settings

knowledge = typer.Typer(help="Look into the documents that the bot answers from.", no_args_is_help=True)


@knowledge.command()
def search(
    words: Annotated[list[str], typer.Argument(metavar="QUESTION", help="As someone would ask it in the chat.")],
    config: Config = None,
    chat: Annotated[str, typer.Option(help="Search the folder of this chat.")] = "",
) -> None:
    """Show the passages that the bot would be given for a question."""
    import asyncio

    from reticent.lab.terminal import bold, plain, show, tell
    from reticent.streams.llm.failures import LlmFailed
    from reticent.streams.monitoring import logs
    from reticent.streams.retrieval.knowledge import Match, open_knowledge

    async def find() -> list[Match]:
        async with open_knowledge(deployment, follow=False) as documents:
            if not documents.folder_of(chat):
                raise ReticentError("there are no documents: set knowledge.path, or choose a chat with --chat")
            try:
                await documents.embed()
            except LlmFailed as failure:
                tell(f"embedding failed ({failure.reason}), so this search goes by words alone")
            return await documents.search(chat, " ".join(words))

    deployment = find_settings(config).deployment
    logs.configure(deployment.logging)
    matches = asyncio.run(find())
    for rank, (passage, _, covers) in enumerate(matches, 1):
        title = bold(plain(f"{rank}. {passage.source}")) + (" (covers the question)" if covers else "")
        show([title, *(f"   {plain(line)}".rstrip() for line in passage.text.splitlines()), ""])
    if not matches:
        show(["No passage shares a word with the question."])
