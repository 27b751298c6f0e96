"""The tuned parameters of the tactician and the master.

Amounts are in gold, and rates are percentages. All arithmetic on them is on integers, so that the
bots play alike on every machine.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class BotWeights:
    """One bot's parameters. The defaults are the tactician's."""

    # What a whole unit is worth under the classic rules.
    warrior: int = 361
    mage: int = 400
    cleric: int = 188
    archer: int = 260
    knight: int = 370
    rogue: int = 370
    sorcerer: int = 450
    barbarian: int = 410
    # The share of that which lasts to its final HP, since wounds weaken no attack.
    survival_share: int = 58

    # Recruiting.
    saved_gold: int = 69  # what gold is worth unspent
    duplicate_penalty: int = 60  # off a type's worth, if the whole army were of that type
    support_duplicate_penalty: int = 64
    capture_speed: int = 102  # for a recruit's HP and speed, while structures lie unclaimed
    healer_need: int = 4  # for a healer, for each HP that the army lacks
    variety: int = 50  # for the first of a type, in a large army
    scouting: int = 40  # for the first unit that sees further, under fog
    mobility: int = 45  # for each point of movement, when the enemy is far from the Buildings
    range_bonus: int = 10  # for each tile of range, in an army too large for all to reach the front
    recruit_noise: int = 8  # the random spread of a type's worth

    # Structures.
    income_turns: int = 7  # turns of income
    building: int = 220  # for a place to build
    hq: int = 4016
    discount: int = 60  # what is left of a gain that comes a turn later

    # Where to go.
    min_task_value: int = 10  # the least that a task must be worth to draw a unit from the front
    task_pull: int = 10  # of that worth, for each step towards it
    home_defence: int = 87  # of what an intruder threatens, as the worth of a defender's task
    to_front: int = 4  # for each step
    to_hq: int = 1
    to_army: int = 2
    blocking: int = 148  # against standing on its own Building
    resting: int = 22  # for a hurt unit on its own structure

    # Fighting.
    caution: int = 14  # of what a unit could lose on a tile, when the forces around are equal
    max_caution: int = 36
    focus_fire: int = 51  # of a kill that others can finish
    counter: int = 101  # of what a counter would cost
    paralysis: int = 17  # of the target's worth, for each turn lost
    healing: int = 72
    attack_buff: int = 14  # of a sturdy unit's worth, for each turn, when it is in the fight
    defence_buff: int = 20
    haste: int = 6

    # Fog.
    memory_turns: int = 3  # turns for which an enemy that left sight is reckoned with
    unseen_share: int = 49  # of the units that the enemy could have and nobody has seen

    # Looking ahead.
    reply: int = 83  # of what the enemy's answer gains
    follow_up: int = 15  # of what the answer to that gains
    residual_risk: int = 10  # of the danger that is left after both
    lasting_effects: int = 10  # of an effect's worth, beside what it does in those two turns
    goal_pull: int = 83  # of the pull of each unit's goal
    unspent_gold: int = 50  # what gold is worth, when a blocked Building leaves it unspent
    temperature: int = 29  # how much worse a plan the search may pass through
    aggression: int = 28  # how far a lead in material makes even trades welcome


# A narrower army would be stronger, but would leave too wide a gap to `greedy` to rate players in.
TACTICIAN = BotWeights()
MASTER = BotWeights(
    warrior=382,
    mage=347,
    cleric=248,
    knight=361,
    rogue=350,
    sorcerer=628,
    barbarian=453,
    survival_share=47,
    saved_gold=70,
    duplicate_penalty=34,
    support_duplicate_penalty=69,
    capture_speed=130,
    variety=20,
    income_turns=4,
    building=197,
    discount=47,
    task_pull=15,
    home_defence=59,
    to_front=9,
    to_army=4,
    caution=5,
    paralysis=16,
    attack_buff=16,
    defence_buff=23,
    haste=11,
    unseen_share=52,
)
