"""The journeys of an external user and of curators."""

import re

import pytest
from playwright.sync_api import expect

from annotation.models.reviews import Review
from tests.curation.desk import PASSWORD, Desk, log_in


@pytest.fixture
def desk(transactional_db):
    return Desk()


def rows(page):
    return page.locator(".worksheet tbody tr")


def press(page, keys):
    page.wait_for_load_state()  # a page that shows may not have its keys bound yet
    for key in keys.split():
        page.keyboard.press(key)


def test_a_visitor_gives_feedback_and_follows_it_until_it_shows(desk, new_page, check_accessibility):
    visitor, curator = new_page(width=390), new_page()
    visitor.goto("/entry/Q00001/")
    visitor.goto(visitor.locator(f"a[href='/feedback/site/{desk.site().pk}/']").first.get_attribute("href"))
    expect(visitor.get_by_label("Position")).to_be_hidden()
    visitor.get_by_label("It lies elsewhere").check()
    visitor.get_by_label("Position").fill("99")
    visitor.get_by_label("Comment").fill("D11A is inactive <b>in vitro</b>")
    visitor.get_by_label("PubMed id").fill("PMID: 123")
    visitor.get_by_role("button", name="Send feedback").click()
    expect(visitor.get_by_role("alert")).to_contain_text("positions 1 to 40")
    check_accessibility(visitor)
    visitor.get_by_label("Position").fill("11")
    visitor.get_by_role("button", name="Send feedback").click()
    expect(visitor.get_by_text("waiting for a curator")).to_be_visible()
    check_accessibility(visitor)
    status = visitor.url
    visitor.goto("/entry/Q00001/")
    expect(visitor.locator("#curation")).not_to_contain_text("D11A")

    log_in(curator, "ada", "/review/feedback/")
    expect(curator.locator("#evidence")).to_contain_text("D11A is inactive <b>in vitro</b>")
    check_accessibility(curator)
    press(curator, "a")
    expect(rows(curator)).to_contain_text("Published")
    press(curator, "o")
    expect(curator).to_have_url(re.compile("/review/site/"))
    expect(curator.locator("tr.selected")).to_contain_text("ACT_SITE")
    press(curator, "c 1 1 Enter")
    expect(curator.locator("tr.corrected")).to_contain_text("11")

    visitor.goto(status)
    expect(visitor.locator("main")).to_contain_text(re.compile("Published.*Corrected to 11", re.S))
    visitor.goto("/entry/Q00001/")
    expect(visitor.locator("#curation")).to_contain_text("D11A is inactive <b>in vitro</b>")
    check_accessibility(visitor)


def test_a_curator_works_the_queue_by_keyboard_and_downloads_the_result(desk, new_page, check_accessibility):
    page = new_page(statuses=(400,))
    log_in(page, "ada", "/review/")
    expect(page.locator("#evidence")).to_contain_text("Experimental")
    press(page, "a r")
    page.keyboard.type("Residue lost")
    press(page, "Enter")
    expect(rows(page).nth(1)).to_contain_text("Rejected")
    press(page, "c 9 9 Enter")
    expect(page.locator("#outcome")).to_contain_text("positions 1 to 40")
    check_accessibility(page)
    press(page, "Backspace Enter x j x a")
    expect(page.locator("tr.accepted")).to_have_count(3)
    press(page, "u")
    expect(page.locator("tr.accepted")).to_have_count(1)
    assert list(Review.objects.order_by("pk").values_list("verdict", "decision__reason")) == [
        *[("accepted", ""), ("rejected", "Residue lost"), ("corrected", "")],
        *[("open", "")] * 2,
    ]

    page.get_by_role("link", name="Decided").click()
    expect(rows(page)).to_have_count(3)
    check_accessibility(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="FT lines").click()
    assert re.findall(r"ACT_SITE +(\d+)", download.value.path().read_text()) == ["10", "9"]

    page.get_by_role("link", name="History").click()
    check_accessibility(page)
    page.get_by_role("button", name="Undo: rejected Q00002").click()
    page.get_by_role("link", name="Unreviewed entries").click()
    expect(page.locator("tr.selected")).to_contain_text("Q00002")
    press(page, "w")
    page.get_by_label("Reason for the whole rule").fill("Too broad")
    check_accessibility(page)
    page.get_by_role("button", name="Reject all 1").click()
    expect(page.get_by_text("Nothing here matches")).to_be_visible()
    press(page, "u")
    expect(rows(page)).to_have_count(1)


def test_the_second_of_two_curators_is_shown_what_the_first_decided(desk, new_page, check_accessibility):
    first, second = new_page(width=390), new_page(statuses=(409,))
    log_in(first, "ada", "/review/locations/")
    log_in(second, "ben", "/review/locations/")
    first.get_by_label("Reason").fill("A secreted protein")
    first.get_by_role("button", name="Reject").click()
    expect(rows(first)).to_contain_text("Rejected")
    check_accessibility(first)
    press(second, "a")
    expect(second.locator("#outcome")).to_contain_text("rejected by ada in the meantime (A secreted protein)")
    assert Review.objects.get().verdict == "rejected"
    press(second, "a")
    expect(rows(second)).to_contain_text("Accepted")
    expect(second.locator("#evidence")).to_contain_text("A secreted protein")


def test_a_curator_changes_the_password(desk, page, check_accessibility):
    log_in(page, "ada", "/password/")
    check_accessibility(page)
    page.get_by_label("Old password").fill(PASSWORD)
    for field in page.get_by_label("New password").all():
        field.fill("another made-up phrase")
    page.get_by_role("button", name="Change password").click()
    page.get_by_role("button", name="Log out").click()
    page.get_by_role("link", name="Log in").click()
    check_accessibility(page)
    log_in(page, "ada", "/review/", "another made-up phrase")
