import shutil

import pytest

# Without these, Chromium calls its maker's servers at every start.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-gpu", "--no-first-run"])


@pytest.fixture
def show(browser, tmp_path):
    """Open HTML from a file. The test fails if the page asks for anything else, or the browser complains of it."""
    tabs, events = [], []

    def show(html, *, width=1000, **options):
        path = tmp_path / f"{len(tabs)}.html"
        path.write_text(html, encoding="utf-8")
        tab = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        tabs.append(tab)
        tab.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))
        tab.on("console", lambda message: events.append(message.text))
        tab.on("pageerror", events.append)
        tab.goto(path.as_uri())
        return tab

    yield show
    for tab in tabs:
        tab.close()
    assert events == []
