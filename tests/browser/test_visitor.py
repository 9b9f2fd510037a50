"""What a visitor without an account does, in a real browser."""

import pytest
from playwright.sync_api import expect

from annotation.jobs.kinds.sites import launch_cross_validation
from annotation.jobs.steps import work_off
from annotation.models.runs import Run
from annotation.results.summaries import summary_of


def test_a_visitor_goes_from_the_overview_to_a_site_and_its_rule(page, world, check_accessibility):
    page.goto("/")
    expect(page.locator("#roc .scatterlayer .trace")).to_have_count(6)  # three curves, three points
    check_accessibility(page)
    scored = summary_of(world.cross_validation).evaluation.feature("ACT_SITE").methods["rules"]
    found = page.locator('[data-method="rules"] [data-figure="tp"]')
    page.get_by_label("Threshold").press("End")
    assert scored.curve.at(1).tp != scored.counts.tp
    expect(found).to_have_text(str(scored.curve.at(1).tp))
    page.get_by_role("button", name="Reset").click()
    expect(found).to_have_text(str(scored.counts.tp))

    page.get_by_role("heading", level=1).click()
    page.keyboard.press("/")
    page.keyboard.type(world.reviewed.lower())
    page.keyboard.press("Enter")
    length = len(world.protein(world.reviewed).sequence)
    whole = f"1\N{EN DASH}{length} of {length}"
    expect(page.locator("#viewer .range")).to_have_text(whole)
    check_accessibility(page)

    row = page.locator("#site-1")
    row.get_by_role("button").click()
    expect(row).to_have_class("selected")
    highlight = page.locator("#viewer .highlight").first.bounding_box()
    beneath = page.locator("#viewer .letter").evaluate_all(
        """(letters, box) => letters.filter((letter) => {
            const { left, right } = letter.getBoundingClientRect();
            return left >= box.x && right <= box.x + box.width;
        }).map((letter) => letter.textContent)""",
        highlight,
    )
    assert beneath == [row.locator(".context mark").inner_text()]
    page.locator("#viewer .canvas").press("0")
    expect(page.locator("#viewer .range")).to_have_text(whole)
    page.locator('#viewer .mark[data-row="site-2"]').last.click()
    expect(page.locator("#site-2")).to_have_class("selected")

    page.get_by_role("button", name="Copy FT lines").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").startswith("FT   ")

    row.locator('a[href^="/family/"]').click()
    expect(page.locator("svg.tree")).to_be_visible()
    check_accessibility(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download for OpenFst").click()
    assert download.value.path().stat().st_size > 1000


def test_a_visitor_submits_sequences_and_watches_them_finish(page, world, check_accessibility, tmp_path):
    upload = tmp_path / "proteins.fasta"
    upload.write_text(world.fasta())
    page.goto("/predict/")
    check_accessibility(page)
    page.get_by_label("Or upload a file").set_input_files(upload)
    page.get_by_role("button", name="Predict").click()
    expect(page.get_by_text("Waiting for a free worker")).to_be_visible()

    work_off(Run.objects.get(kind="submission"))
    expect(page.get_by_role("region", name="Results")).to_be_visible()
    check_accessibility(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="TSV").click()
    assert f"{world.unreviewed}\tACT_SITE" in download.value.path().read_text()
    page.get_by_role("link", name=world.unreviewed).click()
    expect(page.locator("#viewer .mark").first).to_be_visible()


def test_a_running_cross_validation_turns_into_its_results(page, world, check_accessibility):
    run = launch_cross_validation({"method": "rules", "folds": 2})
    page.goto(f"/runs/{run.pk}/")
    expect(page.get_by_role("heading", name="Waiting")).to_be_visible()
    check_accessibility(page)
    work_off(run)
    expect(page.locator("#roc .scatterlayer")).to_be_visible()

    page.get_by_role("link", name="Compare").click()
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("combined → rules")).to_be_visible()
    check_accessibility(page)


def test_the_plots_of_a_running_cross_validation_follow_its_steps(page, world):
    run = world.cross_validation
    unfinished = Run.objects.filter(pk=run.pk)
    unfinished.update(state="running", summary={"proteins": run.summary["proteins"]})
    page.goto(f"/runs/{run.pk}/")
    assert page.locator("#roc").count() == 0
    unfinished.update(summary=run.summary)
    expect(page.locator("#roc .scatterlayer .trace")).to_have_count(6)
    expect(page.get_by_text("So far:")).to_be_visible()


def test_markup_in_a_target_stays_text_in_the_plots(page, world):
    label = '<a href="/x">a</a> &lt; %{x}'
    run = world.cross_validation
    for score in run.summary["evaluation"]["targets"]:
        score["target"]["description"] = label
    run.save()
    page.goto("/")
    expect(page.locator("#by-target .ytick").first).to_contain_text(label)
    assert page.locator("#by-target svg a").count() == 0


@pytest.mark.parametrize("address", ["/", "/entry/{}/", "/family/SIM_F00001/", "/search/?q=enzyme"])
def test_pages_fit_a_phone(new_page, world, check_accessibility, address):
    page = new_page(width=360)
    page.goto(address.format(world.reviewed))
    check_accessibility(page)
