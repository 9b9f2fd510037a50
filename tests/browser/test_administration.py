"""An admin's journey, from an empty installation to a curator at work."""

import re

from msgspec.structs import replace
from playwright.sync_api import expect

from annotation.formats.writers import write_results
from annotation.jobs.steps import work_off
from annotation.models.runs import ACTIVE, Run
from learning.annotations import Annotation, Status
from learning.simulation import simulate
from tests.curation.desk import account, log_in


def work():
    while run := Run.objects.filter(state__in=ACTIVE).first():
        assert work_off(run).state == "finished", run.failures()


def test_an_admin_imports_evaluates_trains_and_brings_in_a_curator(
    page, new_page, check_accessibility, settings, tmp_path
):
    def go(link):
        page.get_by_role("link", name="Manage", exact=True).click()
        page.get_by_label("Administration").get_by_role("link", name=link, exact=True).click()

    def launch():
        page.get_by_role("button", name="Launch").click()
        expect(page).to_have_url(re.compile(r"/runs/\d+/$"))

    settings.DATA_DIR = tmp_path / "data"
    entries = tmp_path / "simulated.dat"
    with entries.open("w") as file:
        proteins = (replace(each, taxon_id=None) for each in simulate(families=2, members=30))
        write_results(
            file, "uniprot", ((p, Annotation(p.accession, Status.NO_HOMOLOG)) for p in proteins), ""
        )
    account("root", admin=True)
    log_in(page, "root", "/manage/")

    go("Import files")
    page.get_by_label("Files").set_input_files(entries)
    launch()
    work()

    go("Cross-validate")
    page.get_by_label("Folds").fill("2")
    check_accessibility(page)
    launch()
    page.get_by_role("button", name="Cancel run").click()
    page.get_by_role("button", name="Resume run").click()
    go("Runs")
    expect(page.get_by_role("progressbar")).to_be_visible()
    check_accessibility(page)
    work()
    expect(page.get_by_role("row", name="Cross-validation")).to_contain_text("Finished")

    go("Train and publish")
    launch()
    work()
    go("Models")
    expect(page.get_by_role("row", name="sites-")).to_contain_text("In use")
    check_accessibility(page)

    go("Users")
    page.get_by_label("Name", exact=True).fill("kim")
    page.get_by_role("button", name="Add").click()
    password = page.locator("#new-password").text_content()
    page.set_viewport_size({"width": 390, "height": 800})
    check_accessibility(page)
    curator = new_page()
    log_in(curator, "kim", "/review/", password)
    expect(curator.locator("tr.selected")).to_contain_text("SIM_")
    expect(curator.get_by_role("link", name="Manage")).to_have_count(0)
