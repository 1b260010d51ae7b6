"""What the dashboard's tests share."""

import io
import re
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

import numpy as np

import qreuse_core

# Only keeps a failure finite. A first experiment has to wait for the kernels to compile.
PATIENCE_MS = 30_000

TINY = {
    "mdp": {"kind": "chain", "horizon": 3},
    "algorithms": [{"kind": "ucb_h"}, {"kind": "max_optimal"}],
    "episodes": 20,
    "seeds": 3,
}
LAKE = {"kind": "gymnasium", "id": "FrozenLake-v1", "discount": 0.95, "continuing": True}
# Ids count from 1. Action 2 leads to the second state, where it pays.
STEPS = b"state,action,next_state,probability,reward\n1,1,1,1,0\n1,2,2,1,0\n2,1,1,1,0\n2,2,2,1,1\n"

# 2 MDPs × 3 bonuses × 3 algorithms. PSRL has no `c`, so 4 of the 18 arms are repeats.
SWEEP = {
    "name": "Bonuses on two chains",
    "mdp": {"kind": "chain", "horizon": 4},
    "algorithms": [{"kind": "ucb_h"}, {"kind": "max_optimal"}, {"kind": "psrl"}],
    "episodes": 60,
    "seeds": 6,
    "sweep": [
        {"mdp.states": [3, 4]},
        {"algorithms.*.c": [0.001, 0.002, 1]},
    ],
}

# Firefox logs it when the page no longer wants an answer that it had begun to read.
_GIVEN_UP = re.compile(".*“AbortError: ")
_EDITOR = "ace.edit(document.querySelector('.editor'))"
_PASTE = """(area, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    area.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""
_REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`CSP: ${event.violatedDirective}`))"""
_COUNT_FETCHES = """{
    const original = fetch;
    window.fetches = 0;
    window.fetch = (...given) => (fetches++, original(...given));
}"""


class Tab:
    """A page, with a record of all that it should not have done."""

    def __init__(self, page):
        self.page = page
        self._root, self._errors, self._requests, self._allowed = None, [], [], [_GIVEN_UP]
        page.add_init_script(_REPORT_VIOLATIONS)
        page.add_init_script(_COUNT_FETCHES)
        page.on("console", self._on_console)
        page.on("pageerror", lambda error: self._errors.append(str(error)))
        page.on("request", lambda request: self._requests.append(request.url))

    def open(self, stack, route="/", root=None):
        """`route` may be an experiment's path in the API. `root` is where a proxy serves it."""
        self._root = root or stack.url
        self.page.goto(f"{self._root}/#{route.removeprefix('/v1')}")

    def allow(self, failure):
        """Chromium logs every failed request, so a test names the status or error it provokes."""
        self._allowed.append(re.compile(f"Failed to load resource: .*(?:{failure})"))

    def complaints(self):
        errors = [text for text in self._errors if not any(p.match(text) for p in self._allowed)]
        own = (f"{self._root}/", f"blob:{urljoin(self._root, '/')}")
        return errors + [url for url in self._requests if not url.startswith(own)]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def status(self):
        return self.page.locator(".overview .badge")

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label, exact=True).select_option(label=option)

    def upload(self, button, name, content):
        with self.page.expect_file_chooser() as chooser:
            self.button(button).press("Enter")
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})

    def type(self, label, text):
        """Key by key, in place of a field's text."""
        field = self.page.get_by_label(label, exact=True)
        field.press("Control+a")
        field.press_sequentially(text)

    def unfold(self, card, title="More fields"):
        self.card(card).get_by_text(title, exact=True).press("Enter")

    def stored_spec(self, stack):
        """Of the experiment whose page has opened."""
        self.page.wait_for_url(re.compile("/experiments/[0-9a-f]{16}"))
        return stack.get(f"/v1/experiments/{id_of(self.page.url)}/spec")

    def paste(self, text):
        """In place of the editor's text."""
        area = self.page.locator(".editor textarea")
        area.press("Control+a")
        area.evaluate(_PASTE, text)

    def text(self):
        self.page.locator(".editor").wait_for()
        return self.page.evaluate(f"{_EDITOR}.getValue()")

    def before_caret(self):
        place = f"{_EDITOR}.session.doc.positionToIndex({_EDITOR}.getCursorPosition())"
        return self.page.evaluate(f"{_EDITOR}.getValue().slice(0, {place})")

    def look_again(self):
        """As when the reader returns to the tab, which ends every poll's rest."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def saver(self, group, name):
        within = self.page.get_by_role("group", name=group)
        return within.get_by_role("button", name=name, exact=True)

    def download(self, group, name):
        """Returns the file's name and its bytes."""
        with self.page.expect_download() as download:
            self.saver(group, name).press("Enter")
        return download.value.suggested_filename, Path(download.value.path()).read_bytes()

    def fetches_within_a_minute(self):
        """How many requests a minute brings, on the clock of `page.clock.install()`."""
        before = self.page.evaluate("fetches")
        self.page.clock.run_for(60_000)
        return self.page.evaluate("fetches") - before

    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")

    def _on_console(self, message):
        if message.type == "error":
            self._errors.append(message.text)


@contextmanager
def watched_tab(browser):
    with browser.new_context(viewport={"width": 1200, "height": 900}, locale="en-GB") as context:
        context.set_default_timeout(PATIENCE_MS)
        tab = Tab(context.new_page())
        yield tab
        assert not tab.complaints(), tab.complaints()


def column(card, title):
    """The cells under a heading."""
    return card.locator(f'tbody td[data-label="{title}"]')


def lake_table(columns=slice(None)):
    file = io.BytesIO()
    np.save(file, np.array(qreuse_core.solve(LAKE).q)[:16, columns])
    return file.getvalue()


def drawn(picture):
    """Whether the browser can decode an image."""
    return picture.evaluate("image => image.decode().then(() => image.naturalWidth > 0)")


def figure(cell):
    """The number on a cell's first line."""
    return float(cell.inner_text().strip().splitlines()[0].replace(",", "").replace("−", "-"))


def unique():
    """A tag that no other test's experiments have."""
    return uuid.uuid4().hex[:12]


def id_of(path):
    return path.rpartition("/")[2]
