import numpy as np
import pytest

from fsm.alphabet import LETTERS, STANDARD, Sequences, encode
from fsm.profile import BLOSUM62
from fsm.search import search
from learning.localization.alignment import GAP_EXTEND, GAP_OPEN, align, align_with_itself
from learning.localization.profiles import (
    FIRST_COLUMNS,
    LAST_COLUMNS,
    from_psiblast,
    profile_of,
    search_profiles,
)
from tests.fsm.sequences import mutate, random_sequence


def alone(sequence):
    return profile_of(encode(sequence)[None])


def plain_score(x, y):
    """Smith and Waterman's definition, which tries every gap length at every cell."""
    best = np.zeros((len(x) + 1, len(y) + 1))
    for i in range(1, len(x) + 1):
        for j in range(1, len(y) + 1):
            match = x[i - 1, :20] @ y[j - 1, 20:] + y[j - 1, :20] @ x[i - 1, 20:]
            gaps = [best[i - k, j] - GAP_OPEN - k * GAP_EXTEND for k in range(1, i + 1)]
            gaps += [best[i, j - k] - GAP_OPEN - k * GAP_EXTEND for k in range(1, j + 1)]
            best[i, j] = max(0, best[i - 1, j - 1] + match, *gaps)
    return best.max()


def test_a_column_scores_each_ones_frequencies_against_the_others_scores():
    x, y = np.zeros((2, 1, 40), np.float32)
    x[0, [0, 1, 20, 21]] = 0.5, 0.5, 4, -2
    y[0, [0, 1, 20, 21]] = 0.75, 0.25, 6, 2
    assert align([x], [y])[0, 0] == (0.5 * 6 + 0.5 * 2) + (0.75 * 4 - 0.25 * 2)


def test_single_sequences_align_at_twice_blosum62_with_affine_gaps():
    # Eight W against W at 11 each, and a gap of two at 11 + 2.
    assert align([alone("WWWWGGWWWW")], [alone("WWWWWWWW")])[0, 0] == 2 * (8 * 11 - 13)
    assert align_with_itself(alone("WC")) == 2 * (11 + 9)


def test_the_kernel_agrees_with_the_plain_definition_across_lanes_and_batches():
    rng = np.random.default_rng(0)
    ancestor = random_sequence(rng, 24)

    def relative():
        sequence = mutate(rng, ancestor, 0.1, 0.15)[rng.integers(6) :]
        return profile_of(np.array([encode(mutate(rng, sequence, 0.2, 0)) for _ in range(3)]))

    queries, targets = [relative(), alone("W")], [relative() for _ in range(69)] + [alone("P")]
    expected = [[plain_score(query, target) for target in targets] for query in queries]
    assert align(queries, targets) == pytest.approx(np.array(expected), rel=1e-5, abs=1e-4)


def test_without_homologs_a_profile_is_its_sequence_and_blosum62():
    (profile,) = search_profiles(Sequences.pack(["ACDW"]), Sequences.pack([]))
    assert (profile[:, :STANDARD] == np.eye(STANDARD)[encode("ACDW")]).all()
    assert (profile[:, STANDARD:] == BLOSUM62[encode("ACDW"), :STANDARD]).all()


def test_the_second_round_reaches_a_homolog_that_the_query_alone_misses():
    rng = np.random.default_rng(4)
    ancestor = random_sequence(rng, 120).replace("W", "A")
    query, remote = (mutate(rng, ancestor, 0.5, 0) for _ in range(2))
    remote = remote[:60] + "W" + remote[61:]
    family = [mutate(rng, ancestor, 0.05, 0) for _ in range(8)]
    queries, references = Sequences.pack([query]), Sequences.pack([*family, remote])
    assert len(family) not in search(queries, references).reference
    assert search_profiles(queries, references)[0][60, LETTERS.index("W")] > 0


def test_a_long_protein_keeps_both_ends():
    profile = alone("M" * FIRST_COLUMNS + "A" * 35_000 + "L" * LAST_COLUMNS)
    assert (profile == alone("M" * FIRST_COLUMNS + "L" * LAST_COLUMNS)).all()


def test_psiblasts_columns_are_reordered_and_an_empty_row_is_the_residue_itself():
    letters = LETTERS[:STANDARD][::-1]
    profile = from_psiblast("VC", letters, [range(20)] * 2, [[74, 25] + [0] * 18, [0] * 20])
    assert profile[0, encode("VY")] == pytest.approx([74 / 99, 25 / 99])
    assert profile[1, LETTERS.index("C")] == 1
    assert profile[0, STANDARD:].tolist() == list(range(19, -1, -1))
