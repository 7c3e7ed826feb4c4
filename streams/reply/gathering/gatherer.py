"""The gathering step: the archive, attachments and links, fitted to the prompt's budget.

Whatever fails here costs only its own part of the prompt, and the model is told what it cannot see.
"""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from reticent.processors.context import Candidates, fit, with_material, wording
from reticent.processors.context.user_turn import words_of
from reticent.schemas.deployment import Deployment
from reticent.schemas.events import Attachment, Lookup, Transcript
from reticent.schemas.material import Document, Material, Scope
from reticent.schemas.outputs import Prompt
from reticent.streams.connectors.base import Connector, PlatformError
from reticent.streams.llm.meter import Meter
from reticent.streams.llm.transcription import Transcriber, open_transcriber
from reticent.streams.reply.gathering.attachments import AttachmentReader
from reticent.streams.reply.gathering.links import LinkReader, links_in
from reticent.streams.retrieval.archive import ArchiveReader, Post, Recalled, post_of, shown
from reticent.streams.retrieval.documents import DocumentReader
from reticent.streams.tasks import results

if TYPE_CHECKING:
    from reticent.streams.retrieval.knowledge import Knowledge

FETCH_SECONDS = 20
MAX_ATTACHMENTS = 4

Picture = tuple[str, bytes]  # its media type and bytes


class Gathered(NamedTuple):
    prompt: Prompt  # as the writer and the reply policy see it
    pictures: tuple[Picture, ...] = ()
    events: tuple[Transcript, ...] = ()  # for the log, so that no voice note is transcribed twice


class Gatherer:
    """One serves a whole process. `connectors` is keyed by source. Pictures are fetched only `with_pictures`."""

    def __init__(
        self,
        archive: ArchiveReader | None = None,
        connectors: Mapping[str, Connector] = {},
        *,
        transcriber: Transcriber | None = None,
        links: LinkReader | None = None,
        knowledge: "Knowledge | None" = None,
        with_pictures: bool = False,
    ) -> None:
        self._archive, self._connectors, self._with_pictures = archive, connectors, with_pictures
        self._knowledge = knowledge
        reader = DocumentReader()
        self._attachments, self._links = AttachmentReader(reader, transcriber), links or LinkReader(reader)

    async def prepare(self, partitions: Iterable[int]) -> None:
        """Keep the archives of these partitions ready for questions. It may go on until cancelled."""
        if self._archive:
            await self._archive.hold(partitions)

    async def gather(self, prompt: Prompt, meter: Meter | None = None) -> Gathered:
        """A prompt that carries no material, as from an older version or another producer, keeps its text."""
        if prompt.kind != "answer" or not (prompt.material and prompt.scope):
            return Gathered(prompt, await self._pictures(prompt))
        scope, without_archive = prompt.scope, _as_folded(prompt.material)
        recalled = await self._recall(prompt) or without_archive
        root = await self._root(prompt, recalled.candidates.material)
        documents, transcripts = await self._read(prompt, scope, recalled, root, meter or Meter())
        if transcripts:  # the spoken words are part of the question, and so of its search
            recalled = await self._recall(prompt, transcripts) or recalled
        material = recalled.candidates.material
        material = replace(material, documents=tuple(documents), root=shown(root) if root else material.root)
        material = replace(material, passages=await self._passages(prompt, material))
        gathered = with_material(prompt, fit(recalled.candidates._replace(material=material), prompt, scope.tokens))
        images = prompt.images or tuple(line.image for line in (material.parent, material.root) if line and line.image)
        gathered = replace(gathered, images=images, system=f"{prompt.system}\n\n{self._abilities(prompt, scope)}")
        events = tuple(transcript_of(prompt, message, text) for message, text in transcripts.items())
        return Gathered(gathered, await self._pictures(gathered), events)

    async def transcribe(self, prompt: Prompt, meter: Meter) -> Transcript:
        """For a voice note that waits to be decided. The transcript is empty if it cannot be had."""
        connector = self._connectors.get(prompt.source)
        read = await results(self._attachments.read(note, connector, meter) for note in prompt.voice_notes)
        return transcript_of(prompt, prompt.message, " ".join(filter(None, (note.text for note in read))))

    async def look_up(self, prompt: Prompt) -> Lookup:
        """For a question to the room. It calls no model, not even one for embeddings."""
        question = words_of(prompt.material.asked) if prompt.material else ""
        matches = await self._knowledge.search(prompt.chat, question, by_meaning=False) if self._knowledge else []
        found, now = next((match.passage.source for match in matches if match.covers), ""), time.time()
        return Lookup(source=prompt.source, chat=prompt.chat, ts=now, received_ts=now, id=prompt.message, found=found)

    async def _passages(self, prompt: Prompt, material: Material) -> tuple[Document, ...]:
        if not self._knowledge:
            return ()
        question = words_of(material.asked)
        for name in prompt.bot_names:
            question = re.sub(rf"@?\b{re.escape(name)}\b", " ", question, flags=re.IGNORECASE)
        matches = await self._knowledge.search(prompt.chat, question)
        if not matches and material.parent:  # "and how is that done?" has its subject in the message before
            matches = await self._knowledge.search(prompt.chat, material.quote or material.parent.text)
        return tuple(
            Document("passage", each.passage.source, each.passage.text, covers=each.covers) for each in matches
        )

    async def _recall(self, prompt: Prompt, transcripts: Mapping[str, str] = {}) -> Recalled | None:
        if not self._archive:
            return None
        return await self._archive.read(prompt.key, lambda archive: archive.recall(prompt, transcripts))

    async def _root(self, prompt: Prompt, material: Material) -> Post | None:
        """The thread's first message, if it is older than the archive. What was erased here is not taken back in."""
        connector = self._connectors.get(prompt.source)
        if not (prompt.thread and connector and self._archive) or prompt.thread in [line.id for line in material.lines]:
            return None
        with suppress(PlatformError, TimeoutError):
            if root := await asyncio.wait_for(connector.fetch_root(prompt.chat, prompt.thread), FETCH_SECONDS):
                may_show = await self._archive.read(prompt.key, lambda archive: archive.may_show(prompt.key, root))
                return post_of(root, root.ts) if may_show else None
        return None

    async def _read(
        self, prompt: Prompt, scope: Scope, recalled: Recalled, root: Post | None, meter: Meter
    ) -> tuple[list[Document], dict[str, str]]:
        """The files and pages, and by message the voice notes that have now been transcribed."""
        connector = self._connectors.get(prompt.source)
        posts = [*recalled.subjects, *(recalled.related or filter(None, [root]))]
        wanted = [(post, each) for post in posts for each in _unread(post)]
        links = links_in(recalled.subjects) if scope.opens_links else []
        read = await results(
            [
                *(self._attachments.read(each, connector, meter) for _, each in wanted[:MAX_ATTACHMENTS]),
                *map(self._links.read, links),
            ]
        )
        documents, transcripts = read[min(len(wanted), MAX_ATTACHMENTS) :], {}
        for (post, attachment), document in zip(wanted[:MAX_ATTACHMENTS], read, strict=False):
            if attachment.is_speech and document.text and post is not root and post.line.id not in transcripts:
                transcripts[post.line.id] = document.text
            else:
                documents.append(document)
        too_many = f"only {MAX_ATTACHMENTS} files are read at once"
        documents += [Document(each.kind, each.name, note=too_many) for _, each in wanted[MAX_ATTACHMENTS:]]
        return documents, transcripts

    async def _pictures(self, prompt: Prompt) -> tuple[Picture, ...]:
        if not (self._with_pictures and (connector := self._connectors.get(prompt.source))):
            return ()
        fetches = (asyncio.wait_for(connector.fetch_image(ref), FETCH_SECONDS) for ref in prompt.images)
        # Without its picture a question still gets an answer, which says that the model cannot see it.
        fetched = await asyncio.gather(*fetches, return_exceptions=True)
        return tuple(picture for picture in fetched if isinstance(picture, tuple))

    def _abilities(self, prompt: Prompt, scope: Scope) -> str:
        abilities = {
            wording.READ_HISTORY: bool(self._archive) and scope.searches,
            wording.OPEN_LINKS: scope.opens_links,
        }
        if prompt.source in self._connectors:  # otherwise a caller may show its model more than is known here
            abilities |= {
                wording.READ_FILES: bool(self._archive),
                wording.HEAR: bool(self._archive) and self._attachments.hears,
                wording.SEE: self._with_pictures,
            }
        can, cannot = ([ability for ability, has in abilities.items() if has is wanted] for wanted in (True, False))
        sentences = {"You can": can, "You cannot": cannot}
        return " ".join(f"{start}: {'; '.join(listed)}." for start, listed in sentences.items() if listed)


@asynccontextmanager
async def open_gatherer(
    deployment: Deployment,
    archive: ArchiveReader | None,
    connectors: Mapping[str, Connector] | None = None,
    knowledge: "Knowledge | None" = None,
) -> AsyncIterator[Gatherer]:
    """Without `connectors`, nothing is fetched from a platform. Two gatherers of a process share one `knowledge`."""
    from reticent.streams.retrieval.knowledge import open_knowledge  # it loads numpy

    async with AsyncExitStack() as resources:
        if transcriber := None if connectors is None else open_transcriber(deployment):
            resources.push_async_callback(transcriber.close)
        yield Gatherer(
            archive,
            {} if connectors is None else connectors,
            transcriber=transcriber,
            knowledge=knowledge or await resources.enter_async_context(open_knowledge(deployment)),
            with_pictures=bool(deployment.llm.vision_model or deployment.llm.writer),
        )


def _as_folded(material: Material) -> Recalled:
    """What there is without the archive."""
    previous = dict.fromkeys(material.gaps, "")
    candidates = Candidates(replace(material, background=()), newest=material.background[::-1], previous=previous)
    return Recalled(candidates, [Post(line) for line in (*material.asked, material.parent) if line])


def _unread(post: Post) -> Sequence[Attachment]:
    if post.line.attachment and not post.attachments:  # only the fold knows of it
        return [Attachment(name=post.line.attachment)]
    return [each for each in post.attachments if not (each.is_speech and post.transcript)]


def transcript_of(prompt: Prompt, message: str, text: str) -> Transcript:
    now = time.time()
    return Transcript(source=prompt.source, chat=prompt.chat, ts=now, received_ts=now, id=message, text=text)
