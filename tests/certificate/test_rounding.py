import pytest

from certboost._certificate.rounding import confidence, decimal_up, percent_down, percent_up


@pytest.mark.parametrize(
    ("show", "share", "text"),
    [
        (percent_up, 0.13101, "13.2%"),
        (percent_up, 0.05, "5.0%"),
        (percent_up, 0.000121, "0.013%"),
        (percent_up, 1e-300, "0.000000000001%"),
        (percent_down, 0.99999, "99.9%"),
        (percent_down, 0.29, "29.0%"),
        (decimal_up, 0.1973490352, "0.1974"),
        (decimal_up, 0.00012341, "0.0001235"),
        (confidence, 0.05, "95%"),
        (confidence, 0.1, "90%"),
        (confidence, 0.01 / 3, "99.666%"),
        (confidence, 1e-300, "99.999999999999%"),
    ],
)
def test_printing_rounds_against_the_claim(show, share, text):
    assert show(share) == text
