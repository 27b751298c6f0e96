"""No template can use much time or memory, and the limits leave ordinary templates alone."""

import json
import os
import resource
import sys
from fractions import Fraction

import pytest
from jinja2 import Environment

from llm_arena import play_match
from llm_arena.prompting import packs
from llm_arena.prompting.packs import REQUIRED, Pack, PackError
from tactics_engine import make_rules
from tests.support.runs import run

RULES = make_rules({"extends": "wartiles"})
TEXT = "{% set s = 'x' * 20000 %}"


def doubled(step, start="'xx'"):
    return (
        f"{{% set n = namespace(v={start}) %}}"
        f"{{% for _ in range(45) %}}{{% set n.v = {step} %}}{{% endfor %}}"
    )


def repeated(body):
    return "{% for _ in range(9999) %}" * 2 + body + "{% endfor %}" * 2


SHARED = doubled("(n.v, n.v)", "1")  # small in memory, but of 2**45 items when printed or hashed
RUNAWAYS = [
    "{{ 'x' * 10**12 }}",
    "{{ [[0] * 9999] * 9999 }}",
    "{{ [rules] * 100000 }}",
    "{{ 9**(9**99) }}",
    "{{ half ** 999999999 }}",
    doubled("n.v * n.v", "3"),
    doubled("n.v * n.v", "half"),
    doubled("n.v ~ n.v"),
    doubled("n.v + n.v"),
    doubled("n.v + n.v", "[1]"),
    doubled("'%s%s' % (n.v, n.v)"),
    doubled("'{0}{0}'.format(n.v)"),
    doubled("[n.v, n.v] | join"),
    doubled("n.v | replace('x', 'xx')"),
    doubled("n.v | tojson", "'\"'"),
    doubled("namespace(a=n.v, b=n.v)") + "{{ n }}",
    "{% set n = namespace(v='x') %}{% for _ in range(45) %}"
    "{% set n.v %}{{ n.v }}{{ n.v }}{% endset %}{% endfor %}",
    *(
        SHARED + use
        for use in (
            "{{ n.v }}",
            "{{ n }}",
            "{{ n.v | string | length }}",
            "{{ {n.v: 1} | length }}",
            "{{ {}[n.v] }}",
            "{{ n.v in {} }}",
            "{% set first = n.v %}" + SHARED + "{{ n.v == first }}",
            "{{ [cycler(1)] | join(n.v) }}",
            "{% for x in [1, n.v] %}{{ loop | join }}{% endfor %}",
            "{% set n.unsafe_callable = true %}{{ n() }}",
        )
    ),
    "{{ 'x' | center(1500000000) }}",
    "{{ 'x' | center(width=1500000000) | length }}",
    "{% if false %}{% endif %}{% set x = 'x' | center(1500000000) %}",
    "{% filter center(1500000000) %}x{% endfilter %}",
    "{{ ['x'] | map('center', 1500000000) | list }}",
    *(f"{{{{ 'x'.{name}(1500000000) }}}}" for name in ("center", "ljust", "rjust", "zfill")),
    "{{ ('x' | e).center(1500000000) }}",
    "{{ ('x' | attr('ljust'))(1500000000) }}",
    "{{ '\t'.expandtabs(1500000000) }}",
    "{{ 'a\nb' | indent(1500000000) }}",
    "{{ '%1500000000s' % 'x' }}",
    "{{ '%.1500000000f' | format(1.0) }}",
    "{{ '%*s' % (1500000000, 'x') }}",
    "{{ '%((a))1500000000s' % {'(a)': 1} }}",
    "{{ '%1500000000d' is odd }}",
    "{{ '{:1500000000}'.format(1) }}",
    "{{ '{:{}{}}'.format(1, 15000, '00000') }}",
    "{{ '{a:1500000000}'.format_map({'a': 1}) }}",
    "{{ ('{:1500000000}' | e).format(1) }}",
    "{{ [1] | batch(1500000000, 0) | list }}",
    "{{ [1] | slice(1500000000) | list }}",
    "{{ [[1]] | tojson(1500000000) }}",
    "{{ 1 | round(-999999999) }}",
    "{{ 1.5 | round(999999999, 'ceil') }}",
    "{{ half | percent(999999999) }}",
    TEXT + "{{ s | join(s) }}",
    TEXT + "{{ s.join(s) }}",
    TEXT + "{{ s | replace('x', s) }}",
    TEXT + "{{ s.replace('', s) }}",
    TEXT + "{{ s | replace(new=s, old='x') }}",
    TEXT + "{{ s.translate({120: s}) }}",
    TEXT + "{{ s | wordwrap(1, wrapstring=s) }}",
    TEXT + "{{ ('\n' * 20000) | indent(s, blank=true) }}",
    TEXT + "{{ ('%(a)s' * 20000) % {'a': s} }}",
    TEXT + "{{ ('{0}' * 20000).format(s) }}",
    TEXT + "{{ s | map(attribute='no', default=s) | join }}",
    TEXT + "{{ s | groupby('no', default=s) | length }}",
    TEXT + "{{ ([cycler(s)] * 9999) | join(attribute='current') }}",
    TEXT + "{{ ('www.a.com ' * 9999) | urlize(target=s) }}",
    TEXT + repeated("{{ s }}"),
    TEXT + repeated("{% set t = s[1:] %}"),
    TEXT + repeated("{% if 'y' in s %}{% endif %}"),
    TEXT + repeated("{% if s | upper %}{% endif %}"),
    "{{ ([[0]] * 30000) | sum(start=[]) }}",
    "{{ range(99999) | select('in', range(99999) | list) | list }}",
    repeated(""),
    "{% set n = namespace(v=0) %}" + repeated("{% set n.v = [n.v" + ", {}" * 50 + "] %}"),
    repeated("x" * 50_000),
    "{% set n = range(9999) %}{% for a in n %}{% for b in n if b < 0 %}{% endfor %}{% endfor %}",
    "{% for a in range(999) recursive %}{{ loop(range(999)) if loop.depth < 9 }}{% endfor %}",
    "{% macro f(n) %}{{ f(n - 1) ~ f(n - 1) if n }}{% endmacro %}{{ f(40) }}",
    "{% macro f(n) %}{{ f(n - 1) if n }}{% endmacro %}{{ f(6000) }}",
    "{% block b %}{{ self.b() }}{% endblock %}",
    "{% include 'turn.jinja' %}",
    "{% import 'turn.jinja' as again %}",
    "{% extends 'turn.jinja' %}",
    "{% set d = d | default(0) + 1 %}{% for _ in 'ab' if d < 40 %}"
    "{% include 'turn.jinja' %}{% endfor %}",
    "{{ 'x' * 3000000 }}",
    "{% set n = namespace(v=()) %}{% for a in range(999) %}{% for b in range(999) %}"
    "{% set n.v = (n.v,) %}{% endfor %}{% endfor %}{{ {n.v: 1} | length }}",  # overflows C's stack
]
# These meet another error before they can run away.
STOPPED_EARLY = {
    "{{ (1).to_bytes(1500000000, 'big') }}": "'to_bytes' of 'int' object is unsafe",
    TEXT + "{{ s.encode('punycode') }}": "'encode' of 'str' object is unsafe",
    "{{ rules.in_play.dice_pools.roll(namespace()) }}": "AttributeError",
    SHARED + "{% include n.v %}": "AttributeError",
}
LIMIT = r"CPU time|MB of memory|nests too deeply|more than 2,000,000 characters"
TOO_LARGE = {
    "tags": "{{a}}" * 190_000,
    "chain": "{{ 1" + " + 1" * 5000 + " }}",
    "number": "{{ 0x" + "f" * 900_000 + " }}",
    "spaces": "{% raw %}" + " " * 900_000,
    "names": "".join(f"{{% set v{n} = 1 %}}" for n in range(2000)) + "{% include 'x' %}" * 2000,
}


def rendered(source, **others):
    sources = dict.fromkeys((f"{name}.jinja" for name in REQUIRED), "x")
    pack = Pack("theirs", sources | {"turn.jinja": source} | others)
    return pack.render("turn", rules=RULES, half=Fraction(1, 2))


@pytest.mark.parametrize("source", RUNAWAYS, ids=range(len(RUNAWAYS)))
@pytest.mark.sample(2)
def test_a_runaway_is_refused(source, monkeypatch):
    monkeypatch.setattr(packs, "SECONDS_A_MESSAGE", 0.1)  # to be quick
    with pytest.raises(PackError, match=rf"theirs/turn\.jinja.*({LIMIT})"):
        rendered(source)


@pytest.mark.parametrize("source", STOPPED_EARLY, ids=range(len(STOPPED_EARLY)))
def test_some_do_not_get_so_far(source):
    with pytest.raises(PackError, match=rf"turn\.jinja, line 1: .*{STOPPED_EARLY[source]}"):
        rendered(source)


@pytest.mark.slow
@pytest.mark.parametrize("case", TOO_LARGE)
def test_so_is_what_would_take_long_to_compile(case, monkeypatch):
    monkeypatch.setattr(packs, "SECONDS_TO_COMPILE", 0.5)
    with pytest.raises(PackError, match=rf"{LIMIT}|Missing end of raw"):
        rendered(TOO_LARGE[case])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n{{ 9**(9**99) }}", "line 2: it takes more than 1 s of CPU time"),
        ("\n{{ 'x' * 10**9 }}", "line 2: it takes more than 256 MB of memory"),
        (RUNAWAYS[-1], "nests too deeply|CPU time"),
    ],
    ids=range(3),
)
def test_the_message_names_the_limit_and_the_next_render_works(source, message):
    with pytest.raises(PackError, match=message):
        rendered(source)
    assert rendered("{{ half }}") == "1/2"


def test_a_render_leaves_nothing_for_the_next():
    source = "{% import 'kept.jinja' as k %}{% set n = k.n %}{% set n.v = n.v + 1 %}{{ n.v }}"
    kept = {"kept.jinja": "{% set n = namespace(v=0) %}"}
    assert [rendered(source, **kept) for _ in range(2)] == ["1", "1"]


@pytest.mark.parametrize(
    "source",
    [
        "{{ 'a' | center(9) }}|{{ 'a'.ljust(4, '.') }}|{{ '%5.1f%%' % 2.25 }}|{{ 2**64 // 3 - 1 }}",
        "{{ '{:>{}} {n[0]!r}'.format('a', 4, n=['b']) }} {{ '{a}'.format_map({'a': 1}) }}",
        "{{ ('A long rule. ' * 700) | replace('long rule', 'rule ' * 20) | indent(4) }}",
        "{{ ('A long rule. ' * 700) | wordwrap(80) }}",
        "{{ range(9) | select('odd') | map('string') | join(', ') }} {{ '-'.join(['a', 'b']) }}",
        "{{ rules.unit_types | sum(attribute='cost') }} {{ [[1], [2]] | sum(start=[]) }}",
        "{% for k, g in rules.unit_types | groupby('cost') %}{{ k }}{{ g | length }}{% endfor %}",
        "{{ rules.unit_types | sort(attribute='cost,code') | map(attribute='code') | first }}",
        "{{ {'a': [1, 2]} | tojson(indent=2) }} {{ {'a': 1} | pprint }}",
        "{{ range(7) | batch(3, 0) | list }} {{ range(7) | slice(3) | list }}",
        "{{ 1 < 2 < 3 }} {{ 'W' in rules.units }} {{ 3 not in range(3) }} {{ 'abc'[::-1] ~ half }}",
        "{% for x in [[1], [2, [3]]] recursive %}{{ loop(x) if x is iterable else x }}{% endfor %}",
        "{% set j = joiner() %}{% for x in 'abc' if x != 'b' %}{{ j() }}{{ loop.cycle(1, 2) }}"
        "{{ loop.changed(x) }}{% else %}none{% endfor %}",
        "{% macro f(a, b) %}{{ caller(a + b) }}{% endmacro %}"
        "{% call(x) f(*[1, 2]) %}{{ x }}{% endcall %}",
        "{{ rules.units.W.attack_at(1) }} {{ dict(a=1).get('b', 2) }} {{ 2.567 | round(2) }}",
        "{% set n = namespace(l=[]) %}{% for x in range(200) %}{% set n.l = n.l + [(x, x)] %}"
        "{% endfor %}{{ n.l }}",
    ],
    ids=range(16),
)
def test_ordinary_templates_give_what_jinja_gives(source):
    expected = Environment().from_string(source).render(rules=RULES, half=Fraction(1, 2))
    assert rendered(source) == expected.strip()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(
    "source",
    ["{{ 'x' | center(1500000000) }}", repeated("x" * 500), TOO_LARGE["tags"]],
    ids=range(3),
)
def test_verify_refuses_one_in_little_memory(source, tmp_path, server):
    play_match([server.player("chat"), "bot:random"], map="ford", max_turns=1, out=tmp_path)
    path = tmp_path / "transcript.jsonl"
    first, rest = path.read_text().split("\n", 1)
    header = json.loads(first)
    # The variants' wording is left out, so that the pack is not refused for its size.
    templates = header["players"][0]["templates"]
    templates |= {name: "" for name in templates if "variant_" in name} | {"system.jinja": source}
    path.write_text(f"{json.dumps(header)}\n{rest}")
    done = run(
        *("verify", path),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2),
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "system.jinja" in done.stderr
