import numpy as np
import pytest

from llm_arena.search.kernel.evaluation import evaluate
from llm_arena.search.kernel.jit import entry_point
from llm_arena.search.kernel.layout import LOGIT
from llm_arena.search.packing import Workspace
from llm_arena.search.training import fitting, games
from llm_arena.search.training.__main__ import train
from llm_arena.search.turns import shipped_weights

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("training")]


@entry_point
def first_value(k):
    return evaluate(k, k.game, 0)


@pytest.fixture(scope="module")
def examples():
    return games.examples_of(games.play_games(shipped_weights(), range(4), 200))


def test_the_integer_network_is_the_one_that_was_fitted(examples):
    parameters, space = fitting.unrounded(shipped_weights()), Workspace(shipped_weights())
    rounded = fitting.rounded(parameters)
    assert rounded
    for name, values in rounded.items():
        assert (values == shipped_weights()[name]).all()
    space.set_game(start := games.opening(0))
    space.pack(start, space.k["game"])
    certain = examples._replace(targets=np.ones_like(examples.targets))
    loss, _ = fitting.value_gradient(
        parameters, certain, examples.entity_counts.cumsum(), np.array([0])
    )
    assert loss == pytest.approx(np.logaddexp(0, -first_value(space.k) / LOGIT), abs=0.002)


@pytest.mark.parametrize("name", fitting.first_parameters())
def test_the_gradient_is_the_slope_of_the_loss(name, examples):
    parameters = fitting.unrounded(shipped_weights())
    gradient_of = fitting.policy_gradient if name == "policy" else fitting.value_gradient
    counts = examples.option_counts if name == "policy" else examples.entity_counts
    arguments = examples, counts.cumsum(), np.arange(len(counts))
    slope = gradient_of(parameters, *arguments)[1][name]
    step = 0.0005 * slope / (slope**2).sum()
    up, down = (
        gradient_of(parameters | {name: parameters[name] + way * step}, *arguments)[0]
        for way in (1, -1)
    )
    assert up - down == pytest.approx(0.001, rel=0.1)


def test_training_resumes_into_the_same_weights(tmp_path, capsys):
    train(tmp_path / "whole", 2, 30, 100, from_shipped=False)
    for generations in (1, 2, 2):
        train(tmp_path / "parts", generations, 30, 100, from_shipped=False)
    assert capsys.readouterr().out.count("Generation 2") == 2
    whole, parts = (np.load(tmp_path / name / "weights.npz") for name in ("whole", "parts"))
    assert all((whole[name] == parts[name]).all() for name in shipped_weights())
    assert whole["policy"].any()
