"""A few steps of GRPO on positions, small enough for a CPU. It needs the trl extra.

    python examples/train_grpo.py

This shows that the parts fit, in about 8 minutes of one core. So small a model makes no tool call,
so only the second reward, for looking like a call, moves its weights. To learn the game, take a
model that can call tools, train all its layers, and raise the number of steps, the size of a group
and the length of a completion.
"""

from difflib import SequenceMatcher
from typing import Any

from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template

from llm_arena.integrations.trl import Positions

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
A_CALL = '<tool_call>\n{"name": "", "arguments": {}}\n</tool_call>'


def form(completions: list[list[dict[str, Any]]], **rest: object) -> list[float]:
    """How much each reply looks like a tool call.

    Attempts that make no call all have the same loss, and GRPO learns only from differences.
    """
    return [
        1.0 if first.get("tool_calls") else SequenceMatcher(a=A_CALL, b=first["content"]).ratio()
        for first, *_ in completions
    ]


def train(model: Any, tokenizer: Any, steps: int = 3) -> GRPOTrainer:
    tokenizer.chat_template = qwen2_5_chat_template  # SmolLM2's own has no tools
    model.requires_grad_(False)
    model.model.layers[-2:].requires_grad_(True)  # which spares most of the backward pass
    positions = Positions(prompt="terse")
    trainer = GRPOTrainer(
        model=model,
        processing_class=tokenizer,
        train_dataset=positions.dataset(range(1, steps + 1)),
        environment_factory=positions.environment_factory,
        reward_funcs=form,
        args=GRPOConfig(
            output_dir="grpo",
            max_steps=steps,
            num_generations=2,
            per_device_train_batch_size=2,
            max_completion_length=32,
            learning_rate=1e-5,
            use_cpu=True,
            bf16=False,
            activation_checkpointing=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
        ),
    )
    trainer.train()
    return trainer


if __name__ == "__main__":
    small = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    train(small, AutoTokenizer.from_pretrained(MODEL))
