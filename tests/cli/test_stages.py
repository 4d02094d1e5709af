import pytest


def test_json_has_the_stage_times(dynamics):
    assert dynamics("stages", "--delta", "1e-2", "--json").result == {
        "Ts": 48,
        "T1": 134,
        "T2": 2633,
        "T3": 5112,
        "gap": "0.42460959897144862470",
        "certified": True,
    }


def test_the_table_says_whether_it_is_proved(dynamics):
    arguments = "stages", "--delta", "1/100", "--algorithm", "ogda"
    heading, *rows = dynamics(*arguments).out.splitlines()
    assert heading.endswith("20 digits, proved")
    assert [row.split()[1] for row in rows[1:4]] == ["32", "976", "1,006"]
    assert "not proved" in dynamics(*arguments, "--arithmetic", "mpmath").out


def test_a_stage_that_does_not_come_ends_at_the_limit(dynamics):
    outcome = dynamics("stages", "--delta", 0.01, "--adaptive", "1e9", "--max-search-rounds", 500)
    assert outcome.status == 3
    assert "limit of 500 rounds" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "--delta"),
        ("--delta 1", "between 0 and 1/2"),
        ("--delta 1e-99", "at least"),
        ("--delta 0.1 --eta nan", "not a finite number"),
        ("--delta 0.1 --digits -3", "whole number"),
        ("--delta 0.1 --regularizer tsallis:2", "between 0 and 1"),
        ("--delta 0.1 --eta 1 --adaptive 1", "one kind only"),
    ],
)
def test_bad_input(dynamics, arguments, cause):
    outcome = dynamics("stages", *arguments.split())
    assert outcome.status == 2
    assert cause in outcome.err
