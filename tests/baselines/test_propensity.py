"""These tests check the inverse propensities against the formula of Jain et al. (2016)."""

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import inverse_propensity


def test_follows_the_papers_formula():
    counts = np.array([100, 10, 1, 0])
    Y = csr_array(np.arange(100)[:, None] < counts)
    expected = 1 + (np.log(100) - 1) * 3.6**0.6 * (counts + 2.6) ** -0.6
    np.testing.assert_allclose(inverse_propensity(Y, 0.6, 2.6), expected)


def test_two_documents_do_not_make_rare_labels_lighter():
    np.testing.assert_array_equal(inverse_propensity(csr_array([[1, 1], [1, 0]])), [1, 1])
