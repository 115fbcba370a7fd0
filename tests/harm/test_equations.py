from contextlib import suppress
from fractions import Fraction
from itertools import product

import pytest
from elsewise import CausalModel, InputError
from hypothesis import given, settings
from hypothesis import strategies as st

INPUTS = {"A": [0, 1], "B": [-1, 0, 2], "C": ["low", "high"]}


def model_of(equation, values=(0, 1)):
    return CausalModel(exogenous=INPUTS, variables={"Y": {"values": values, "equation": equation}})


def compound(inner):
    symbols = st.sampled_from(["+", "-", "*", "/", "//", "%", "and", "or", "==", "!=", "<", "<=", ">", ">="])
    forms = ["(not {0})", "(-{0})", "abs({0})", "min({0}, {1})", "max([{0}, {1}, {2}])", "({0} if {1} else {2})"]
    forms += ["({0} < {1} <= {2})", "({0} in [{1}, {2}])", "({0} not in ({1},))", "sum([{0}, {1}])", "({0} ** 2)"]
    forms += ["int({0})", "round({0})", "bool({0})"]
    return st.builds("({} {} {})".format, inner, symbols, inner) | st.builds(
        str.format, st.sampled_from(forms), *[inner] * 3
    )


@settings(max_examples=200)
@given(st.recursive(st.sampled_from(["A", "B", "A", "B", "1", "2"]), compound, max_leaves=6))
def test_equations_mean_what_python_means(equation):
    try:
        expected = {
            (a, b): eval(equation, {"A": Fraction(a), "B": Fraction(b)}) for a, b in product([0, 1], [-1, 0, 2])
        }
    except ZeroDivisionError:
        if " in " not in equation:  # Python builds the whole list first
            with pytest.raises(InputError, match="divides by zero"):
                model_of(f"0 * {equation}")
        return
    model = model_of(equation, sorted({float(value) for value in expected.values()}))
    for (a, b), value in expected.items():
        assert model.solve({"A": a, "B": b, "C": "low"})["Y"] == pytest.approx(float(value))


TOKENS = (
    "A B C Y low 'high' yes None True 0 1 2 0.5 1e99 1e999 1j 99999 ( ) ( ) [ ] { } , : . + - * ** / // % ^ & | ~ << @ "
    "== != < = := and or not in is if else for lambda await min abs round sum any "
    "f'{A}' b'x' ... \\ ' # ; \n \0 é \ud800"
)


@settings(max_examples=400)
@given(st.lists(st.sampled_from(TOKENS.split(" ")), max_size=7).map(" ".join) | st.text(max_size=12))
def test_any_text_gives_a_model_or_an_input_error(equation):
    with suppress(InputError):
        assert sum(model_of(equation).distribution("Y").values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("print(A)", "cannot use 'print"),
        ("A.real", "cannot use"),
        ("[A for A in B]", "cannot use"),
        ("A = 1", "compare with =="),
        ("A is 1", "compare with =="),
        ("A == 0 & B == 0", "write `and`"),
        ("B ^ 2", r"power is written \*\*"),
        ("a", "a is undefined.*did you mean A"),
        ("C == hihg", "did you mean high"),
        ("C == 'medium'", "never equal"),
        ("C and A", "uses the name '(low|high)' as a number"),
        ("A / B > 0", "divides by zero when .*B = 0"),
        ("A + 1", r"gives 2 when A = 1, which is out of range for Y \(0, 1\)"),
        ("9 ** 9 ** 9 ** 9", "beyond 1e100"),
        ("B ** 0.5 > 0", "root of a negative"),
        ("A # first\nor B", "holds a #"),
        pytest.param("not " * 300 + "A", "nested", id="deep"),
        pytest.param("-" * 50_000 + "A", "nested", id="deeper"),
        pytest.param("A or " * 30_000 + "A", "longer than", id="long"),
        pytest.param("(" * 40 + "A" + " in [0, 1])" * 40, "too large", id="doubling"),
    ],
)
def test_faults_name_the_equation_and_the_cause(equation, message):
    with pytest.raises(InputError, match=f"equation of Y: .*{message}"):
        model_of(equation)


@pytest.mark.parametrize(
    ("equation", "probability"),
    [
        ("0.1 + 0.2 == 0.3", 1),
        ("B != 0 and 2 / B > 0", 1 / 3),
        ("A + 1 if A < 1 else A", 1),
        ("C == high and A", 1 / 4),
        ("any([A, B]) ^ all([A, B])", 1 / 2),
        pytest.param(" + ".join(["A"] * 300) + " > 0", 1 / 2, id="long sum"),
        (lambda A, C: A and C == "low", 1 / 4),
    ],
)
def test_equations_that_are_fine(equation, probability):
    assert model_of(equation).probability("Y") == pytest.approx(probability)
