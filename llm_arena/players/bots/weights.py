"""What the upper bots value. Amounts are in gold, and rates are percentages.

All their arithmetic is on integers, so that they play alike on every machine.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Weights:
    # What a whole unit is worth under the classic rules.
    warrior: int = 260
    mage: int = 340
    cleric: int = 180
    archer: int = 250
    knight: int = 350
    rogue: int = 310
    sorcerer: int = 330
    barbarian: int = 390
    alive: int = 45  # the share of that which lasts to its final HP, since wounds weaken no blow

    # Recruiting.
    saving: int = 80  # what gold is worth unspent
    glut: int = 30  # off a type's worth, if the whole army were of that type
    glut_of_support: int = 150
    racing: int = 60  # for a recruit's HP and speed, while structures lie unclaimed
    nursing: int = 2  # for a healer, for each HP that the army lacks
    whim: int = 8

    # Structures.
    horizon: int = 8  # turns of income
    yard: int = 200  # for a place to build
    hq: int = 5000
    patience: int = 75  # what is left of a prize that comes a turn later

    # Where to go.
    errand: int = 60  # the least that a structure must promise to draw a unit from the front
    urge: int = 8  # of that promise, for each step towards it
    defence: int = 100  # of what an intruder threatens, as a promise to a defender
    to_front: int = 8  # for each step
    to_hq: int = 2
    to_army: int = 2
    blocking: int = 150  # against standing on its own Building
    resting: int = 20  # for a hurt unit on its own structure

    # Fighting.
    caution: int = 45  # of what a unit could lose on a tile, when the forces around are equal
    most_caution: int = 110
    focus: int = 100  # of a kill that others can finish
    counter: int = 100
    paralysis: int = 18  # of the target's worth, for each turn lost
    healing: int = 100
    attack_buff: int = 8  # of the target's worth, for each turn, when it is in the fight
    defence_buff: int = 10
    haste: int = 25

    # Fog.
    memory: int = 3  # turns for which an enemy that left sight is reckoned with
    phantoms: int = 40  # of the units that the enemy could have and nobody has seen

    # Looking ahead.
    reply: int = 100  # of what the enemy's answer gains
    riposte: int = 60  # of what the answer to that gains
    wariness: int = 0  # of the danger that is left after both
    lasting: int = 50  # of an effect's worth, beside what it does in those two turns
    drive: int = 100  # of the pull of each unit's goal
    hoard: int = 40  # what gold is worth, when a blocked Building leaves it unspent
    slack: int = 20  # how much worse a plan the search may pass through
    boldness: int = 30  # how far a lead in material makes even trades welcome
