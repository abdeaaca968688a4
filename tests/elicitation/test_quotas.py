"""The estimator and the bound behind `planned`, against exact laws and numerical inversion."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from prefopt.elicitation.noisy.quotas import Race, estimator, failure_bound, tail_bound
from prefopt.elicitation.queries import Space

PAIR = Space(1, 2, 1)
ONE_QUESTION = PAIR.query_vectors(np.array([[0]]), np.array([[1]]))


def noise_cdf(error, wins, losses):
    """ln Gamma(l) − ln Gamma(k), centred, is the logit of a Beta(l, k) variable less a constant."""
    return stats.beta(losses, wins).cdf(special.expit(error + special.digamma(losses) - special.digamma(wins)))


def test_the_estimate_averages_to_the_digamma_formula():
    runs, rng = 200_000, np.random.default_rng(0)
    race = Race(np.full((runs, 2), 2))
    for answer in "WWLWL":
        race.advance(np.arange(runs), np.tile([answer == "W", answer == "L"], (runs, 1)).astype(int), rng)
    assert not race.open.any()
    assert race.log_odds().mean() == pytest.approx(13 / 12, abs=0.005)


@pytest.mark.parametrize("logit", [0.0, -1.0, 3.0])
@pytest.mark.parametrize("batch", [1, 4, 60])
def test_the_error_has_one_law_whatever_the_odds_and_the_batches(logit, batch):
    runs, rng = 20_000, np.random.default_rng(batch)
    race = Race(np.tile([5, 3], (runs, 1)))
    while len(waiting := np.flatnonzero(race.open.any(axis=1))):
        wins = rng.binomial(batch, special.expit(logit), len(waiting))
        race.advance(waiting, np.c_[wins, batch - wins], rng)
    assert stats.kstest(race.log_odds() - logit, noise_cdf, args=(5, 3)).pvalue > 0.001


def test_one_question_needs_fewer_answers_than_by_chernoff_and_no_fewer_than_it_truly_does():
    def chernoff(k):
        tilt = np.linspace(0, k, 2000)[1:-1]
        return 2 * np.exp(special.gammaln(k + tilt) + special.gammaln(k - tilt) - 2 * special.gammaln(k) - tilt).min()

    def least(bound):
        return next(k for k in range(1, 50) if bound(k) <= 0.1)

    assert least(chernoff) == 13
    assert least(lambda k: 2 * noise_cdf(-1, k, k)) == 6
    assert 6 <= least(lambda k: failure_bound(PAIR, ONE_QUESTION, np.array([[k, k]]), 0.5)) <= 9


@given(st.integers(1, 3000), st.integers(1, 3000), st.floats(0.01, 5))
def test_the_bound_covers_one_question_exactly(wins, losses, epsilon):
    exact = noise_cdf(-2 * epsilon, wins, losses) + noise_cdf(-2 * epsilon, losses, wins)
    assert failure_bound(PAIR, ONE_QUESTION, np.array([[wins, losses]]), epsilon) >= exact


def bound_and_truth(loadings, wins, losses, deviations):
    """The bound on a weighted sum's tail, and that tail by inverting the exact characteristic function."""
    variance = loadings**2 @ (special.polygamma(1, losses) + special.polygamma(1, wins))
    skew = loadings**3 @ (special.polygamma(2, losses) - special.polygamma(2, wins))
    kurtosis = loadings**4 @ (special.polygamma(3, losses) + special.polygamma(3, wins))
    largest, level = np.max(abs(loadings) / np.minimum(wins, losses)), deviations * variance**0.5
    frequency = np.linspace(1e-9, 40 / variance**0.5, 1500)
    tilt = 1j * np.outer(frequency, loadings)
    cumulant = special.loggamma(losses + tilt) + special.loggamma(wins - tilt)
    cumulant -= (
        special.gammaln(losses) + special.gammaln(wins) + tilt * (special.digamma(losses) - special.digamma(wins))
    )
    integrand = np.exp(cumulant.sum(axis=1) - 1j * frequency * level).imag / frequency
    bound = tail_bound(*np.array([[variance], [skew], [kurtosis], [largest]]), level)[0]
    return bound, 0.5 + integrate.trapezoid(integrand, frequency) / np.pi


@given(st.integers(0, 10**6), st.integers(2, 12), st.sampled_from([3, 10, 200]), st.floats(0.5, 4.5))
def test_the_bound_covers_weighted_sums(seed, questions, most, deviations):
    rng = np.random.default_rng(seed)
    bound, truth = bound_and_truth(rng.normal(size=questions), *rng.integers(1, most, (2, questions)), deviations)
    assert bound >= truth > 0


def test_the_bound_is_nearly_tight_for_a_real_design():
    rng = np.random.default_rng(0)
    bound, truth = bound_and_truth(rng.normal(size=150), *rng.integers(20, 60, (2, 150)), 3.5)
    assert truth <= bound <= 1.15 * truth


def test_the_estimator_is_unbiased_and_the_union_bound_holds():
    space, rng = Space(1, 3, 2), np.random.default_rng(0)
    matrix, quotas = space.query_vectors(*rng.integers(3, size=(2, 14, 2))), rng.integers(4, 30, (14, 2))
    mapping, reward = estimator(space, matrix, quotas), rng.normal(size=6)
    assert space.centred(mapping @ (matrix @ reward)) == pytest.approx(space.centred(reward))
    noise = (np.log(rng.standard_gamma(quotas, (100_000, 14, 2))) - special.digamma(quotas)) @ [-1, 1]
    failures = (np.ptp((noise @ mapping.T).reshape(-1, 2, 3), axis=2).max(axis=1) / 2 > 0.25).mean()
    assert 0 < failures <= failure_bound(space, matrix, quotas, 0.25) <= 2 * failures
