"""Each shape of reply that servers are known to send. The server also checks what is sent back."""

import json

import pytest

from tests.support.runs import entries
from tests.support.server import ADAPTERS, PLAYERS, Http, Say, error

BUILD = ("create_unit", {"unit_type": "W", "x": 1, "y": 0})
END = ("end_turn", {"notes": ""})
TEXT_ARGUMENTS = ["openai", "chat", "litellm"]


@pytest.fixture
def outcome(play, server):
    """The tally and the result codes of a turn with these replies and then end_turn."""

    def run(kind, *replies, options=()):
        server.queue.extend([*replies, Say([END])])
        result = play(kind, *options)
        assert result.status == "finished", result.reason
        results = [
            e["code"] or e["status"] for e in entries(result.dir, "result") if e["seat"] == 1
        ]
        return result.players[0], results[:-1]

    return run


def calls_in(body):
    if "choices" in body:
        return body["choices"][0]["message"]["tool_calls"]
    return [each for each in body.get("output") or body["content"] if "name" in each]


@pytest.mark.parametrize("kind", ADAPTERS)
def test_numbers_in_other_forms_are_slips(kind, outcome):
    tally, results = outcome(kind, Say([("create_unit", {"unit_type": "W", "x": "1", "y": 0.0})]))
    assert (results, tally.slips) == (["accepted"], 2)


@pytest.mark.parametrize("kind", TEXT_ARGUMENTS)
def test_arguments_encoded_twice_or_empty_are_slips(kind, outcome):
    twice = json.dumps(json.dumps(BUILD[1]))
    tally, results = outcome(kind, Say([("create_unit", twice), ("threats", "")]))
    assert (results, tally.slips) == (["accepted", "answered"], 2)


@pytest.mark.parametrize("kind", TEXT_ARGUMENTS)
def test_arguments_as_an_object_are_accepted(kind, outcome):
    def edit(body):
        (call,) = calls_in(body)
        call.get("function", call)["arguments"] = BUILD[1]

    tally, results = outcome(kind, Say([BUILD], edit=edit))
    assert (results, tally.slips) == (["accepted"], 1)


@pytest.mark.parametrize("kind", ADAPTERS)
@pytest.mark.parametrize("call_id", ["", "same"])
def test_empty_and_repeated_ids_are_replaced(kind, call_id, outcome):
    def edit(body):
        for call in calls_in(body):
            call["call_id" if "call_id" in call else "id"] = call_id

    both = Say([("threats", {}), ("threats", {})], edit=edit)
    assert outcome(kind, both, both)[1] == ["answered"] * 4


@pytest.mark.parametrize("kind", TEXT_ARGUMENTS)
def test_arguments_cut_short_are_refused_quoted_and_sent_back_empty(kind, outcome, server):
    tally, results = outcome(kind, Say([("move", '{"unit":'), BUILD]))
    assert (results, tally.faults) == (["bad_json", "accepted"], {"malformed": 1})
    sent = json.dumps(server.requests[-1])
    assert '"arguments": "{}"' in sent and 'field: {\\"unit\\":' in sent


@pytest.mark.parametrize("kind", ADAPTERS)
def test_unknown_tools_and_false_coordinates_are_refused(kind, outcome):
    wrong = [("functions.fly", {}), *(("create_unit", BUILD[1] | {"x": x}) for x in (True, 2.5))]
    tally, results = outcome(kind, Say(wrong))
    assert (results, tally.faults) == (["unknown_tool", "bad_value", "bad_value"], {"malformed": 3})


@pytest.mark.parametrize("kind", PLAYERS)
@pytest.mark.parametrize("text", ['create_unit("W", 1, 0)', None, " "])
def test_no_call_gets_a_nudge(kind, text, outcome, server):
    assert outcome(kind, Say(text=text))[0].faults == {"no_call": 1}
    assert "no tool call" in json.dumps(server.requests[-1])


@pytest.mark.parametrize("kind", PLAYERS)
def test_reasoning_that_fills_the_output_is_counted_apart(kind, outcome, server):
    assert outcome(kind, Say(stop="cut_off"), options=["max_tokens=200"])[0].faults == {
        "cut_off": 1
    }
    assert "output limit" in json.dumps(server.requests[-1])


@pytest.mark.parametrize("kind", PLAYERS)
@pytest.mark.parametrize("stop", ["cut_off", "declined"])
def test_a_reply_cut_off_or_declined_runs_no_calls(kind, stop, outcome):
    tally, results = outcome(kind, Say([BUILD], stop=stop), options=["max_tokens=200"])
    assert tally.faults == {stop: 1}
    assert set(results) <= {"unfinished_reply"}


def test_calls_run_whatever_the_finish_reason_says(outcome):
    say = Say([BUILD], edit=lambda body: body["choices"][0].update(finish_reason="stop"))
    assert outcome("chat", say)[1] == ["accepted"]


def test_a_refusal_part_is_a_refusal_to_play(outcome):
    part = {"type": "refusal", "refusal": "No."}
    say = Say(
        [BUILD],
        text="",
        edit=lambda body: body["output"][1].update(content=[part | {"text": "No."}]),
    )
    assert outcome("openai", say)[0].faults == {"declined": 1}


@pytest.mark.parametrize("kind", ["chat", "litellm"])
def test_a_refusal_or_an_empty_reply_in_mid_turn_keeps_the_history_valid(kind, outcome):
    refusal = Say(edit=lambda body: body["choices"][0]["message"].update(refusal="No."))
    assert outcome(kind, Say([BUILD]), Say(), refusal)[0].faults == {"no_call": 1, "declined": 1}


def test_a_call_that_ollama_cannot_parse_is_the_models_fault(outcome):
    assert outcome("chat", error(500, "error parsing tool call: raw='{'"))[0].faults == {
        "malformed": 1
    }


@pytest.mark.parametrize("kind", ["chat", "litellm"])
def test_groqs_tool_use_failed_is_the_models_fault(kind, outcome):
    failed = error(400, "Failed to call a function.", code="tool_use_failed")
    assert outcome(kind, failed)[0].faults == {"malformed": 1}


@pytest.mark.slow
def test_geminis_malformed_function_call_is_the_models_fault(outcome):
    assert outcome("litellm-gemini", Say(stop="MALFORMED_FUNCTION_CALL"))[0].faults == {
        "malformed": 1
    }


@pytest.mark.parametrize("kind", PLAYERS)
@pytest.mark.parametrize(
    "body", [{"error": {"message": "Upstream failed."}}, "<html>Hi</html>", "", {}]
)
def test_a_success_that_holds_no_reply_is_an_outage(kind, body, outcome):
    tally, _ = outcome(kind, Http(200, body))
    assert (tally.requests, tally.faults, tally.failures) == (1, {}, {"outage": 1})


@pytest.mark.parametrize(
    ("kind", "edit"),
    [
        (
            "openai",
            lambda body: body.update(
                status="failed", error={"code": "server_error", "message": "x"}
            ),
        ),
        ("anthropic", lambda body: body.update(stop_reason=None)),
        ("chat", lambda body: body["choices"][0].update(finish_reason="abort")),
        *(
            (kind, lambda body: body["choices"][0].update(finish_reason="error"))
            for kind in ("chat", "litellm")
        ),
        *((kind, lambda body: body.update(choices=[])) for kind in ("chat", "litellm")),
    ],
)
def test_a_reply_that_reports_a_failure_is_an_outage(kind, edit, outcome):
    tally, results = outcome(kind, Say([BUILD], edit=edit))
    assert (results, tally.faults, tally.failures) == ([], {}, {"outage": 1})


@pytest.mark.parametrize("kind", ADAPTERS)
def test_without_usage_the_game_goes_on_and_the_cost_is_unknown(kind, play, server):
    server.queue.append(Say([END], edit=lambda body: body.update(usage=None)))
    result = play(kind, "price_in=1", "price_out=1")
    assert (result.status, result.players[0].usage_unknown, result.cost) == ("finished", 1, None)


@pytest.mark.parametrize("kind", ADAPTERS)
def test_without_usage_details_the_totals_still_count(kind, play, server):
    def edit(body):
        body["usage"] |= {key: None for key in body["usage"] if "details" in key}

    server.queue.append(Say([END], edit=edit))
    tally = play(kind).players[0]
    assert (tally.input_tokens, tally.output_tokens, tally.usage_unknown) == (3000, 200, 0)


@pytest.mark.parametrize(
    ("stop", "fault"),
    [("schema_enforcement_failed", "malformed"), ("end_turn", "malformed"),
     ("model_context_window_exceeded", "context_full")],
)  # fmt: skip
def test_anthropic_calls_run_only_on_tool_use(stop, fault, outcome):
    long = Say([BUILD], stop=stop, edit=lambda body: body["usage"].update(output_tokens=3000))
    tally, results = outcome("anthropic", long)
    assert tally.faults == {fault: 1}
    assert "accepted" not in results


def test_a_paused_anthropic_turn_is_sent_again_without_a_fault(outcome, server):
    assert outcome("anthropic", Say(text="So far", stop="pause_turn"))[0].faults == {}
    assert server.requests[-1]["messages"][-1]["role"] == "assistant"


def test_empty_reasoning_goes_back_too(outcome, server):
    outcome(
        "chat", Say([BUILD], edit=lambda b: b["choices"][0]["message"].update(reasoning_content=""))
    )
    assert server.requests[-1]["messages"][2]["reasoning_content"] == ""
    outcome("anthropic", Say([BUILD], edit=lambda body: body["content"][0].update(thinking="")))
    assert server.requests[-1]["messages"][1]["content"][0]["thinking"] == ""


@pytest.mark.parametrize("kind", ADAPTERS)
def test_half_a_surrogate_pair_cannot_stop_a_game(kind, play, server):
    server.queue.extend([Say([BUILD], text="\ud83d"), Say([("end_turn", {"notes": "\ud83d"})])])
    result = play(kind, max_turns=2)
    assert (result.status, result.players[0].failures) == ("finished", {}), result.reason


def test_a_change_of_model_and_a_cut_prompt_are_warned_of(cli, server):
    def edit(body):
        body["model"] = "other"
        body["usage"].update(prompt_tokens=100, total_tokens=300)

    server.queue.extend([Say([BUILD]), Say([END], edit=edit)])
    status, out, err = cli(
        "match",
        server.player("chat"),
        "bot:random",
        "--map",
        "courtyard",
        "--max-turns",
        1,
        "--json",
    )
    assert (status, json.loads(out)["players"][0]["served"]) == (0, ["scripted", "other"])
    assert "changed from scripted to other" in err and "cutting the prompt" in err


@pytest.mark.parametrize(
    ("number", "kind", "faults"),
    [
        (1, "chat", {"no_call": 1}),
        (2, "chat", {"cut_off": 1}),
        (3, "chat", {"cut_off": 1}),
        (4, "chat", {"illegal": 1}),  # well formed, but for a unit of another game
        (5, "chat", {"cut_off": 1}),
        (6, "openai", {"illegal": 1}),
        (7, "openai", {"malformed": 1}),
        (8, "anthropic", {"illegal": 1}),
        (9, "anthropic", {"cut_off": 1}),
    ],
)
def test_real_replies_from_llama_server(number, kind, faults, shared, outcome, server):
    (path,) = (shared / "wire").glob(f"{number:02}-*.json")
    server.demands_reasoning = False
    assert outcome(kind, Http(200, path.read_text()), options=["max_tokens=12"])[0].faults == faults


def test_llama_servers_real_overflow(shared, outcome):
    (path,) = (shared / "wire").glob("10-*.json")
    assert outcome("chat", Say([BUILD]), Http(400, path.read_text()))[0].faults == {
        "context_full": 1
    }
