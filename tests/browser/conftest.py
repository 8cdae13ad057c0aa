import os
from importlib.util import find_spec

import pytest

from tests.browser.lab import chromium, find_chromium, jupyter_lab


@pytest.fixture(scope="module")
def browser():
    if not (find_spec("playwright") and find_chromium()):
        reason = "The browser tests need the playwright package, and Chromium on PATH."
        (pytest.fail if os.environ.get("RDTC_REQUIRE_BROWSER") else pytest.skip)(reason)
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    with jupyter_lab(tmp_path_factory.mktemp("lab")) as started:
        yield started


@pytest.fixture(scope="module")
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect
