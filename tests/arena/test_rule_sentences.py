"""Examples worked from the prompt's words alone come out as the engine plays them."""

import re
from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb, floor
from random import Random

import pytest

from tactics_engine import Game, make_rules, new_state, shuffled
from tactics_engine.maps.format import map_from_cells
from tactics_engine.overrides import RULE_SETS
from tactics_engine.units import Unit
from tests.support.positions import position
from tests.support.random_games import OWN_TURNS
from tests.support.tables import PROMPTER, Played

RULES = [
    *({"extends": name} for name in RULE_SETS if name not in OWN_TURNS),
    {"damage_model": "hp_scaled"},
    {
        "extends": "heights+attrition",
        "damage_model": "hp_scaled",
        "unit_data": {"W": {"defence": 19}},
    },
    {"extends": "wartiles+heights"},
    {"extends": "wartiles+heights", "mechanics": {"dice_pools": False}},
]
SETS = [name for name in RULE_SETS if name not in ("shuffled", *OWN_TURNS)]
TERRAIN = {"p": "plain", "r": "road", "f": "forest", "m": "mountain", "t": "Tower"}
AHEAD = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def numbers(pattern, text):
    return [int(each) for each in re.search(pattern, text).groups()]


class Rulebook:
    """Works out a hit from the system prompt, the tools and the turn message."""

    def __init__(self, view):
        self.view, self.turn = view, PROMPTER.turn(view, [])
        self.text = "\n".join(
            [PROMPTER.system(view), *(t.description for t in PROMPTER.tools(view))]
        )

    def line(self, start):
        found = re.search(f"^{start}.*", self.text, re.M | re.I)
        return found[0] if found else ""

    def stats(self, unit):
        return self.line(f"{unit.kind} \\w+: cost")

    def tile(self, unit):
        board = self.view.position.board
        return TERRAIN[board.terrain(unit.tile)], board.height(unit.tile)

    def factor(self, step, striker, victim, counter):
        """What a step multiplies by, or None if it does not apply."""
        dx, dy = (a - b for a, b in zip(striker.at, victim.at, strict=True))
        apart, said = abs(dx) + abs(dy), self.line(step + ":")
        (full,) = numbers(r"HP (\d+)", self.stats(striker))
        match step:
            case "facing" if not counter:
                fx, fy = AHEAD[victim.tag("facing")]
                ahead, aside = dx * fx + dy * fy, abs(dx * fy - dy * fx)
                side, back = numbers(r"(\d+)% from the side and (\d+)% from behind", said)
                return Fraction(100 if ahead >= aside else back if -ahead > aside else side, 100)
            case "high ground":
                each, least, most = numbers(r"plus (\d+)% .* (\d+)% to (\d+)%", said)
                above = self.tile(striker)[1] - self.tile(victim)[1]
                return Fraction(min(most, max(least, 100 + each * above)), 100)
            case "terrain defence":
                found = re.search(rf"(\d+)% for [^;]*{self.tile(victim)[0]}", said)
                return found and Fraction(100 - int(found[1]), 100)
            case "comeback":
                who = "you take" if victim.owner == 1 else "player 2 takes"
                found = re.search(rf"{who} (\d+)% less", self.turn)
                return found and Fraction(100 - int(found[1]), 100)
            case "the share of its HP that the striker has left":
                return Fraction(striker.hp, full)
        ranges = re.search(r"range \d-?(\d?)(?: \(\d-(\d) on mountain)?", self.stats(striker))
        far = int((self.tile(striker)[0] == "mountain" and ranges[2]) or ranges[1] or 1)
        penalised = {
            "long range": apart > -(-far // 2),
            "cover": apart > 1 and self.tile(victim)[0] == "forest",
            "weakened": 2 * striker.hp <= full,
        }
        if penalised.get(step) and said:
            return -1 if "-1 to attack rolls" in said else Fraction(*numbers(r"(\d)/(\d)", said))
        return None

    def damage(self, striker, victim, counter, flanked):
        """The chance of each amount."""
        apart = sum(abs(a - b) for a, b in zip(striker.at, victim.at, strict=True))
        attacks = re.search(r"attack (\d+)(?: adjacent or (\d+))?", self.stats(striker))
        value = int((apart > 1 and attacks[2]) or attacks[1])
        (defence,) = numbers(r"defence (\d+)", self.stats(victim))
        applies = {
            "a counter": counter,
            "charge": False,
            "flank": flanked and not counter and "flank" in self.stats(striker),
            "attack_buff": striker.attack_buff,
            "defence_buff": victim.defence_buff,
        }
        if self.line("Dice:"):
            return self.rolled(striker, victim, value, defence, applies)
        order = re.search(r"in order, rounding down after each.*?: (.*)\. Every hit", self.text)[1]
        for step in order.split("; "):
            if fixed := re.fullmatch(r"(\d+)% for (.*)", step):
                factor = Fraction(int(fixed[1]), 100) if applies[fixed[2]] else None
            elif "defence," in step:
                each, least = numbers(r"less (\d+)% .* at least (\d+)%", step)
                factor = Fraction(max(least, 100 - each * defence), 100)
            else:
                factor = self.factor(step.rstrip("*"), striker, victim, counter)
            if factor is not None:
                value = value * factor if step.endswith("*") else floor(value * factor)
        return {max(value, *numbers(r"Every hit deals at least (\d)", self.text)): 1}

    def rolled(self, striker, victim, dice, defence, applies):
        need, wound = numbers(r"(\d) or more succeeds.* takes (\d+) HP", self.line("Dice:"))
        if applies["a counter"]:
            dice = dice * numbers(r"(\d+)% of its dice, rounded down", self.text)[0] // 100
        bonus = bool(applies["flank"]) + bool(applies["attack_buff"])
        for step in ("long range", "cover", "weakened", "facing", "high ground", "terrain defence"):
            factor = self.line(step + ":") and self.factor(
                step, striker, victim, applies["a counter"]
            )
            bonus, wound = (bonus - 1, wound) if factor == -1 else (bonus, wound * (factor or 1))

        def successes(count, plus):
            p = Fraction(min(5, max(1, 7 - need + plus)), 6)
            return enumerate(
                comb(count, n) * p**n * (1 - p) ** (count - n) for n in range(count + 1)
            )

        odds = Counter()
        saves = successes(defence, bool(applies["defence_buff"]))
        for (hits, p), (saved, q) in product(successes(dice, bonus), saves):
            odds[max(1, floor((hits - saved) * wound)) if hits > saved else 0] += p * q
        return odds


def skirmish(overrides, random):
    """Units in any state on random ground, with player 1 behind in structures."""
    rules = shuffled(make_rules(overrides), random.randrange(99))
    cells = [
        [f"{random.choice('pprfmt')}^{random.choice('00123')}" for _ in range(4)] for _ in "1234"
    ]
    state = new_state(map_from_cells([*cells, ["h_1", "b_2", "b_2", "h_2"]]), rules)
    for number, at in enumerate(random.sample(list(product(range(4), repeat=2)), 8), 1):
        stats, seat = random.choice(rules.unit_types), 1 + number % 2
        unit = Unit(seat, stats.code, number, state.board.grid.tiles[at], at, stats.health)
        unit = unit._replace(
            hp=random.choice([stats.health, random.randint(1, stats.health)]),
            attack_buff=random.choice([0, 0, 2]),
            defence_buff=random.choice([0, 0, 2]),
        )
        state.place(
            unit.tagged("facing", random.choice(list(AHEAD))) if "facing" in rules.tags else unit
        )
        state.knowledge[3 - seat].met[unit.ref] = number
    return Game(state).view(1)


@pytest.mark.parametrize("overrides", RULES, ids=str)
@pytest.mark.sample(4)
def test_damage_and_its_rounding(overrides):
    random, hits, counters = Random(1), 0, 0
    for _ in range(12):
        view = skirmish(overrides, random)
        book = Rulebook(view)
        for action in (each for each in view.legal_actions() if each.kind == "attack"):
            striker, victim = view.unit_at(action.source), view.unit_at(action.target)
            beside = [(victim.at[0] + x, victim.at[1] + y) for x, y in AHEAD.values()]
            flanked = any(unit.at in beside for unit in view.own_units if unit != striker)
            forecast = view.forecast(striker.at, striker.at, victim.at)
            assert dict(book.damage(striker, victim, False, flanked)) == forecast.odds("damage")
            hits += 1
            for outcome in (each for each in forecast.outcomes if each.counter):
                assert outcome.counter in book.damage(
                    victim.with_hp(outcome.target_hp), striker, True, False
                )
                counters += 1
    assert hits > 20 and counters > 10


def described(scene, tool):
    return PROMPTER.tool(scene.view(1), tool)


@pytest.mark.parametrize("rules", SETS)
@pytest.mark.parametrize("seat", [1, 2])
def test_durations(rules, seat):
    scene = position(f"S{seat} M{seat} . W{3 - seat}", extends=rules)
    if seat == 2:
        scene.end()
    (lasts,) = numbers(r"until your turn T\+(\d) begins", described(scene, "attack_buff"))
    (again,) = numbers(r"ready again in turn T\+(\d)", described(scene, "attack_buff"))
    (loses,) = numbers(r"loses its next (\d) turns", described(scene, "paralyze"))
    scene.do("attack_buff", (0, 0), (1, 0))
    scene.do("paralyze", (1, 0), (3, 0))
    told, theirs = (PROMPTER.turn(scene.view(each), []) for each in (seat, 3 - seat))
    assert f"attack_buff until your turn {1 + lasts}" in told
    assert f"attack_buff until its turn {1 + lasts}" in theirs
    assert all(f"attack_buff ready in turn {1 + again}" in text for text in (told, theirs))
    (freed,) = numbers(r"paralyzed until its turn (\d)", told)
    for their_turns in range(1, 5):
        scene.end()
        assert bool(scene.moves((3, 0))) == (their_turns > loses) == (scene.state.turn + 1 >= freed)
        assert bool(scene.unit((1, 0)).attack_buff) == (their_turns <= lasts)
        scene.end()
        assert (scene.refusal("attack_buff", (0, 0), (0, 0)) is None) == (their_turns >= again)


@pytest.mark.parametrize("rules", SETS)
@pytest.mark.parametrize(
    ("words", "calls"),
    [
        ("at once if it has acted", "wait W2; haste S1 W2; move W2 3 0"),
        ("or is new", "create_unit W 1 1; haste S1 W4; move W4 2 1"),
        (
            "after its next action, which may be wait",
            "haste S1 W2; move W2 2 0; wait W2; move W2 3 0",
        ),
        ("can be hasted again", "wait W2; haste S1 W2; wait W2; haste S3 W2; move W2 2 0"),
    ],
)
def test_haste(rules, words, calls):
    scene = position("S1 W1 . . . . W2\nS1 b1 . . . . .", extends=rules)
    assert words in described(scene, "haste") and set(Played(scene, calls).results) == {"accepted"}


def test_hastes_do_not_queue():
    scene = position("S1 W1 S1 . W2")
    assert "not while a haste is still waiting" in described(scene, "haste")
    assert Played(scene, "haste S1 W2; haste S3 W2").results == ["accepted", "already_active"]


@pytest.mark.parametrize("rules", SETS)
def test_seizing_in_relay_and_recovery(rules):
    scene = position("S1 W1/b . . . . W2\n. W1 . . . . .", extends=rules).set((1, 1), hp=9)
    system = PROMPTER.system(scene.view(1))
    (full,) = numbers(r"Building: HP (\d+)", system)
    assert "whoever dealt it" in system and "current HP" in described(scene, "seize")
    relay = "seize W2; haste S1 W2; move W2 2 0; move W3 1 0; seize W3; end_turn"
    assert list(Played(scene, relay).state.structure_hp.values()) == [full - 15 - 9]
    assert "empty as that player's turn ends, it returns to full HP" in system
    assert not Played(scene, "seize W2; haste S1 W2; move W2 2 0; end_turn").state.structure_hp


@pytest.mark.parametrize("first", [False, True])
def test_who_gets_income_before_moving(first):
    scene = position("W1 . W2", begin_first_turn=first)
    system, start = PROMPTER.system(scene.view(1)), scene.state.rules.starting_gold
    assert ("except player 1's first" in system) == (scene.state.gold[1] == start) == (not first)
    scene.end()
    assert scene.state.gold[2] == start + numbers(r"HQ: HP \d+, income (\d+)", system)[0]


@pytest.mark.parametrize("rules", SETS)
def test_terrain_slows_and_protects_only_where_the_prompt_allows_it(rules):
    def scene(ground):
        return position(
            f"A1 {ground} W2/{ground}\nW1 {f'{ground} ' * 2}".replace("\n", " o o o\n")
            + f"{ground} " * 3,
            extends=rules,
        )

    said = re.search("Roads, forest.*|$", PROMPTER.system(scene("p").view(1)))[0]
    reach = {len(scene(ground).moves((0, 1))) for ground in "prf"}
    damage = {scene(ground).forecast((0, 0), (2, 0)).mean("damage") for ground in "prf"}
    assert (len(reach) == 1, len(damage) == 1) == ("slow" in said, "protect" in said)


def test_a_unit_does_not_turn_when_it_is_hit():
    scene = position("W1 W2", extends="heights").tag((1, 0), "facing", "up")
    scene.hit((0, 0), (1, 0))
    assert "does not turn when it is hit" in PROMPTER.system(scene.view(1))
    assert scene.unit((1, 0)).tag("facing") == "up"
