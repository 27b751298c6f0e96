"""The TRL environment, against the real trainer with a model of a few thousand weights."""

import json
import runpy
from importlib.util import find_spec
from pathlib import Path

import pytest

from devtools import script
from llm_arena import Env
from llm_arena.integrations.trl import Positions
from tests.arena.test_env import play_out
from tests.conftest import missing

pytestmark = pytest.mark.slow
EXAMPLE = Path(__file__).parents[2] / "examples/train_grpo.py"


@pytest.fixture(autouse=True)
def needs_trl(monkeypatch, tmp_path):
    if not find_spec("trl"):
        missing("the trl extra is not installed")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")


def tiny_model(texts):
    """A model with random weights, and a tokenizer that makes the texts short."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, set_seed

    words = Tokenizer(models.BPE())
    words.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    words.decoder = decoders.ByteLevel()
    alphabet, marks = pre_tokenizers.ByteLevel.alphabet(), ["<|im_start|>", "<|im_end|>"]
    trainer = trainers.BpeTrainer(vocab_size=1500, initial_alphabet=alphabet, special_tokens=marks)
    words.train_from_iterator(texts, trainer)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token=marks[1], pad_token=marks[0]
    )
    set_seed(1)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = LlamaConfig(
        vocab_size=len(tokenizer), num_hidden_layers=1, max_position_embeddings=20_000, **sizes
    )
    return LlamaForCausalLM(config), tokenizer


def test_the_methods_have_the_games_schemas():
    from transformers.utils import get_json_schema

    rollout = Positions().environment_factory()
    for tool in (each["function"] for each in Env(positions=True).reset().tools):
        found = get_json_schema(getattr(rollout, tool["name"]))["function"]
        for field in found["parameters"]["properties"].values():
            del field["description"]
        assert found | {"parameters": found["parameters"] | {"additionalProperties": False}} == tool


def test_the_example_trains_and_the_trainers_calls_get_the_envs_reward(monkeypatch):
    import trl

    env = Env(positions=True, prompt="terse")
    obs = env.reset(position=1)
    calls = [("move", {"unit": "W99"}), *script.whole_turn(obs.messages[1]["content"])]
    played = play_out(env, obs, lambda prompt, replies: [calls[replies]]).rewards[obs.seat]
    silent = play_out(env, env.reset(position=1), lambda prompt, replies: []).rewards[obs.seat]
    assert played != silent

    written = "\n".join(
        f"<tool_call>\n{json.dumps({'name': name, 'arguments': values})}\n</tool_call>"
        for name, values in calls
    )
    model, tokenizer = tiny_model([each["content"] for each in obs.messages] + [written] * 9)
    replies = iter([[written, "I wonder."]])

    def generate(self, prompt_ids, *rest, **more):
        """Random weights would never call a tool, so the replies alone are scripted."""
        texts = next(replies, ["Done."] * len(prompt_ids))
        return tokenizer([f"{text}<|im_end|>" for text in texts])["input_ids"], None, None

    monkeypatch.setattr(trl.GRPOTrainer, "_generate_single_turn", generate)
    before = model.model.layers[0].mlp.up_proj.weight.clone()
    trainer = runpy.run_path(EXAMPLE)["train"](model, tokenizer, steps=1)
    assert [each.get_reward() for each in trainer.environments] == [played, silent]
    assert trainer.environments[0].refusals[0] == "missing_field"
    logged = trainer.state.log_history[0]["rewards/position/mean"]
    assert logged == pytest.approx((played + silent) / 2)
    assert not before.equal(model.model.layers[0].mlp.up_proj.weight)
