"""What the upper bots value. Amounts are in gold, and rates are percentages.

All their arithmetic is on integers, so that they play alike on every machine.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Weights:
    # What a whole unit is worth under the classic rules.
    warrior: int = 361
    mage: int = 400
    cleric: int = 188
    archer: int = 260
    knight: int = 370
    rogue: int = 370
    sorcerer: int = 450
    barbarian: int = 410
    alive: int = 58  # the share of that which lasts to its final HP, since wounds weaken no blow

    # Recruiting.
    saving: int = 69  # what gold is worth unspent
    glut: int = 60  # off a type's worth, if the whole army were of that type
    glut_of_support: int = 64
    racing: int = 102  # for a recruit's HP and speed, while structures lie unclaimed
    nursing: int = 4  # for a healer, for each HP that the army lacks
    novelty: int = 50  # for the first of a type, in a large army
    scouting: int = 40  # for the first unit that sees further, under fog
    marching: int = 45  # for each point of movement, when the enemy is far from the Buildings
    crowding: int = 10  # for each tile of range, in an army too large for all to reach the front
    whim: int = 8

    # Structures.
    horizon: int = 7  # turns of income
    yard: int = 220  # for a place to build
    hq: int = 4016
    patience: int = 60  # what is left of a prize that comes a turn later

    # Where to go.
    errand: int = 10  # the least that a structure must promise to draw a unit from the front
    urge: int = 10  # of that promise, for each step towards it
    defence: int = 87  # of what an intruder threatens, as a promise to a defender
    to_front: int = 4  # for each step
    to_hq: int = 1
    to_army: int = 2
    blocking: int = 148  # against standing on its own Building
    resting: int = 22  # for a hurt unit on its own structure

    # Fighting.
    caution: int = 14  # of what a unit could lose on a tile, when the forces around are equal
    most_caution: int = 36
    focus: int = 51  # of a kill that others can finish
    counter: int = 101
    paralysis: int = 17  # of the target's worth, for each turn lost
    healing: int = 72
    attack_buff: int = 14  # of a sturdy unit's worth, for each turn, when it is in the fight
    defence_buff: int = 20
    haste: int = 6

    # Fog.
    memory: int = 3  # turns for which an enemy that left sight is reckoned with
    phantoms: int = 49  # of the units that the enemy could have and nobody has seen

    # Looking ahead.
    reply: int = 83  # of what the enemy's answer gains
    riposte: int = 15  # of what the answer to that gains
    wariness: int = 10  # of the danger that is left after both
    lasting: int = 10  # of an effect's worth, beside what it does in those two turns
    drive: int = 83  # of the pull of each unit's goal
    hoard: int = 50  # what gold is worth, when a blocked Building leaves it unspent
    slack: int = 29  # how much worse a plan the search may pass through
    boldness: int = 28  # how far a lead in material makes even trades welcome


TACTICIAN = Weights()
MASTER = Weights(
    warrior=382, mage=347, cleric=248, knight=361, rogue=350, sorcerer=628, barbarian=453, alive=47,
    saving=70, glut=34, glut_of_support=69, racing=130, novelty=20,
    horizon=4, yard=197, patience=47, urge=15, defence=59, to_front=9, to_army=4,
    caution=5, paralysis=16, attack_buff=16, defence_buff=23, haste=11, phantoms=52,
)  # fmt: skip
