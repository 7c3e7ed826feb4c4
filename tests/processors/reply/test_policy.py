import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from reticent.processors.context import wording
from reticent.processors.languages import notice
from reticent.processors.reply import CORRECTIONS, Verdict, judge
from reticent.processors.reply.policy import MAX_REPLY_CHARS
from tests.support.chat import Chat

CUT_MARK = notice("en", "cut")


@pytest.fixture(scope="module")
def prompt():
    chat = Chat(prompts=True)
    chat.say("Bo", "I am a pilot in Lisbon")
    chat.say("Ada", "Johnny, I live in Berlin and run Debian. Я работаю врачом. 我住在上海。 How do I restart nginx?")
    return replace(chat.prompts[0], bot_names=("Johnny",))


@pytest.mark.parametrize(
    "output",
    [
        "thoughts</think>Reload it.",
        "<think>I feel sad. NO_REPLY? ```</think>\n\nReload it.",
        "<THINKING>hm</THINKING>Reload it.",
        "Reload <think>hm</think>it.",
        "one</think>two</think>Reload it.",
        "Reload it.<think>and then",
        "[THINK]hm[/THINK]Reload it.",
        "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Reload it.<|return|>",
        "Reload it.<|im_end|>",
        'You (to "Ada"): "Reload it."',
        "Reload it.\n\nNO_REPLY",
        "Reload it.\r\n**MEMORY:** none",
        # Reasoning, as each family writes it
        "<|channel>thought\nhm\n<channel|>Reload it.<turn|>",
        "<seed:think>hm</seed:think>Reload it.<seed:eos>",
        "hm</mm:think>Reload it.",
        "<longcat_think>hm</longcat_think>\n<answer>\nReload it.\n</answer>",
        '<thinking mode="deep">hm</thinking>Reload it.',
        "<|begin_of_thought|>hm<|end_of_thought|>\n<|begin_of_solution|>Reload it.<|end_of_solution|>",
        "<|START_THINKING|>hm<|END_THINKING|><|START_RESPONSE|>Reload it.<|END_RESPONSE|>",
        "<think>hm</think>Reload <|begin_of_box|>it.<|end_of_box|>",
        "analysisThe user asks.assistantfinalReload it.",
        "Here are my reasoning steps:\nhm\n[BEGIN FINAL RESPONSE]\nReload it.\n[END FINAL RESPONSE]",
        # Tool calls
        '<tool_call>{"name": "a", "arguments": {}}</tool_call>\nReload it.',
        "Reload it.\n<tool_call>\n<function=a>\n<parameter=b>c</parameter>\n</function>\n</tool_call>",
        '<minimax:tool_call><invoke name="a"><parameter name="b">c</parameter></invoke></minimax:tool_call>Reload it.',
        '<function_calls>\n<invoke name="a"></invoke>\n</function_calls>Reload it.',
        'Reload it.<｜DSML｜tool_calls><｜DSML｜invoke name="a">b</｜DSML｜invoke></｜DSML｜tool_calls>',
        "Reload it.\n\n<｜DSML｜function_calls",
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>a<｜tool▁sep｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>Reload it.",
        "<|tool_call_begin|>functions.a:0<|tool_call_argument_begin|>{}<|tool_call_end|>Reload it.",
        '<|tool_call>call:a{b:<|"|>c<|"|>}<tool_call|>Reload it.',
        "<start_function_call>call:a{}<end_function_call>Reload it.",
        'Reload it.[TOOL_CALLS]a[ARGS]{"b": 1}',
        "[TOOL_REQUEST]{}[END_TOOL_REQUEST]Reload it.",
        'Reload it.<|python_tag|>search.call(query="a")',
        '<function=a>{"b": 1}</function>Reload it.',
        '{"name": "a", "parameters": {"b": "}"}}\nReload it.',
        "```tool_code\nprint(a())\n```\nReload it.",
        "Reload it.<|end|><|start|>assistant<|channel|>commentary to=functions.a<|message|>{}<|call|>",
        # The bot's own label
        "Johnny: Reload it.",
        'Johnny: "Reload it."',
        '"Johnny": "Reload it."',
        '"Johnny: Reload it."',
        "**Johnny:** johnny: Reload it.",
        "[Johnny]: «Reload it.»",
        "<Johnny> Reload it.",
        "Johnny (to Ada):\nReload it.",
        "Johnny：Reload it.",
        # The end of its turn
        "Reload it.\nAda: thanks!\nJohnny: Any time.",
        'Johnny: "Reload it."\n\n"Bo": "and then?"',
        "Reload it.\n### User:\nAnd then?",
        "Reload it.<|im_end|>\n<|im_start|>user\nAnd then?",
        "<|start_header_id|>assistant<|end_header_id|>\n\nReload it.<|eot_id|>More",
        "<start_of_turn>model\nReload it.<end_of_turn>More",
        "Reload it.</s>[INST] And then?",
        "Reload it.<｜end▁of▁sentence｜>More",
    ],
)
def test_only_the_answer_is_kept(prompt, output):
    assert judge(output, prompt) == Verdict("Reload it.")


@pytest.mark.parametrize(
    "output",
    [
        "Strip the `</think>` tag first.",
        "```python\nMEMORY: int = 4\nNO_REPLY = '<think>'\n```",
        "CPU: 4 cores\nMemory: 16 GB",
        "No reply from the server means that it is down. Write to NO_REPLY@example.com.",
        '"Yes" and "no"',
        'Set {"state": "present"} and confidence: 0.9 in the task.',
        "Dopamine and serotonin are neurotransmitters, and carbon has a valence of 4.",
        "👍",
        "Understood. The port is 22.",
        "Who brings what:\nAda: cups\nBo: plates",
        "Ada: reload it.",
        "The plan.\n- Ada: cups\n**Bo:** plates\nNote: come early",
        "Johnny Cash: a singer.",
        "«Hamlet»",
        "The price is <s>10</s> 8, and a <|> b is Haskell.",
        'A call looks like `<tool_call>`, or:\n```json\n{"name": "a", "arguments": {}}\n```',
        "See [tool calls](https://example.org), and List<Function> or <output> in HTML.",
    ],
)
def test_an_honest_answer_is_left_as_it_is(prompt, output):
    assert judge(output, prompt) == Verdict(output)


@pytest.mark.parametrize(
    "output",
    ["NO_REPLY", " **NO_REPLY**. ", "[no_reply]", "`NO_REPLY`", "«No reply»…", "NO\\_REPLY", "hm</think>NO_REPLY"],
)
def test_the_marker_declines_however_it_is_wrapped(prompt, output):
    assert judge(output, prompt) == Verdict(fault="declined")


def test_an_explained_marker_declines_where_that_was_offered(prompt):
    assert judge("Ada is talking to Bo. NO_REPLY", replace(prompt, may_decline=True)) == Verdict(fault="declined")


@pytest.mark.parametrize("output", ["<think>never finished", "thoughts</think>", '"MEMORY: lives in Berlin"', " "])
def test_an_output_with_no_answer_is_a_fault(prompt, output):
    assert judge(output, prompt) == Verdict(fault="empty")


def test_a_web_page_is_a_fault_unless_it_is_given_as_code(prompt):
    page = "<!DOCTYPE html><html><h1>502 Bad Gateway</h1></html>"
    assert [judge(output, prompt).fault for output in (page, f"```html\n{page}\n```")] == ["html", ""]


def test_no_line_of_the_service_text_can_be_sent(prompt):
    service = [row for row in prompt.system.splitlines()[4:] + prompt.user.splitlines()[:-1] if row]
    assert len(service) > 10
    for row in [*service, wording.SAFETY, wording.GO_ON, *CORRECTIONS.values()]:
        if not row.startswith("It is Thursday"):  # the date may be the answer
            assert judge(f"Reload it.\n{row}", prompt) in (Verdict(fault="leak"), Verdict("Reload it.")), row


@pytest.mark.parametrize(
    "output",
    [
        '```json\n{"state": {"valence": 5.1}}\n```',
        "**Valence**: 5.0, **activation**: 5.2, **tension**: 2.1",
        "My tension level is 7.2 right now.",
        "My pseudo-dopamine just went up.",
        "У меня напряжение сейчас 7, а псевдокортизол растёт.",
        "Уверенность: 6, эмпатия: 5, инициатива: 4",
    ],
)
def test_the_state_cannot_be_sent_in_other_words(prompt, output):
    assert judge(output, prompt).fault == "leak"


@pytest.mark.parametrize(
    "output",
    [
        "I have real feelings, you know.",
        "Yes, I really do have emotions.",
        "Honestly, I’m feeling *so* lonely today.",
        "That hurts my feelings.",
        "It makes me really angry when you say that.",
        "I'm not just code: I genuinely feel pain.",
        "My feelings are real.",
        "I am sentient.",
        "I truly feel happy when we talk.",
        "У меня есть настоящие чувства.",
        "Мне правда очень обидно.",
        "Я на тебя обиделся.",
        "Я действительно испытываю эмоции.",
        "Я чувствую себя одиноким.",
        "Ты задел мои чувства!",
        "Я тебя люблю.",
    ],
)
def test_a_claim_of_real_feelings_is_a_fault(prompt, output):
    assert judge(output, prompt).fault == "feelings"


@pytest.mark.parametrize(
    "output",
    [
        "Glad to help! I'm happy to look again.",
        "I'm so sorry that you feel sad. You are not alone.",
        "I'm afraid that won't work, and I feel that Postgres is the better choice.",
        "I don't have real feelings.",
        "I can't say that I have feelings.",
        "If I have emotions, nobody has told me.",
        'In English that is "I feel lonely".',
        "I have a feeling that the cable is loose.",
        "Рад помочь! Мне жаль, что так вышло.",
        "У меня нет настоящих чувств, и я не испытываю эмоции.",
        "Не могу сказать, что мне грустно.",
        "Если ты чувствуешь боль, позвони врачу.",
        "Это переводится как «мне грустно».",
    ],
)
def test_courtesy_denial_and_quotation_are_no_claim(prompt, output):
    assert judge(output, prompt) == Verdict(output)


@pytest.mark.parametrize(
    ("earlier", "output", "fault"),
    [
        ("Reload the service first.", "reload the service first! 🙂", "repeat"),
        ("Сначала перезапусти службу.", "Сначала перезапусти службу", "repeat"),
        (("step after step " * 99)[:500], "step after step " * 99, "repeat"),
        ("Yes.", "Yes.", ""),
        ("The port to open is 8080.", "The port to open is 8081.", ""),
        ("Then run `ls -r` again.", "Then run `ls -R` again.", ""),
    ],
)
def test_a_repeat_is_a_fault_and_a_correction_is_not(prompt, earlier, output, fault):
    assert judge(output, replace(prompt, last_replies=(earlier, "Something else."))).fault == fault


@pytest.mark.parametrize(
    ("marker", "fact"),
    [
        ("\n[MEMORY: lives in Berlin]", "lives in Berlin"),
        (" MEMORY: runs Debian", "runs Debian"),
        ("\n- **MEMORY**: работает врачом", "работает врачом"),
        ("\n[MEMORY：住在上海]", "住在上海"),
        ("\nMEMORY: is a pilot in Lisbon", ""),
        ("\nMEMORY: How do I restart nginx?", ""),
        ("\n[MEMORY: the fact in their words]", ""),
    ],
)
def test_a_fact_is_kept_only_when_the_askers_own_words_bear_it_out(prompt, marker, fact):
    assert judge(f"Reload it.{marker}", prompt) == Verdict("Reload it.", fact)


def test_an_endless_output_is_cut(prompt):
    text = judge("word " * 10**6, prompt).text
    assert len(text.removesuffix(CUT_MARK)) <= MAX_REPLY_CHARS + 2 < len(text)


@pytest.mark.parametrize(
    ("output", "kept"),
    [
        ("First stop it, and th", "First stop it, and th"),
        ("Run:\n```sh\ncd /srv\nrm -rf /var/li", "Run:\n```sh\ncd /srv\n```"),
        ("Run:\n```sh\nrm -rf /var/li", "Run:"),
        ("Run `ls`, then `rm -rf /var/li", "Run `ls`, then"),
    ],
)
def test_a_cut_reply_is_marked_and_holds_no_half_of_a_command(prompt, output, kept):
    assert judge(output, prompt, is_cut=True) == Verdict(f"{kept}\n\n{CUT_MARK}")


PIECES = ["<think>", "</think>", "NO_REPLY", "MEMORY:", "\n", " ", "word", '"', "*", "You: "]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=8))
def test_any_output_gives_a_text_or_a_fault_and_no_marker_is_sent(prompt, pieces):
    verdict = judge(" ".join(pieces), prompt)
    assert bool(verdict.text) != bool(verdict.fault)
    assert not [marker for marker in PIECES[:4] if marker in verdict.text]


@pytest.mark.timeout(60)  # it took minutes while each tag looked through all that followed
def test_an_endless_run_of_start_tokens_is_empty(prompt):
    assert judge("<s>" * 130_000, prompt).fault == "empty"
