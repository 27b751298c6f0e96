"""An overflow is a model's fault only if its own turn's output caused it, and it was alone."""

import asyncio
import threading
import time

import pytest

from llm_arena import resume_match, verify
from llm_arena.records.summary import read_summary
from llm_arena.runs.spending.throttle import Slots
from tests.support.runs import entries
from tests.support.server import ADAPTERS, Say, error

THREATS, END = ("threats", {}), ("end_turn", {"notes": ""})
# With the context's size, the prompt's, the limit, and the sum of the last two.
WORDINGS = {
    "vLLM": "This model's maximum context length is {c} tokens. However, you requested {m} output "
    "tokens and your prompt contains at least {least} input tokens.",
    "unnumbered": "context_length_exceeded",
    "vLLM 0.11": "'max_tokens' or 'max_completion_tokens' is too large: {m}. This model's maximum "
    "context length is {c} tokens and your request has {p} input tokens ({m} > {c} - {p}).",
    "OpenAI": "This model's maximum context length is {c} tokens. However, you requested {t} "
    "tokens ({p} in the messages, {m} in the completion).",
    "SGLang": "Requested token count exceeds the model's maximum context length of {c} tokens. You "
    "requested a total of {t} tokens: {p} tokens from the input messages and {m} tokens for the "
    "completion.",
    "TGI": "`inputs` tokens + `max_new_tokens` must be <= {c}. Given: {p} `inputs` tokens and {m} "
    "`max_new_tokens`",
    "Anthropic": "input length and `max_tokens` exceed context limit: {p} + {m} > {c}",
    "OpenRouter": "This endpoint's maximum context length is {c} tokens. However, you requested "
    "about {t} tokens ({text} of text input, 900 of tool input, {m} in the output).",
    "Kimi": "Your request exceeded model token limit: {c} (requested: {t})",
    "Groq": "Please reduce the length of the messages or completion.",
}


class CountsTheLimit:
    """A hook for a Server whose model writes so many tokens in each of a turn's two replies."""

    def __init__(self, wording, context, *, opening=3000, writes=200):
        self.wording, self.context, self.opening, self.writes = wording, context, opening, writes

    def __call__(self, body):
        limit = body.get("max_tokens") or body.get("max_output_tokens") or 0
        later = len(body.get("input") or body["messages"]) > 2
        prompt = self.opening + later * (self.writes + 100)
        if prompt + limit > self.context:
            sizes = {"c": self.context, "p": prompt, "m": limit, "t": prompt + limit}
            least = max(0, self.context - limit + 1)
            return error(
                400, WORDINGS[self.wording].format(**sizes, least=least, text=prompt - 900)
            )
        written = min(self.writes, limit or self.context - prompt)

        def edit(reply):
            names = ("prompt_tokens", "input_tokens"), ("completion_tokens", "output_tokens")
            reply["usage"] = dict.fromkeys(names[0], prompt) | dict.fromkeys(names[1], written)

        if written < self.writes:
            return Say(text="So", stop="cut_off", edit=edit)
        return Say([END if later else THREATS], edit=edit)


@pytest.mark.parametrize("wording", WORDINGS)
@pytest.mark.parametrize("limit", [29_700, 40_000])
def test_a_limit_that_fills_the_context_is_lowered(wording, limit, play, server):
    server.hook = CountsTheLimit(wording, 32_768)
    result = play("chat", f"max_tokens={limit}", max_turns=4)
    assert (result.status, result.players[0].faults, result.turns) == ("finished", {}, 4)
    assert [each["kind"] for each in entries(result.dir, "warning")] == ["max_tokens_lowered"]
    assert verify(result.dir).finished


@pytest.mark.parametrize("kind", ADAPTERS)
def test_every_adapter_lowers_it_and_remembers_the_context(kind, play, server):
    server.hook = CountsTheLimit("vLLM", 32_768)
    tally = play(kind, "max_tokens=29700", "retries=0", max_turns=3).players[0]
    assert (tally.requests, tally.faults, tally.failures) == (6, {}, {"context_full": 1})


@pytest.mark.parametrize("wording", ["vLLM", "unnumbered", "Kimi"])
def test_a_reply_is_not_cut_off_by_a_limit_that_was_lowered_too_far(wording, play, server):
    server.hook = CountsTheLimit(wording, 64_000, opening=3000, writes=28_000)
    result = play("chat", "max_tokens=50000")
    assert (result.status, result.players[0].faults) == ("finished", {})


@pytest.mark.parametrize("wording", WORDINGS)
def test_a_turn_whose_own_output_fills_the_context_is_the_models_fault(wording, play, server):
    server.hook = CountsTheLimit(wording, 16_000, writes=12_950)
    result = play("chat", "max_tokens=13000", max_turns=6)
    assert (result.reason, result.players[0].faults) == ("forfeit", {"context_full": 3})
    assert verify(result.dir).finished


@pytest.mark.parametrize("wording", ["vLLM", "OpenAI", "unnumbered"])
@pytest.mark.parametrize("options", [(), ("max_tokens=8000",)])
def test_a_context_that_leaves_no_room_for_a_reply_pauses(wording, options, play, server):
    server.hook = hook = CountsTheLimit(wording, 4096, opening=3900, writes=600)
    paused = play("chat", *options)
    assert (paused.code, paused.players[0].faults) == ("context_full", {})
    hook.context = 100_000
    assert resume_match(paused.dir).players[0].faults == {}


def test_a_context_that_leaves_no_room_for_results_pauses(play, server):
    server.hook = CountsTheLimit("OpenAI", 3250)
    assert play("chat").code == "context_full"


@pytest.mark.parametrize("kind", ADAPTERS)
def test_the_first_prompt_of_a_later_turn_is_not_the_models_doing(kind, play, server):
    server.queue.append(Say([END]))
    server.hook = lambda body: None if server.queue else error(400, "prompt is too long")
    paused = play(kind, max_turns=4)
    assert (paused.code, paused.players[0].faults) == ("context_full", {})


def test_a_prompt_that_fits_by_the_servers_own_count_is_no_fault(play, server):
    refusal = error(400, WORDINGS["vLLM"].format(c=32_768, m=29_700, least=3069))
    server.queue.append(Say([THREATS]))
    server.hook = lambda body: None if server.queue else refusal
    paused = play("chat", "max_tokens=29700")
    assert (paused.code, paused.players[0].faults) == ("context_full", {})


@pytest.mark.parametrize(
    "refusal",
    [error(500, "Context size has been exceeded."), error(400, "context_length_exceeded")],
)
def test_games_that_crowd_a_shared_cache_take_turns(refusal, tourney, model, server):
    inside, lock = [], threading.Lock()

    def one_at_a_time(body):
        with lock:
            inside.append(mine := {"crowded": False, "id": object()})
            for each in inside:  # llama.cpp ends them all
                each["crowded"] |= len(inside) > 1
        time.sleep(0.03)
        with lock:
            inside.remove(mine)
        later = len(body["messages"]) > 2
        return refusal if mine["crowded"] else Say([END if later else THREATS])

    server.hook = one_at_a_time
    result = tourney([model("m"), "bot:random"], seeds=3, max_turns=2)
    games = [path.parent for path in result.dir.rglob("transcript.jsonl")]
    assert (result.status, result.games) == ("finished", 6)
    assert any(entries(game, "failure") for game in games)
    assert not any(entries(game, "fault") for game in games)


def test_a_shared_cache_that_other_clients_keep_full_pauses(play, server):
    server.queue.extend([Say([THREATS]), *[error(500, "Context size has been exceeded.")] * 3])
    paused = play("chat", "retries=2")
    assert (paused.code, paused.players[0].faults) == ("cache_full", {})


def test_slots_shrink_when_crowded_and_grow_back():
    async def free(slots):
        waiting = [asyncio.create_task(slots.acquire(alone=False)) for _ in range(9)]
        await asyncio.sleep(0)
        taken = sum(not each.cancel() for each in waiting)
        await asyncio.gather(*waiting, return_exceptions=True)
        return taken

    async def run():
        slots = Slots(8)
        counts = [await free(slots)]
        slots.shrink()
        for replies in (0, 1000):
            for _ in range(counts[-1]):
                slots.release()
            for _ in range(replies):
                slots.grow()
            counts.append(await free(slots))
        return counts

    assert asyncio.run(run()) == [8, 4, 8]


def wrote(prompt, output, *calls, stop=None):
    def edit(body):
        body["usage"] = {"prompt_tokens": prompt, "completion_tokens": output}
        body["choices"][0]["finish_reason"] = stop or "tool_calls"

    return Say(list(calls), "So", edit=edit)


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "the request exceeds the available context size", n_ctx=3020),
        error(400, "Range of input length should be [1, 3020]"),
        error(400, "Prompt exceeds max length"),
        error(400, "Your input exceeds the context window of this model"),
        error(400, WORDINGS["Groq"]),
    ],
)
@pytest.mark.parametrize(("output", "faults"), [(20, {}), (3000, {"context_full": 1})])
def test_an_overflow_is_a_fault_only_after_much_output(refusal, output, faults, play, server):
    server.queue.append(wrote(3000, output, THREATS))
    server.hook = lambda body: None if server.queue else refusal
    result = play("chat")
    assert (result.status, result.players[0].faults) == ("finished" if faults else "paused", faults)


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "exceed_context_size_error", n_ctx=9000, n_prompt_tokens=6000),
        error(400, "Range of input length should be [1, 9000]", n_prompt_tokens=6000),
    ],
)
def test_sizes_are_read_from_fields_and_ranges(refusal, play, server):
    server.queue.append(wrote(3000, 2900, THREATS))
    server.hook = lambda body: None if server.queue else refusal
    assert play("chat").code == "context_full"  # by those counts it fits


@pytest.mark.parametrize(
    ("options", "output", "stop", "faults"),
    [
        ((), 6, "model_length", {}),
        ((), 6, "model_context_window_exceeded", {}),
        ((), 90, "length", {}),
        (("max_tokens=8000",), 128, "length", {}),
        (("max_tokens=130",), 128, "length", {"cut_off": 1}),
        ((), 5000, "length", {"cut_off": 1}),
        ((), 5000, "model_length", {"context_full": 1}),
    ],
)
def test_a_reply_that_the_server_stops_early_pauses(options, output, stop, faults, play, server):
    server.queue.append(wrote(2900, output, stop=stop))
    result = play("chat", *options)
    assert (result.code, result.players[0].faults) == (None if faults else "context_full", faults)


@pytest.mark.parametrize(
    ("output", "answer", "code", "staller"),
    [
        (20, error(500, "Context size has been exceeded."), "cache_full", None),
        (20, error(400, "prompt is too long"), "context_full", None),
        (20, wrote(2500, 20, END), "prompt_cut", None),
        (3000, error(500, "Context size has been exceeded."), "cache_full", 1),
        (3000, wrote(2500, 20, END), "prompt_cut", 1),
        (20, error(500), "outage", 1),
    ],
)
def test_a_servers_settings_stall_only_a_model_that_wrote_much(
    output, answer, code, staller, play, server
):
    server.queue.append(wrote(3000, output, THREATS))
    server.hook = lambda body: None if server.queue else answer
    paused = play("chat", "retries=0")
    assert (paused.code, read_summary(paused.dir).stalled_by) == (code, staller)
