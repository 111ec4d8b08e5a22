import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import ROOT, need


@pytest.fixture
def example(workspace):
    """The example workspace. Name it before `url`."""
    shutil.copytree(ROOT / "workspace-example", workspace)


@pytest.fixture
def dashboard(start):
    return start("dashboard")


@pytest.fixture
def url(dashboard):
    return dashboard.stdout.readline().strip()


@pytest.fixture
def browser():
    programs = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    program = need(next(filter(None, programs), None), "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        expect.set_options(timeout=30_000)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    page = browser.new_page()
    page.asked, page.complaints = [], []
    page.on("request", lambda request: page.asked.append(request.url))
    page.on("console", lambda message: page.complaints.append(message.text))
    page.on("pageerror", lambda error: page.complaints.append(error))
    return page
