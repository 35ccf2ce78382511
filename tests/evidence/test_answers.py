"""What is believed of a reviewer's answer, and where each criterion then stands."""

import json

import pytest

from go_loop.backends.question import object_in
from go_loop.engine.evidence import CriterionVerdict, Evidence
from go_loop.engine.standings import confirm_tests, standings
from go_loop.evidence.review.answer import read_verdicts
from tests.support.project import verdict
from tests.support.runs import run_of

MET = ("met", "f1.txt:1")
UNMET = ("unmet", "")
SEEN = {
    "tests/test_shop.py::TestShop::test_flat": "failure",
    "tests/test_shop.py::test_save[10-1.5]": "failure",
    "tests/test_new.py::test_loads": "import error",
    "shop.test.js::coupons > takes 1/2 off": "failure",
    "shop_test.go::TestTotal/empty_cart": "failure",
    "src/lib.rs::tests::adds": "failure",
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (json.dumps(verdict(MET, UNMET)), ["met", "unmet"]),
        (f"Here it is:\n```json\n{json.dumps(verdict(MET, MET))}\n```", ["met", "met"]),
        (json.dumps(verdict(MET)), ["met", "unclear"]),
        (json.dumps(verdict(MET, MET, UNMET)), ["met", "met"]),
        (json.dumps(verdict(("met", "no.py:1"), ("fine", "f1.txt:1"))), ["unclear", "unclear"]),
        (
            json.dumps({"criteria": verdict(MET)["criteria"] + verdict(UNMET)["criteria"]}),
            ["unclear"] * 2,
        ),
        *((text, []) for text in ("", "null", "All met.", '{"criteria": 3}', '{"criteria": [1]}')),
    ],
)
def test_what_is_believed_of_an_answer(text, expected):
    verdicts = read_verdicts(object_in(text), ["a", "b"], lambda place: place == "f1.txt:1")
    assert [each.verdict for each in verdicts] == expected


def standing_of(word, test):
    run = run_of()
    said = CriterionVerdict(1, "It adds", word, "shop.py:2", test=test)
    evidence = [Evidence("proof", tests=SEEN), Evidence("criteria_review", verdicts=[said])]
    confirm_tests(evidence)
    run.steps["1"].result.evidence = evidence
    return standings(run, run.step("1"))[0]


@pytest.mark.parametrize(
    "test",
    [
        "tests/test_shop.py::TestShop::test_flat",
        "./tests/test_shop.py::test_flat",
        "test_shop.py::test_flat",
        "TestShop.test_flat",
        "`test_flat`",
        "tests/test_shop.py::test_save",
        "test_save[10-1.5]",
        "shop.test.js::takes 1/2 off",
        "coupons > takes 1/2 off",
        "shop_test.go::TestTotal",
        "src/lib.rs::adds",
    ],
)
def test_a_test_that_go_loop_saw_fail_and_pass_counts(test):
    assert standing_of("met", test).standing == "tested"


@pytest.mark.parametrize(
    "test",
    [
        "",
        "test",
        "test_fl",
        "test_sum",
        "tests/test_shop.py",
        "tests/test_shop.py::TestShop",
        "tests/test_other.py::test_flat",
        "shop.py::test_flat",
        "Other.test_flat",
        "test_save[99]",
        "takes 1",
    ],
)
def test_any_other_name_leaves_the_criterion_only_read(test):
    standing = standing_of("met", test)
    assert standing.standing == "read"
    assert standing.test == ""


def test_a_failure_at_an_import_is_told_apart():
    assert standing_of("met", "test_loads").only_at_import
    assert not standing_of("met", "test_flat").only_at_import


@pytest.mark.parametrize("word", ["unmet", "unclear"])
def test_a_test_does_not_lift_another_verdict(word):
    assert standing_of(word, "test_flat").standing == word


def test_with_no_review_the_title_is_unchecked():
    run = run_of()
    assert [each[:2] for each in standings(run, run.step("1"))] == [("Feature 1", "unchecked")]
