import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from fsm.alphabet import LETTERS, STANDARD, Sequences, encode, spell
from fsm.decoder import decode
from fsm.machines import (
    ANY,
    Arc,
    SiteMachine,
    acceptor,
    arcs_around,
    compose,
    minimize,
    prune,
    shortest_path,
    transducer,
)
from fsm.profile import GAP_EXTEND, GAP_OPEN, Profile, estimate

pynini = pytest.importorskip("pynini")

PEPTIDE = "MWCHYFWDSGCWHYPF"
SERINE = PEPTIDE.index("S")


def cost(text, machine):
    path = shortest_path(compose(acceptor(text), machine))
    return path and path.cost


@pytest.fixture
def three_sequences():
    """Kleen (2006), 3.2.6: a sequence's own nucleotide costs -10, any other 1.

    Summed by hand, the columns are {A: -30}, {T: -30}, {G, T, C: -8}, {C: -19, G: -8}, and 3 for the rest.
    """
    return compose(*(
        acceptor([{base: -10 if base == own else 1 for base in "ACGT"} | {"-": 0} for own in sequence])
        for sequence in ("ATGC", "ATTC", "ATCG")
    ))  # fmt: skip


def test_composing_acceptors_adds_their_costs(three_sequences):
    assert [cost(text, three_sequences) for text in ("ATGC", "ATCG", "CCAA", "ATG")] == [-87, -76, 12, None]


def test_pruning_keeps_only_the_cheap_arcs(three_sequences):
    pruned = prune(three_sequences, -8)
    assert [pruned.num_arcs(state) for state in pruned.states()] == [1, 1, 3, 2, 0]
    assert prune(three_sequences, -9).num_states() == 0


def test_the_papers_model_aligns_queries_with_gaps(three_sequences):
    arcs = [arc for base in "ACGT" for arc in (Arc(0, 0, base, base), Arc(0, 0, base, "", 5))]
    gaps = transducer([*arcs, Arc(0, 0, "", "-", 5)], 0, [0])
    model = minimize(compose(gaps, prune(three_sequences, 0)))
    assert shortest_path(compose(acceptor("ATGC"), model)) == (-87, [(base, base) for base in "ATGC"])
    assert cost("ATAGC", model) == -87 + 5
    assert shortest_path(compose(acceptor("ATC"), model)) == (
        -30 - 30 + 5 - 19,
        [("A", "A"), ("T", "T"), ("", "-"), ("C", "C")],
    )


def test_composing_transducers_chains_their_symbols():
    first, second = transducer([Arc(0, 1, "A", "T", 1)], 0, [1]), transducer([Arc(0, 1, "T", "G", 2)], 0, [1])
    assert shortest_path(compose(first, second)) == (3, [("A", "G")])
    assert shortest_path(compose(second, first)) is None


def test_minimizing_merges_states_with_the_same_future():
    arcs = [Arc(0, 1, "A", "A", 1), Arc(1, 2, "G", "G", 4), Arc(0, 3, "T", "T", 2), Arc(3, 4, "G", "G", 4)]
    minimal = minimize(transducer(arcs, 0, [2, 4]))
    assert minimal.num_states() == 3
    assert [cost(text, minimal) for text in ("AG", "TG", "A")] == [5, 6, None]


@pytest.mark.parametrize(
    ("query", "expected", "marked"),
    [
        # The peptide's BLOSUM62 diagonal sums to 121, of which its serine has 4.
        (PEPTIDE, -121, [8]),
        ("AAA" + PEPTIDE + "AA", -121, [11]),
        (PEPTIDE.replace("YF", "YAAF"), -121 + 13, [10]),
        (PEPTIDE.replace("S", ""), -117 + 12, []),
        ("", 0, []),
    ],
)
def test_the_site_machine_marks_the_site(query, expected, marked):
    decoded = SiteMachine(Profile.of_sequence(encode(PEPTIDE)), {SERINE}).decode(encode(query))
    assert (decoded.cost, decoded.marked) == (expected, marked)


def rescore(profile, query, positions):
    columns = np.flatnonzero(positions >= 0)
    gaps = np.concatenate([np.diff(columns), np.diff(positions[columns])]) - 1
    return (
        profile.scores[columns, query[positions[columns]]].sum()
        - (GAP_OPEN + gaps[gaps > 0] * GAP_EXTEND).sum()
    )


@given(st.integers(0, 2**32), st.integers(1, 60))
def test_the_decoder_finds_pyninis_shortest_path(seed, columns):
    random = np.random.default_rng(seed)
    ancestor = random.integers(STANDARD, size=columns, dtype=np.uint8)

    def noise(size):
        return random.integers(len(LETTERS), size=size, dtype=np.uint8)

    def descendant():
        return np.where(random.random(columns) < 0.2, noise(columns), ancestor)

    def with_indels(codes):
        for _ in range(random.integers(4)):
            at = random.integers(len(codes) + 1)
            codes = np.concatenate([codes[:at], noise(random.integers(5)), codes[at + random.integers(5) :]])
        return codes

    profile, _ = estimate(np.array([descendant() for _ in range(random.integers(1, 6))]))
    queries = [with_indels(descendant()), with_indels(np.tile(descendant(), 2)), noise(random.integers(30))]
    site = int(random.integers(columns))
    machine = SiteMachine(profile, {site})
    paths = decode(profile, Sequences.pack(map(spell, queries)))
    for query, score, positions in zip(queries, *paths, strict=True):
        decoded = machine.decode(query)
        # Equally short paths can differ, so both are scored anew.
        assert -decoded.cost == score == rescore(profile, query, positions)
        assert rescore(profile, query, decoded.positions) == score
        assert decoded.marked == [position for position in [decoded.positions[site]] if position >= 0]


def test_an_exported_machine_runs_in_openfst_alone(tmp_path):
    (tmp_path / "site.fst").write_bytes(SiteMachine(Profile.of_sequence(encode(PEPTIDE)), {SERINE}).export())
    machine = pynini.Fst.read(tmp_path / "site.fst")
    query = pynini.accep(" ".join("WDSGC"), token_type=machine.input_symbols())
    assert pynini.shortestpath(query @ machine).string(machine.output_symbols()) == ">6 W D S* G C <"


@pytest.mark.parametrize("query", [PEPTIDE, PEPTIDE.replace("YF", "YAAF"), PEPTIDE.replace("DS", "")])
def test_the_diagram_shows_the_machine_that_decodes(query):
    profile = Profile.of_sequence(encode(PEPTIDE))
    arcs = [
        replace(arc, reads=reads)
        for arc in arcs_around(profile, {SERINE}, SERINE, radius=100, residues=STANDARD)
        for reads in (LETTERS if arc.reads == ANY else [arc.reads])
    ]
    drawn = transducer(arcs, ("aligned", 0), [("aligned", profile.columns)])
    assert cost(query, drawn) == SiteMachine(profile, {SERINE}).decode(encode(query)).cost


def test_the_diagram_keeps_the_cheapest_residues():
    arcs = arcs_around(Profile.of_sequence(encode(PEPTIDE)), {SERINE}, SERINE, radius=0, residues=2)
    assert [(arc.writes, arc.cost) for arc in arcs if arc.reads and arc.writes] == [("S*", -4), ("A*", -1)]
