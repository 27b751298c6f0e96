"""Headless Chromium and Firefox, for the pages' tests and benchmarks."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from playwright.sync_api import Browser, sync_playwright

if TYPE_CHECKING:
    from selenium.webdriver import Firefox

# Chromium would otherwise call its maker's servers.
_QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
# So would Firefox. The tests reach their own servers by number.
_NO_NAMES = "network.dns.disabled"


def find_chromium() -> str | None:
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_QUIET)


def find_firefox() -> tuple[str, str] | None:
    """Firefox and its driver. Playwright drives only a build of its own, so Selenium is used."""
    browser = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which(os.environ.get("GECKODRIVER", "geckodriver"))
    return (browser, driver) if browser and driver else None


@contextmanager
def firefox(browser: str, driver: str) -> Iterator["Firefox"]:
    """Selenium downloads nothing, since it is given both programs."""
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    options.add_argument("-headless")
    options.set_preference(_NO_NAMES, True)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as running:
        yield running
