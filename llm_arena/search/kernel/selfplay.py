"""Games of the search against itself, and the training examples in them."""

from typing import Any

from numpy.typing import NDArray

from llm_arena.search.kernel.evaluation import pool_entities
from llm_arena.search.kernel.features import ENTITY_FEATURES
from llm_arena.search.kernel.jit import entry_point
from llm_arena.search.kernel.layout import BUILD, NONE, TOTALS, WIDTH, Kernel, Position
from llm_arena.search.kernel.orders import parts_of
from llm_arena.search.kernel.plans import begin, copy_plan, follow, vary
from llm_arena.search.kernel.policy import choose_order, choose_purchase
from llm_arena.search.kernel.rules import copy_position, drop_the_dead, end_turn, play

Array = NDArray[Any]


@entry_point
def play_best(k: Kernel, game: Position, slips: int) -> None:
    """Play the plan that `think` found on the game itself, after so many random changes to it.

    `k.discarded` gets the orders played.
    """
    start = k.worlds[0].start
    for _ in range(slips):
        vary(k, start, k.best.plan, k.after_turn, k.reply)
        copy_plan(k.reply, k.best.plan)
    begin(k, start, game, k.discarded)
    follow(k, game, k.best.plan, 0, k.discarded)
    end_turn(k, game)
    drop_the_dead(game)


@entry_point
def take_position(k: Kernel, game: Position) -> None:
    """Make a game's position the one world that `think` will search."""
    copy_position(k, game, k.worlds[0].start)
    k.world_count, k.best.plan.length = 1, 0


@entry_point
def read_examples(
    k: Kernel,
    orders: Array,
    lengths: Array,
    taught: Array,
    entities: Array,
    entity_counts: Array,
    totals: Array,
    options: Array,
    option_counts: Array,
) -> tuple[int, int, int]:
    """Play a recorded game again from `k.game`, and fill the other arrays with its examples.

    Each turn gives the features of its first position. Each order of a turn that is `taught` gives
    the features of its options, the one chosen first. Returns the entities, options and orders
    written.
    """
    s, choice = k.game, k.choice
    k.inputs.recording = choice.recording = 1
    played = entity_count = option_count = decisions = 0
    for turn in range(len(lengths)):
        pool_entities(k, s)
        for index in range(k.inputs.count):
            for column in range(ENTITY_FEATURES):
                entities[entity_count + index, column] = k.inputs.entities[index][column]
        entity_count += k.inputs.count
        entity_counts[turn] = k.inputs.count
        for column in range(TOTALS):
            totals[turn, column] = k.inputs.pooled[WIDTH + column]
        for order in orders[played : played + lengths[turn]]:
            index, stand, verb, _ = parts_of(order)
            if taught[turn]:
                k.fields.stale = 1
                if verb == BUILD:
                    choose_purchase(k, s, s.sites[s.site_at[stand]], 0)
                else:
                    choose_order(k, s, index, 0)
                chosen = NONE
                for option in range(choice.count):
                    chosen = option if choice.options[option] == order else chosen
                if chosen != NONE and option_count + choice.count <= len(options):
                    for option in range(choice.count):
                        row = choice.features[(chosen + option) % choice.count]
                        for column in range(len(row)):
                            options[option_count + option, column] = row[column]
                    option_counts[decisions] = choice.count
                    option_count, decisions = option_count + choice.count, decisions + 1
            play(k, s, order)
        played += lengths[turn]
        end_turn(k, s)
        drop_the_dead(s)
    k.inputs.recording = choice.recording = 0
    return entity_count, option_count, decisions
