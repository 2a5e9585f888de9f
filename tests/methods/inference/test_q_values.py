import numpy as np
import pytest
from scipy import stats
from scipy.special import log_ndtr

from genesift.methods.inference.q_values import locus_q_values


def alone(log_p, log_odds=None):
    odds = np.zeros(len(log_p)) if log_odds is None else log_odds
    return locus_q_values(log_p, np.arange(len(log_p)), odds)


def test_without_a_prior_they_are_storeys_q_values():
    rng = np.random.default_rng(1)
    p = stats.norm.sf(rng.standard_normal(3000) + 3 * (np.arange(3000) < 600))
    storey = stats.false_discovery_control(p) * 2 * (np.sum(p > 0.5) + 1) / len(p)
    low = storey < 0.5
    assert alone(np.log(p)).q_value[low] == pytest.approx(storey[low])


def test_a_lone_strong_gene_has_no_floor():
    log_p = np.log(np.random.default_rng(2).random(20_000))
    log_p[7] = log_ndtr(-11)
    found = alone(log_p)
    assert found.order[0] == 7
    assert found.q_value[7] == pytest.approx(20_000 * stats.norm.sf(11), rel=0.05)


def test_the_genes_of_one_locus_make_no_room_for_false_ones():
    log_p, lead = np.log(np.random.default_rng(3).random(1000)), np.arange(1000)
    log_p[:50], lead[:50], log_p[50] = -60, 0, np.log(1e-3)
    assert alone(log_p).q_value[50] < 0.1
    found = locus_q_values(log_p, lead, np.zeros(1000))
    assert found.q_value[50] > 0.3
    assert (found.locus_q_value[:50] == found.q_value[0]).all()


@pytest.mark.parametrize("causal", [0, 3, 60])
@pytest.mark.parametrize("spread", [0, 2])
def test_the_false_share_holds_whatever_the_prior(causal, spread):
    rng, shares = np.random.default_rng(causal + spread), []
    true = np.arange(500) < causal
    for _ in range(1500):
        log_p = log_ndtr(-rng.standard_normal(500) - 3 * true)
        selected = alone(log_p, spread * rng.standard_normal(500) - 4).q_value <= 0.1
        shares.append(np.sum(selected & ~true) / max(selected.sum(), 1))
    assert 0.06 < np.mean(shares) < 0.115


def test_the_local_chance_adds_up_to_the_false_loci():
    rng = np.random.default_rng(4)
    true = np.arange(50_000) < 2500
    found = alone(log_ndtr(-rng.standard_normal(50_000) - 3 * true))
    selected = found.q_value <= 0.1
    assert found.false_chance[selected].sum() == pytest.approx(np.sum(selected & ~true), rel=0.2)
    assert found.false_chance[selected].max() < 0.5


def test_untested_rows_come_last_and_count_for_nothing():
    log_p = np.log([1e-9, 0.3, 0.7, 0.9])
    found = alone(np.insert(log_p, 0, np.nan))
    assert found.order.tolist() == [1, 2, 3, 4, 0]
    assert found.q_value[1:] == pytest.approx(alone(log_p).q_value)
    assert np.isnan(found.q_value[0])
    assert np.isnan(alone(np.full(2, np.nan)).q_value).all()
