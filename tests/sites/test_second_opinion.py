"""What becomes of a head's calls. This head calls one kind of residue, and the forest believes it."""

import numpy as np
import pytest

from learning.language.head import Calls
from learning.proteins import Protein
from learning.sites.calibrator import Calibrator
from learning.sites.candidates import gather
from learning.sites.experiment import train
from learning.sites.language import _COLUMNS, SecondOpinion
from learning.sites.reports import Reporter
from tests.sites.families import NUCLEOPHILE, member, put, relative

FUSION = relative(1, 50) + relative(9, 0) * 2  # too little of it is like a template to be beyond doubt


class Head:
    roles = ("Proton acceptor",)

    def __init__(self, letter="W"):
        self.letter, self.asked = letter, []

    def predict(self, sequences, embedder, progress):
        self.asked += sequences
        for sequence in sequences:
            yield Calls(0.9 * (np.array(list(sequence)) == self.letter), np.zeros(len(sequence), int))


class Believer:
    def probabilities(self, table):
        return table[:, [_COLUMNS.index("head"), _COLUMNS.index("score")]].max(axis=1)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train([member(1, number) for number in range(20)], tmp_path_factory.mktemp("opinion") / "model")


def annotate(model, sequence, head):
    candidates = gather([Protein("SIM_query", sequence)], model.templates, model.rules)
    calibrator = Calibrator.load(model.folder / "calibrator")
    scores = SecondOpinion(head, Believer(), None).score(candidates, calibrator, model.templates)
    return Reporter(candidates, model.templates, model.thresholds("combined", 0.5)).combined(scores)[0]


def test_a_site_without_a_homolog_says_that_it_rests_on_the_language_model(model):
    (site,) = annotate(model, "MKTAYIAKWRQ", Head()).sites
    assert (site.start, site.description, site.language_model_only) == (9, "Proton acceptor", True)


def test_a_close_homolog_leaves_no_doubt(model):
    head = Head()
    assert annotate(model, relative(1, 50), head).sites
    assert not head.asked


def test_a_partial_homolog_keeps_its_template_and_role(model):
    head = Head("S")
    sites = annotate(model, FUSION, head).sites
    (site,) = (site for site in sites if site.start == NUCLEOPHILE)
    assert head.asked
    assert (site.description, site.language_model_only) == ("Nucleophile", False)


def test_a_lost_site_is_never_overruled(model):
    head = Head()
    annotation = annotate(model, put(FUSION, NUCLEOPHILE, "W"), head)
    assert [lost.position for lost in annotation.lost] == [NUCLEOPHILE]
    assert not head.asked


@pytest.mark.parametrize(("evalue", "alone"), [(1e-20, False), (5.0, True)])
def test_a_template_that_gave_no_chance_is_cited_only_if_it_is_a_homolog(model, evalue, alone):
    class Sceptic:
        def probabilities(self, candidates):
            return np.zeros(len(candidates.evidence))

    candidates = gather([Protein("SIM_query", FUSION)], model.templates, model.rules)
    candidates.hits.evalue[:] = evalue
    scores = SecondOpinion(Head("S"), Believer(), None).score(candidates, Sceptic(), model.templates)
    (annotation,) = Reporter(candidates, model.templates, model.thresholds("combined", 0.5)).combined(scores)
    (site,) = (site for site in annotation.sites if site.start == NUCLEOPHILE)
    assert (site.language_model_only, site.template is None) == (alone, alone)
    assert site.description == ("Proton acceptor" if alone else "Nucleophile")
