"""The price of looking at one holdout again.

A later model may depend on all that earlier looks revealed. Fix the user's own randomness: each
possible history of answers then names one model in advance. Give the model at look k the share

    δ / (k (k + 1) a_1 ... a_(k-1)),

where look j could have been answered in a_j ways. The shares of all histories sum to at most δ.

A refusal is an answer too. Counting it in every a_j would tax every look, so it is paid from the
shares of the looks after `MAX_LOOKS`, which are never given. Each of the two kinds of refusal
counts as one of `REFUSAL_ANSWERS`, and so multiplies the total share of the longer histories by at
most 1 + 2 / REFUSAL_ANSWERS. Summed over k ≤ `MAX_LOOKS`, that adds under 8.2e-5 δ, and the
looks that are never given leave δ / (`MAX_LOOKS` + 1).
"""

import math
from collections.abc import Sequence

MAX_LOOKS = 10_000
REFUSAL_ANSWERS = 200_000


def reuse_price(earlier_answers: Sequence[int]) -> float:
    """The cost in nats of the next look, given how many answers each earlier one could have had."""
    look = len(earlier_answers) + 1
    return math.fsum([math.log(look * (look + 1)), *map(math.log, earlier_answers)])
