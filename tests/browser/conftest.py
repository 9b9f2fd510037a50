"""Headless Chromium on a live server. A console error or a request to another host fails the test."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connections
from playwright.sync_api import expect, sync_playwright

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser(program):
    executable = program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    # Playwright keeps an event loop running in this thread, which Django takes for asynchronous code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        browser = playwright.chromium.launch(executable_path=executable, args=OFFLINE)
        yield browser
        browser.close()
        connections.close_all()


@pytest.fixture
def new_page(browser, live_server, transactional_db):
    """Opens a page with cookies of its own. `statuses` are the HTTP errors that the test provokes."""
    contexts, faults = [], []

    def stop(route):
        faults.append(f"request to {route.request.url}")
        route.abort()

    def open_page(statuses=(), width=1280):
        def log(message):
            if message.type == "error" and not any(f"status of {code} " in message.text for code in statuses):
                faults.append(f"{message.text} ({message.location['url']})")

        context = browser.new_context(
            base_url=live_server.url,
            viewport={"width": width, "height": 900},
            permissions=["clipboard-read", "clipboard-write"],
        )
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.route(lambda url: not url.startswith(f"{live_server.url}/"), stop)
        page = context.new_page()
        page.on("console", log)
        page.on("pageerror", lambda error: faults.append(str(error)))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def check_accessibility():
    """Fails on what axe-core rates serious or critical, and on a page wider than its window."""
    axe = Axe()

    def check(page):
        findings = [
            f"{violation['id']}: {node['html']}\n{node['failureSummary']}"
            for violation in axe.run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert not findings, f"{page.url}\n" + "\n".join(findings)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url

    return check
