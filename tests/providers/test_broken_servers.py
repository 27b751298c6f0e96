"""Servers that answer 200 and yet are broken pause a game. A model cannot pass for one."""

import pytest

from llm_arena import resume_match, verify
from tests.support.ollama import Ollama
from tests.support.runs import entries
from tests.support.server import ADAPTERS, Say

BUILD = ("create_unit", {"unit_type": "W", "x": 1, "y": 0})
THREATS, END = ("threats", {}), ("end_turn", {"notes": ""})
AS_TEXT = [
    '<tool_call>\n{"name": "end_turn", "arguments": {"notes": ""}}\n</tool_call>',
    '```json\n{"name": "end_turn", "parameters": {}}\n```',
    "{'name': 'end_turn'}",
    '[create_unit(unit_type="W", x=1, y=0)]',
    "<function=end_turn>\n</function>",
    '[TOOL_CALLS]end_turn{"notes": ""}',
    "<|channel|>commentary to=functions.end_turn",
    '<invoke name="end_turn">',
    'functions.end_turn:0 {"notes": ""}',
    'Action: end_turn\nAction Input: {"notes": ""}',
    "- tool: end_turn\n  notes: hi",
]


def counted(tokens, *calls, text=None, **fields):
    def edit(body):
        body.update(usage={"prompt_tokens": tokens, "completion_tokens": 20}, **fields)

    return Say(list(calls), text, edit=edit)


def empty(tokens):
    def edit(body):
        body |= {"output": [], "content": [], "choices": [{"message": {"content": ""}}]}
        body["usage"] = None if tokens is None else {
            "prompt_tokens": 3000, "input_tokens": 3000,
            "completion_tokens": tokens, "output_tokens": tokens,
        }  # fmt: skip

    return Say(edit=edit)


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("context", "thinking"),
    [(3000, 0), (4096, 600), (2048, 0), (4096, 150), (4096, 300), (4096, 1200), (8192, 1200)],
)
@pytest.mark.sample(1)
def test_a_dropped_board_pauses_the_game_until_the_context_is_larger(
    context, thinking, play, server
):
    server.demands_reasoning = False
    server.hook = ollama = Ollama(context, thinking)
    paused = play("chat", max_turns=12)
    assert (paused.code, "OLLAMA_CONTEXT_LENGTH" in paused.reason) == ("prompt_cut", True)
    # A first prompt that is cut shows only once there is a second to compare it with.
    assert ollama.blind == ([1, 2] if context == 2048 else [len(server.requests)])
    assert paused.players[0].requests == len(server.requests) - 1
    ollama.context = 10**6
    assert resume_match(paused.dir).status == "finished"
    assert verify(paused.dir).finished


@pytest.mark.sample(1)
@pytest.mark.parametrize("thinking", [600, 0, 150, 2400])
@pytest.mark.parametrize("counts_thinking", [False, True])
def test_a_whole_prompt_is_never_taken_for_a_cut_one(thinking, counts_thinking, play, server):
    server.demands_reasoning = False
    server.hook = Ollama(10**6, thinking, counts_thinking=counts_thinking)
    result = play("chat", max_turns=8)
    assert (result.status, entries(result.dir, "warning")) == ("finished", [])


PROSE = "I weigh the moves. " * 250


def wrote(prompt_tokens, written, *calls, text=None):
    def edit(body):
        message = body["choices"][0]["message"]
        del message["reasoning_content"], message["reasoning_details"]
        body["usage"] = {"prompt_tokens": prompt_tokens, "completion_tokens": written}

    return Say(list(calls), text, edit=edit)


@pytest.mark.parametrize(
    ("calls", "text", "first", "second", "code"),
    [
        ([THREATS], PROSE, 2786, 3896, "prompt_cut"),
        ([], PROSE, 2786, 3500, "prompt_cut"),  # after a nudge
        ([THREATS], PROSE, 3500, 3550, "prompt_cut"),  # the text just outweighs the board
        ([THREATS], PROSE, 4500, 5200, "prompt_cut"),  # the context is no power of two
        ([THREATS], PROSE, 2786, 4120, None),
        ([], PROSE, 2786, 4080, None),
        ([THREATS], PROSE, 2500, 2560, None),  # the template leaves out text beside calls
        ([], f"<think>{PROSE}</think>Hm.", 3500, 3540, None),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_a_count_must_rise_by_a_long_reply(calls, text, first, second, code, play, server):
    server.demands_reasoning = False
    server.queue.extend([wrote(first, 1286, *calls, text=text), wrote(second, 20, END)])
    assert play("chat").code == code


@pytest.mark.parametrize("context", [4096, 8192, 16_384, 32_768])
@pytest.mark.parametrize("in_call", [False, True])
@pytest.mark.parametrize(("lost", "code"), [(300, "prompt_cut"), (0, None)])
def test_a_board_is_missed_after_a_reply_of_any_length(context, in_call, lost, code, play, server):
    server.demands_reasoning = False
    written = context - 2700
    words = "I weigh. " * (written // 3)
    said = wrote(2700, written, ("threats", {"why": words})) if in_call else None
    server.queue.append(said or wrote(2700, written, text=words))
    server.queue.append(wrote(context + 30 - lost, 20, END))
    assert play("chat").code == code


@pytest.mark.parametrize("sign", ["reasoning_tokens", "total_tokens", "an earlier reply"])
def test_hidden_reasoning_is_not_taken_for_a_lost_board(sign, play, server):
    server.demands_reasoning = False
    long = wrote(2800, 1500, ("threats", {"why": "I weigh. " * 400}))
    usage = {
        "reasoning_tokens": {"completion_tokens_details": {"reasoning_tokens": 600}},
        "total_tokens": {"completion_tokens": 900, "total_tokens": 4300},
    }
    hiding = Say(long.calls, edit=lambda b: (long.edit(b), b["usage"].update(usage.get(sign, {}))))
    first = wrote(2700, 20 if sign in usage else 600, THREATS)
    server.queue.extend([first, hiding, wrote(3750, 20, END)])
    assert play("chat").status == "finished"


def test_a_first_prompt_cut_to_a_context_size_is_not_played(play, server):
    server.queue.append(counted(2051, END))
    paused = play("chat", "prompt=coached", map="long-march", rules="march")
    assert (paused.code, paused.players[0].requests) == ("prompt_cut", 0)


@pytest.mark.parametrize(
    "replies",
    [
        [counted(3500, THREATS), counted(4000, text="Hm."), counted(3600, END)],
        [counted(3500, THREATS, provider="A"), counted(3200, END, provider="B")],
    ],
)
def test_a_count_may_fall_after_a_nudge_or_on_another_route(replies, play, server):
    server.queue.extend(replies)
    assert play("chat").status == "finished"


@pytest.mark.parametrize("kind", ADAPTERS)
@pytest.mark.parametrize("tokens", [0, None])
@pytest.mark.sample(1)
def test_replies_for_which_nothing_was_generated_are_an_outage(kind, tokens, play, server):
    server.queue.extend([Say([BUILD]), *[empty(tokens)] * 3])
    paused = play(kind, "retries=2")
    tally = paused.players[0]
    assert (paused.code, tally.faults, tally.failures) == ("outage", {}, {"outage": 3})


def test_a_reply_that_is_not_played_is_still_charged(play, server):
    server.queue.append(empty(0))
    result = play("chat", "price_in=10", "price_out=10", "max_tokens=100", budget=5)
    assert entries(result.dir, "failure")[0]["charged"] == pytest.approx(0.03)


@pytest.mark.parametrize(
    "reply", [*(Say(text=text) for text in AS_TEXT), empty(15), counted(300, text="Hello.")]
)
@pytest.mark.sample(3)
def test_a_server_that_parses_no_calls_pauses_the_game_until_it_does(reply, play, server):
    server.hook = lambda body: reply
    paused = play("chat")
    assert (paused.code, "--tool-call-parser" in paused.reason) == ("no_tools", True)
    assert resume_match(paused.dir).code == "no_tools"
    server.hook = lambda body: None
    server.queue.extend([Say([THREATS]), Say([BUILD, END])])
    assert resume_match(paused.dir).status == "finished"
    assert entries(paused.dir, "action")[0]["action"]["kind"] == "create_unit"
    assert verify(paused.dir).finished


@pytest.mark.parametrize("reply", [Say(text=AS_TEXT[0]), empty(1)])
@pytest.mark.parametrize("resumed", [False, True])
def test_a_model_that_has_made_a_call_cannot_stop_a_game_by_making_no_more(
    reply, resumed, play, server
):
    server.queue.extend([Say([END]), *[empty(0)] * resumed, *[reply] * 15])
    result = play("chat", "retries=0", max_turns=6)
    result = resume_match(result.dir) if resumed else result
    assert (result.reason, result.players[0].faults) == ("forfeit", {"no_call": 15})


def test_a_call_in_one_game_of_a_run_counts_for_the_others(tourney, model, server):
    server.queue.extend([Say([("resign", {})]), *[Say(text=AS_TEXT[0])] * 15])
    result = tourney([model("m"), "bot:random"], max_turns=4, concurrency=1)
    assert (result.status, result.games, len(server.requests)) == ("finished", 2, 16)


def test_prose_is_the_models_own_fault(play, server):
    server.hook = lambda body: Say(text="I would move (or wait), attack, and then end_turn.")
    assert play("chat", max_turns=6).reason == "forfeit"
