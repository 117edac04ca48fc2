"""The sweep draws the same problems from the same seed, and lists the worst ratio first."""

import time

import pytest
from numpy.testing import assert_array_equal

from measure import Effort
from sweep import Timing, report, time_case
from sweep_cases import DENSE_FORMS, SPARSE_FORMS, draw_case


def test_a_case_depends_only_on_its_seed_and_number():
    assert draw_case(3, 7, 500) == draw_case(3, 7, 500) != draw_case(4, 7, 500)
    assert_array_equal(*(draw_case(3, 7, 500).problem().targets for _ in range(2)))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("form", sorted({*DENSE_FORMS, *SPARSE_FORMS}))
def test_both_libraries_take_each_form_of_input(form):
    cases = (draw_case(0, number, 40) for number in range(1000))
    case = next(case for case in cases if case.form == form and case.test_rows < 100)
    fit, predict, *_ = time_case(case, 1, Effort(), time.perf_counter)
    assert (fit.call, predict.call) == ("fit", f"predict, {case.test_rows} rows")


def test_the_worst_ratio_comes_first():
    case = draw_case(0, 0, 40)
    lines = report([Timing(case, "fit", 1, 8), Timing(case, "predict", 2, 1)], 1).splitlines()
    assert lines[2].endswith("| predict | 2000.00 | 1000.00 | 2.00 |")
    assert lines[-1].endswith("slower in 1 of 2 calls. The geometric mean of the ratios is 0.50.")
