import gc
import random
from concurrent.futures import ThreadPoolExecutor, wait
from math import isnan, nan
from threading import current_thread, main_thread

import pytest

from pi_neuron.errors import InvalidError
from pi_neuron.formula.bounds import bounds
from pi_neuron.formula.evaluate import evaluator
from pi_neuron.formula.parser import parse_condition

VALUES = {"temp": 25.0, "door": 0.0, "flow-rate": 2.0, "1st": 1.0, "in": 1.0, "or": 0.0, "größe": 3.0}
VALUES |= {"\N{MICRO SIGN}S": 7.0, "\N{GREEK SMALL LETTER MU}S": 8.0}  # the same name to Python


def value_of(text, values=VALUES):
    formula = parse_condition(text)
    formula.require_names(values, "input")
    return evaluator(formula.tree, list(values))(list(values.values()))


@pytest.mark.parametrize(
    "text",
    [
        "temp",
        "not door",
        "not temp > 30",
        "20 < temp <= 25",
        "not (20 < temp < 25)",
        "temp * (9 / 5) + 32 == 77",
        "abs(20 - temp) / 2 >= 2.5",
        "-temp < -024",
        "temp > 1e1 and temp > .5",
        "temp or door and door",
        "door == false and in == True",
        "`flow-rate` > `1st` and not `or`",
        "größe == 3 and \N{MICRO SIGN}S == 7 and \N{GREEK SMALL LETTER MU}S == 8",
        "\n  temp\N{NO-BREAK SPACE}> 20\r\n\tand not door\n",
        "(temp > 0) + (door > 0) + `1st` == 2",
    ],
)
def test_these_are_true(text):
    assert value_of(text)
    assert not value_of(f"not ({text})")


@pytest.mark.parametrize(
    ("text", "place", "remedy"),
    [
        ("temp = 20", "character 6", "=="),
        ("temp > 1 && door", "character 10", "write and"),
        ("temp > 1 AND door", "character 10", "write and"),
        ("NOT door", "character 5", "lower case"),
        ("!door", "character 1", "write not"),
        ("größe > 20°C", "character 11", "bare number"),
        ("temp > 20C", "character 8", "bare number"),
        ("temp > 5%", "character 9", "0.05"),
        ("temp > 0,5", "character 9", "with a point"),
        ("temp ≥ 5", "character 6", ">="),
        ("temp => 5", "character 6", ">="),
        ("“temp > 5”", "character 1", "no text"),
        ("temp > 5 # hot", "character 10", "use numbers"),
        ("temp >", "the end", "use numbers"),
        ("temp > > 5", "character 8", "use numbers"),
        ("(temp > 5", "character 1", "add its )"),
        ("temp > 5)", "character 9", "add its ("),
        ("temp < 5 or 30", "character 13", "needs a name"),
        ("temp + 5", "character 1", "compare it"),
        ("1 < temp * door", "character 5", "only by a number"),
        ("temp / (1 - 1) > 0", "character 1", "other than 0"),
        ("temp > 1e999", "character 8", "1e308"),
        ("temp > 1e200 * 1e200", "character 8", "1e308"),
        ("sqrt(temp) > 1", "character 1", "abs(x)"),
        ("temp.real > 1", "character 5", "use numbers"),
        ("größe > tmep", "character 9", "did you mean 'temp'"),
        ("door == on", "character 9", "on is 1"),
        ("flow-rate > 1", "character 1", "`flow-rate`"),
        ("1st > 1", "character 1", "backticks"),
        ("1 < (1 < temp < 2) < 2", "character 6", "join them"),
        ("(" * 400 + "temp" + ")" * 400, "character 51", "50 levels"),
        ("-" * 990 + "temp > 1", "character", "50 levels"),
        ("temp+" * 190 + "1 > 1", "character", "50 levels"),
        ("temp or " * 100_000, "800,000 characters", "1,000"),
        (" ", "empty", "such as"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_pointed_at(text, place, remedy):
    with pytest.raises(InvalidError) as caught:
        value_of(text)
    assert place in caught.value.found
    assert remedy in caught.value.expected


def test_a_missing_reading_makes_the_whole_condition_unknown():
    assert isnan(value_of("temp or door", {"temp": 1.0, "door": nan}))


def test_the_tidy_text_does_not_depend_on_spacing():
    tidy = "abs(temp - 1) > -2 and not (door or `1st`)"
    assert parse_condition("abs ( temp-1 )>- 2\nand not(door or `1st` )").tidy_text == tidy


def test_random_words_give_an_error_of_ours_or_a_value_within_its_bounds():
    rng, parsed = random.Random(0), 0
    leaves = ["a", "b", "`a`", "2", "0", "-a", "abs(b)", "(a", "b)", "not a", "(b > 0)", "()", "*"]
    operators = [" + ", "-", "*", "/", "<", ">=", "==", "!=", " and ", " or ", "and ", " ", "", "\0"]
    for _ in range(6000):
        text = "".join(rng.choice(leaves) + rng.choice(operators) for _ in range(rng.randrange(4))) + rng.choice(leaves)
        try:
            formula = parse_condition(text)
            formula.require_names(["a", "b"], "input")
        except InvalidError:
            continue
        parsed += 1
        assert parse_condition(formula.tidy_text).tree == formula.tree
        spans = {name: sorted(rng.choices(range(-2, 3), k=2)) for name in "ab"}
        low, high = bounds(formula.tree, spans)
        assert low <= evaluator(formula.tree, list(spans))([rng.randint(*span) for span in spans.values()]) <= high, (
            text
        )
    assert parsed > 500


def test_threads_can_parse_at_once():
    """A garbage collection lets another thread in while Python builds its tree."""
    text = " or ".join(f"temp > 2 * (door + {number})" for number in range(20))
    expected, thresholds, others = parse_condition(text), gc.get_threshold(), []
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()  # its thread starts now, and not within a collection

        def parse_meanwhile(*_):
            if current_thread() is main_thread():
                others.append(pool.submit(parse_condition, "door"))
                wait(others[-1:], 0.005)

        gc.callbacks.append(parse_meanwhile)
        gc.set_threshold(100, 10**6, 10**6)
        try:
            assert parse_condition(text) == expected
        finally:
            gc.set_threshold(*thresholds)
            gc.callbacks.remove(parse_meanwhile)
    assert {other.result().text for other in others} == {"door"}
