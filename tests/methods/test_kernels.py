"""The compiled products against numpy's in double precision, at awkward shapes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from genesift.methods.kernels import wide


@pytest.mark.parametrize("people", [5, 16, 47, 769, 2048, 4101])
@pytest.mark.parametrize(("few", "more"), [(0, 2), (1, 0), (1, 1), (5, 7), (13, 130), (97, 3)])
def test_products_of_long_rows(people, few, more):
    rng = np.random.default_rng(people)
    a, b = rng.standard_normal((more, people), "f"), rng.standard_normal((few, people), "f")
    weights, scale = rng.standard_normal((more, few)), rng.random(people, "f")
    assert_allclose(wide.products(a, b), a.astype(float) @ b.T, atol=1e-3)
    assert_allclose(wide.gram(b), b.astype(float) @ b.T, atol=1e-3, rtol=1e-5)
    assert_allclose(wide.sums(weights, b), weights @ b, atol=1e-4)
    assert_allclose(wide.less(a, weights, b), a - weights @ b, atol=1e-4)
    assert_allclose(wide.less(a, weights, b, scale), a * scale - weights @ b, atol=1e-4)


def test_a_row_gives_the_same_bits_wherever_it_stands():
    rng = np.random.default_rng(0)
    rows, basis = rng.standard_normal((11, 3001), "f"), rng.standard_normal((5, 3001), "f")
    order = rng.permutation(11)[:6]
    assert (wide.project_out(basis, rows)[order] == wide.project_out(basis, rows[order])).all()
