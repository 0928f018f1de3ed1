"""The evidence that errors are likelier than a limit, as the fortune of a gambler who bets so.

Batch t gets a fresh stake of 1/(t(t+1)), so that a long healthy run does not use the fortune up.
Each stake is spread over bets that the odds of an error are ρ times the limit's, and stays in play.
While the limit holds no bet is favourable, so the fortune, which starts at 1, ever reaches 1/δ with
probability at most δ. The proof is in docs/bounds.md.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from certboost._base.arrays import Floats
from certboost._storage.monitor_state import N_BETS

# Each bet's ρ - 1. State files hold the wealth of these very bets.
_EXCESS_ODDS = 2.0 ** np.arange(-5, N_BETS - 5)


def bet(log_wealth: ArrayLike, number: int, n_errors: ArrayLike, n: int, limit: float) -> Floats:
    """The log of each bet's wealth after batch `number`, counted from 1. Bets are the last axis."""
    stake = -math.log(number * (number + 1))
    staked = stake if number == 1 else np.logaddexp(log_wealth, stake)
    won = np.multiply.outer(n_errors, np.log1p(_EXCESS_ODDS))
    return np.asarray(staked + won - n * np.log1p(limit * _EXCESS_ODDS))


def log_evidence(log_wealth: Floats, number: int) -> Floats:
    """The mean wealth of the bets, with the stakes of the batches still to come."""
    in_play = np.logaddexp.reduce(log_wealth, axis=-1) - math.log(N_BETS)
    return np.asarray(np.logaddexp(in_play, -math.log(number + 1)))
