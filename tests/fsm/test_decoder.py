import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices

from fsm.alphabet import LETTERS, STANDARD, Sequences, encode, spell
from fsm.decoder import decode, decode_copies, decode_lanes
from fsm.profile import BLOSUM62, GAP, GAP_EXTEND, GAP_OPEN, Profile, estimate
from tests.fsm.sequences import mutate, random_sequence


def machine(sequence):
    return Profile.of_sequence(encode(sequence))


def rescore(profile, query, positions):
    columns = np.flatnonzero(positions >= 0)
    read = positions[columns]
    gaps = np.concatenate([np.diff(columns), np.diff(read)]) - 1
    assert (gaps >= 0).all()
    matches = profile.scores[columns, encode(query)[read]].astype(int).sum()
    return matches - (GAP_OPEN + GAP_EXTEND * gaps[gaps > 0]).sum()


def test_the_matrix_is_blosum62():
    published = substitution_matrices.load("BLOSUM62")
    expected = [[published[a][b] for b in LETTERS[:STANDARD]] for a in LETTERS[:STANDARD]]
    assert BLOSUM62[:STANDARD, :STANDARD].tolist() == expected


def test_what_is_no_residue_is_read_as_x():
    assert spell(encode("acU*é-")) == "ACUXXX"


def test_one_sequence_estimates_plain_blosum62():
    codes = encode(LETTERS[:STANDARD])
    assert (estimate(codes[None])[0].scores == BLOSUM62[codes]).all()


def test_a_column_sums_its_residues_in_the_log_semiring():
    profile, frequencies = estimate(np.array([encode("W"), encode("W"), encode("D"), [GAP]], np.uint8))
    # The two W share their weight. W scores 2 log2(2^(11/2) / 2 + 2^(-4/2) / 2) = 9.02, and D 4.09.
    assert frequencies[0, encode("WD")].tolist() == [0.5, 0.5]
    assert profile.scores[0, encode("WD")].tolist() == [9, 4]


def test_gaps_are_affine():
    paths = decode(machine("WWWCCC"), Sequences.pack(["AWWWGGCCCA", "WWCCC", "PPPP", ""]))
    # 3 x 11 + 3 x 9 - (11 + 2); then 2 x 11 + 3 x 9 with no gap.
    assert paths.scores.tolist() == [47, 49, 0, 0]
    assert paths.positions.tolist() == [[1, 2, 3, 6, 7, 8], [-1, 0, 1, 2, 3, 4], [-1] * 6, [-1] * 6]


@pytest.mark.parametrize("seed", range(8))
def test_paths_score_as_biopython_and_as_they_claim(seed):
    rng = np.random.default_rng(seed)
    model = random_sequence(rng, rng.integers(1, 200))
    queries = [random_sequence(rng, rng.integers(1, 60)) + mutate(rng, model, 0.4, 0.06) for _ in range(40)]
    oracle = PairwiseAligner(scoring="blastp", mode="local")
    paths = decode(machine(model), Sequences.pack(queries))
    for query, score, positions in zip(queries, *paths, strict=True):
        assert score == oracle.score(model, query) == rescore(machine(model), query, positions)


def test_a_band_that_holds_the_path_finds_it():
    rng = np.random.default_rng(0)
    model = random_sequence(rng, 300)
    diagonals = np.array([500, 0, -100, 37])
    queries = Sequences.pack(
        random_sequence(rng, max(d, 0)) + mutate(rng, model[max(-d, 0) :]) for d in diagonals
    )
    banded = decode_lanes(machine(model).scores, queries, np.arange(4), diagonals, 64)
    full = decode(machine(model), queries)
    assert (banded.scores == full.scores).all()
    assert (banded.positions == full.positions).all()


def test_each_domain_copy_is_found():
    rng = np.random.default_rng(1)
    domain = random_sequence(rng, 80)
    queries = Sequences.pack([random_sequence(rng, 200), domain + "G" * 20 + domain])
    numbers, paths = decode_copies(machine(domain), queries, least_score=60)
    assert numbers.tolist() == [1, 1]
    assert sorted(paths.positions[:, 0]) == [0, 100]


def test_a_query_of_35000_residues_is_traced_block_by_block():
    rng = np.random.default_rng(2)
    model = random_sequence(rng, 400)
    copy = mutate(rng, model, 0.3, 0.03)
    query = random_sequence(rng, 34_000) + copy + random_sequence(rng, 600)
    paths = decode(machine(model), Sequences.pack([query]))
    assert paths.scores[0] == PairwiseAligner(scoring="blastp", mode="local").score(model, query)
    assert paths.scores[0] == rescore(machine(model), query, paths.positions[0])


def test_scores_beyond_16_bits_do_not_overflow():
    paths = decode(machine("W" * 3500), Sequences.pack(["W" * 3500]))
    assert paths.scores[0] == 11 * 3500
    assert (paths.positions[0] == np.arange(3500)).all()
