"""The API's browsable page."""

from playwright.sync_api import expect

from tests.api.callers import Caller
from tests.curation.desk import Desk, log_in


def tried(page, summary):
    operation = page.locator(".opblock", has_text=summary)
    operation.get_by_text(summary).click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    return operation.locator(".live-responses-table")


def test_a_curator_gets_a_token_tries_the_api_and_revokes_the_token(page, check_accessibility):
    Desk()
    log_in(page, "ada", "/review/")
    page.goto("/api/v1/docs/")
    page.get_by_role("button", name="Make a new token").click()
    expect(page.locator("#token-text")).not_to_be_empty()
    script = Caller(token=page.locator("#token-text").inner_text())
    assert script.get("account/")["name"] == "ada"

    expect(tried(page, "List the undecided locations")).to_contain_text("Nucleus")
    expect(tried(page, "Revoke your token")).to_contain_text("204")
    script.get("account/", 401)
    check_accessibility(page)


def test_a_visitor_reads_it_on_a_phone(new_page, check_accessibility):
    page = new_page(width=390)
    page.goto("/api/v1/docs/")
    page.get_by_text("Predict the sites of your own sequences").click()
    expect(page.get_by_text("Request body")).to_be_visible()
    check_accessibility(page)
