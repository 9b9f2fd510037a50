"""A small made-up installation: kinases in bacteria and animals, with predictions that wait for a curator."""

import msgspec
from django.contrib.auth.models import User
from django.utils import timezone

from annotation.catalog.entries import store_proteins
from annotation.models.predictions import LocationPrediction, Prediction
from annotation.models.runs import Run, TrainedModel
from annotation.results.storing import Rows
from annotation.results.summaries import RunSummary
from learning.annotations import Annotation, RuleEvidence, Site, Status, TemplateEvidence
from learning.localization.results import Homolog, Localization, TermEvidence
from learning.proteins import Feature, Protein

PASSWORD = "a long made-up phrase"
SEQUENCE = "MKTAYIAKQHDISFVKSCFSRQLEERLGLCEVQAPILSRV"  # H10, D11, C18, C30
RULE = RuleEvidence("kinase/0", "IPR000001", "PF00001 = yes", 30, 1, 0.84)
TEMPLATE = TemplateEvidence("P00001", 10, 10, 0.62, True, "YIAKQHDISFV", "YLAK-HDLSFV", 5)


def protein(accession, animal=False, **fields):
    lineage = ("Eukaryota", "Metazoa") if animal else ("Bacteria", "Bacillota")
    defaults = {
        "sequence": SEQUENCE,
        "name": "Made-up kinase",
        "organism": "Mus fictus" if animal else "Bacillus fictus",
        "lineage": lineage,
        "interpro": ("IPR000001", "IPR000002") if animal else ("IPR000001",),
    }
    return Protein(accession, **defaults | fields)


def active_site(score=0.9, position=10):
    return Site("ACT_SITE", position, position, "H", "Proton acceptor", "", "", score, RULE, TEMPLATE)


def zinc(score=0.5):
    return Site("BINDING", 11, 11, "D", "", "Zn(2+)", "ChEBI:CHEBI:29105", score, template=TEMPLATE)


def finished(kind, **parameters):
    return Run.objects.create(kind=kind, state="finished", parameters=parameters)


def store_run(run, predicted):
    rows = Rows()
    for each, sites in predicted:
        rows.add(each, Annotation(each.accession, Status.PREDICTED, tuple(sites), families=each.interpro))
    rows.store(run, RunSummary())
    return run


def annotate(predicted):
    """As if a new model had been published, and had said this."""
    name = f"sites-{TrainedModel.objects.count()}"
    TrainedModel.objects.create(name=name, task="sites", description={}, published=timezone.now())
    return store_run(finished(Run.Kind.ANNOTATE, model=name), predicted)


def account(name, admin=False):
    return User.objects.create_user(name, password=PASSWORD, is_staff=True, is_superuser=admin)


class Desk:
    def __init__(self, entries=3):
        self.proteins = [protein(f"Q{n:05}", animal=n == 3) for n in range(1, entries + 1)]
        self.predicted = [
            (each, [active_site(0.99 - n / 1000), zinc()]) for n, each in enumerate(self.proteins)
        ]
        curated = (
            Feature("ACT_SITE", 11, 11, "Proton acceptor"),
            Feature("BINDING", 11, 11, ligand="Zn(2+)"),
        )
        reviewed = protein("P00001", reviewed=True, features=curated)
        store_proteins([*self.proteins, reviewed])
        store_run(finished(Run.Kind.CROSSVALIDATE, families=[]), [(reviewed, [active_site(), zinc()])])
        self.run = annotate(self.predicted)
        result = Localization(
            *("Q00001", "Nucleus", 0.8, "goasvm", {"Nucleus": 0.8, "Cytoplasm": 0.2}),
            homologs=(Homolog("P00001", 0.62, 1e-20),),
            terms=(TermEvidence("GO:0005634", "nucleus", 0.7),),
        )
        self.location = LocationPrediction.objects.create(
            run=finished(Run.Kind.LOCALIZE),
            entry_id="Q00001",
            checksum=self.proteins[0].checksum,
            location="Nucleus",
            score=0.8,
            result=msgspec.to_builtins(result),
        )
        self.ada, self.ben = account("ada"), account("ben")

    def site(self, accession="Q00001", feature="ACT_SITE"):
        return Prediction.objects.filter(entry=accession, feature=feature).latest("pk")


def log_in(page, name, destination, password=PASSWORD):
    """In a browser, by way of the page that asks for it."""
    page.goto(destination)
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: url.endswith(destination) and "next=" not in url)
