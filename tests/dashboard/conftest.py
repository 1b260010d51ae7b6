"""Headless browsers, watched: a test fails on any console error or request to another origin."""

from contextlib import ExitStack
from functools import cache, partial

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import PAPER, require
from tests.dashboard.helpers import PATIENCE_MS, SWEEP, watched_tab
from tests.fixtures.kept import RELEASES, restore
from tests.stack import Stack, find_program

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


# Not for the whole run: Playwright's event loop would be in the way of other packages' tests.
@pytest.fixture(scope="package")
def launched(downloads):
    """Start a browser once, by its program's name."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, ExitStack() as cleanup:

        @cache
        def launch(name):
            require(name)
            start = partial(playwright.chromium.launch, args=FLAGS)
            if name == "firefox-esr":
                # This channel drives an unpatched Firefox, by WebDriver BiDi.
                start = partial(playwright.firefox.launch, channel="moz-firefox")
            browser = start(executable_path=find_program(name), downloads_path=downloads)
            return cleanup.enter_context(browser)

        yield launch


@pytest.fixture(scope="package")
def browser(launched):
    """Chromium's engine without its windows, which take longer to open than most tests to run."""
    return launched("chromium-headless-shell")


@pytest.fixture
def tab(browser):
    with watched_tab(browser) as tab:
        yield tab


@pytest.fixture
def page(tab):
    return tab.page


@pytest.fixture(scope="package")
def paper(browser, one_service):
    """The path of the paper's experiment, finished."""
    return one_service.run(PAPER)


@pytest.fixture(scope="package")
def sweep(browser, one_service):
    return one_service.run(SWEEP)


@pytest.fixture(scope="package")
def upgraded(browser, tmp_path_factory):
    """A service without workers on a release's database, and what that release answered."""
    with Stack(tmp_path_factory.mktemp("idle")) as stack:
        kept = restore(stack.settings, RELEASES / "42d0529")
        stack.fork_service(workers=0)
        yield stack, kept


@pytest.fixture(scope="package")
def idle_service(upgraded):
    """Its experiments change only when a test changes them."""
    return upgraded[0]


@pytest.fixture
def without_pictures(tab):
    """The form's pictures are slow to draw, and are left empty. A half-filled form is refused."""
    tab.allow("422")
    for picture in "mdps/plot", "editor/policy":
        tab.page.route(f"**/v1/{picture}*", lambda route: route.fulfill())
