"""Groups of homologous sequences."""

from collections.abc import Callable

import numpy as np

from fsm.alphabet import Sequences
from fsm.compiled import Ints
from fsm.search import index_references, search_indexed
from fsm.threads import in_threads

LEAST_IDENTITY = 0.30
LEAST_COVERAGE = 0.5  # of the longer sequence, so that a shared domain does not chain families together
_NEIGHBOURS = 8
_PIECE_RESIDUES = 400_000


def cluster(sequences: Sequences, progress: Callable[[int, int], None] = lambda done, total: None) -> Ints:
    """Single linkage. Each sequence gets the number of its cluster's first member.

    A search returns only the nearest few, so it is repeated, blind to a sequence's own cluster, for those
    whose neighbours may have hidden others.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    index, lengths = index_references(sequences), sequences.lengths
    labels = askers = np.arange(sequences.size)

    def link(piece: tuple[int, Sequences]) -> Ints:
        first, part = piece
        own = askers[first : first + part.size]
        hits = search_indexed(part, sequences, index, top=_NEIGHBOURS, labels=(labels[own], labels))
        query = np.repeat(own, np.diff(hits.bounds))
        coverage = hits.coverage * np.minimum(1, lengths[query] / lengths[hits.reference])
        return np.stack([query, hits.reference])[
            :, (hits.identity >= LEAST_IDENTITY) & (coverage >= LEAST_COVERAGE)
        ]

    while len(askers):
        pieces, links = sequences.take(askers).cut(_PIECE_RESIDUES), []
        for found in in_threads(link, pieces):
            links.append(found)
            progress(len(links), len(pieces))
        edges = np.concatenate(links, axis=1)
        graph = coo_array((np.ones(edges.shape[1]), tuple(labels[edges])), shape=(sequences.size,) * 2)
        components = connected_components(graph, directed=False)[1][labels]
        _, firsts, inverse = np.unique(components, return_index=True, return_inverse=True)
        labels = firsts[inverse]
        askers = np.flatnonzero(np.bincount(edges[0], minlength=sequences.size) >= _NEIGHBOURS)
    return labels
