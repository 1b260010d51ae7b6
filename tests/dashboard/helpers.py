"""What the dashboard's tests share."""

import re
import uuid
from pathlib import Path

# Only keeps a failure finite. A first experiment has to wait for the kernels to compile.
PATIENCE_MS = 120_000

TINY = {
    "mdp": {"kind": "chain", "horizon": 3},
    "algorithms": [{"kind": "ucb_h"}, {"kind": "max_optimal"}],
    "episodes": 20,
    "seeds": 3,
}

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
        self._origin, self._errors, self._requests, self._allowed = None, [], [], []
        page.add_init_script(_REPORT_VIOLATIONS)
        page.add_init_script(_COUNT_FETCHES)
        page.on("console", self._on_console)
        page.on("pageerror", lambda error: self._errors.append(str(error)))
        page.on("request", lambda request: self._requests.append(request.url))

    def open(self, stack, route="/"):
        """`route` may be an experiment's path in the API."""
        self._origin = stack.url
        self.page.goto(f"{stack.url}/#{route.removeprefix('/v1')}")

    def allow(self, failure):
        """Chromium logs every failed request, so a test names the status or error it provokes."""
        self._allowed.append(re.compile(f"Failed to load resource: .*{failure}"))

    def complaints(self):
        errors = [text for text in self._errors if not any(p.match(text) for p in self._allowed)]
        own = (f"{self._origin}/", f"blob:{self._origin}/")
        return errors + [url for url in self._requests if not url.startswith(own)]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def status(self):
        return self.page.locator(".overview .badge")

    def download(self, name):
        """Returns the file's name and its bytes."""
        with self.page.expect_download() as download:
            self.button(name).click()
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


def unique():
    """A tag that no other test's experiments have."""
    return uuid.uuid4().hex[:12]


def id_of(path):
    return path.rpartition("/")[2]
