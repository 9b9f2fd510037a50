import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from learning.language.attention import LANES, attend


@given(st.integers(1, 100), st.sampled_from([16, 24, 64]), st.sampled_from([0.1, 1, 8]))
def test_the_kernel_is_rotary_attention(length, size, scale):
    random = np.random.default_rng(length)
    tokens = length + -length % LANES
    projections = random.normal(0, scale, (tokens, 3, 2, size)).astype(np.float32)
    angles = random.uniform(0, 7, (tokens, size // 2)).astype(np.float32)

    # A pair of dimensions is a complex number, and its position turns it.
    turned = (projections[..., : size // 2] + 1j * projections[..., size // 2 :]) * np.exp(1j * angles)[
        :, None, None
    ]
    scores = np.einsum("qhd,khd->hqk", turned[:length, 0], turned[:length, 1].conj()).real / np.sqrt(size)
    expected = np.einsum("hqk,khd->qhd", softmax(scores, axis=2), projections[:length, 2])

    found = attend(projections, length, np.cos(angles), np.sin(angles))
    np.testing.assert_allclose(found[:length], expected, atol=2e-4 * scale)
