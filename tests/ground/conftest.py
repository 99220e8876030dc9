import shutil

import pytest

from tests.ground.support import Aircraft

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


# Not for the whole session: Playwright keeps an event loop running in the main thread.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("there is no Chromium on PATH to drive the page")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=QUIET) as it,
    ):
        yield it


@pytest.fixture
def page(browser):
    """A tab in which any script error, breach of the security policy or outside request fails the test."""
    faults = []
    with browser.new_context(
        viewport={"width": 1280, "height": 800}, locale="en-GB", timezone_id="UTC"
    ) as tabs:
        tabs.set_default_timeout(60_000)
        tab = tabs.new_page()
        tab.on("pageerror", lambda error: faults.append(error.stack))
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        tab.on("request", lambda asked: "//127.0.0.1:" in asked.url or faults.append(asked.url))
        yield tab
    assert not faults


@pytest.fixture
def aircraft(tmp_path):
    with Aircraft(tmp_path / "aircraft") as one:
        yield one
