import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from reticent.schemas.deployment import Deployment, Knowledge
from reticent.schemas.errors import BadSettings
from reticent.streams.llm.failures import LlmFailed
from reticent.streams.retrieval.knowledge import open_knowledge
from reticent.streams.retrieval.knowledge.passages import PASSAGE_CHARS, passages_of

FAQ = """# Club FAQ

- Parking
- Fees

## Parking

Members leave their cars behind the boathouse. The gate code is 4711.

```sh
# not a heading
```

## Fees

The yearly fee is 90 euros, paid by bank transfer in January.
"""


def opened(folder, **settings):
    return open_knowledge(Deployment(knowledge=Knowledge(path=str(folder), **settings)), follow=False)


async def sources(knowledge, question, chat="c"):
    return [match.passage.source for match in await knowledge.search(chat, question)]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "faq.md").write_text(FAQ)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "content", "question", "source"),
    [
        ("a.HTML", "<h2>Lockers</h2><p>Padlocks are sold at the bar.</p>", "who sells a padlock?", "a.HTML, Lockers"),
        ("sub/b.txt", "Rules\n\n1.1. Dogs\nLeashes are needed.\n", "need a leash?", "sub/b.txt, 1.1. Dogs"),
        ("c.md", "\ufeff# Сауна\r\n\r\nПолотенца выдают на входе.\r\n", "где взять полотенце?", "c.md, Сауна"),
        ("d.md", "更衣室\n===\n\n毛巾在前台领取。", "毛巾去哪里领？", "d.md, 更衣室"),
    ],
)
async def test_each_format_is_split_by_its_headings(folder, name, content, question, source):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content.encode())
    async with opened(folder) as knowledge:
        assert await sources(knowledge, question) == [source]


async def test_contents_and_common_words_find_nothing(folder):
    async with opened(folder) as knowledge:
        assert await sources(knowledge, "parking") == ["faq.md, Parking"]
        assert await sources(knowledge, 'what is the "weather" OR NEAR(') == []


def test_a_long_section_is_cut_into_passages_and_loses_no_word():
    words = [f"word{number}" for number in range(2000)]
    passages = passages_of("a.md", "# Long\n\n" + " ".join(words))
    assert " ".join(passage.text for passage in passages).split() == words
    assert {(passage.heading, len(passage.text) <= PASSAGE_CHARS) for passage in passages} == {("Long", True)}


async def test_the_index_follows_the_files_and_names_an_unreadable_one(folder, caplog):
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    async with opened(folder) as knowledge:
        assert "broken.pdf is skipped" in caplog.text
        (folder / "new.md").write_text("# Regatta\n\nIt starts in June.")
        (folder / "faq.md").write_text("# Bikes\n\nRacks are by the gate.")
        await knowledge.refresh()
        found = [await sources(knowledge, word) for word in ("regatta", "racks", "boathouse")]
        assert found == [["new.md, Regatta"], ["faq.md, Bikes"], []]
        (folder / "new.md").unlink()
        await knowledge.refresh()
        assert await sources(knowledge, "regatta") == []


async def test_a_chat_with_its_own_folder_sees_only_that(folder, tmp_path_factory):
    own = tmp_path_factory.mktemp("board")
    (own / "pay.md").write_text("The coach's fee is secret.")
    async with opened(folder, chats={"board": str(own), "none": ""}) as knowledge:
        found = [await sources(knowledge, "the fee", chat) for chat in ("board", "other", "none")]
    assert found == [["pay.md"], ["faq.md, Fees"], []]


async def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(BadSettings, match="is not a folder"):
        await opened(tmp_path / "missing").__aenter__()


@pytest.mark.parametrize(
    ("question", "covers"),
    [("does anyone know the gate code?", True), ("is the gate painted green?", False), ("cars?", False)],
)
async def test_a_passage_covers_a_question_only_if_it_holds_nearly_all_of_it(folder, question, covers):
    async with opened(folder) as knowledge:
        assert [match.covers for match in await knowledge.search("c", question)] == [covers]


async def test_embeddings_find_other_words_and_their_failure_leaves_the_search_by_words(folder):
    embedded, up = [], [True]

    async def embeddings(request):
        texts = (await request.json())["input"]
        embedded.extend(texts)
        rows = [
            {"index": n, "embedding": [0, 1] if "euros" in t or "cost" in t else [1, 0]} for n, t in enumerate(texts)
        ]
        return web.json_response({"data": rows if up[0] else []})

    app = web.Application()
    app.router.add_post("/v1/embeddings", embeddings)
    async with TestServer(app) as server:
        url = str(server.make_url("/v1"))
        async with opened(folder, embedding_model="m", embedding_url=url) as knowledge:
            await knowledge.embed()
            assert (await sources(knowledge, "what does it cost?"))[0] == "faq.md, Fees"
            embedded.clear()
            up[0] = False
            assert await sources(knowledge, "the boathouse") == ["faq.md, Parking"]
            (folder / "new.md").write_text("Oars are kept inside.")
            await knowledge.refresh()
            with pytest.raises(LlmFailed):
                await knowledge.embed()
            assert embedded == ["the boathouse", "\nOars are kept inside."]
            assert await sources(knowledge, "oars") == ["new.md"]
