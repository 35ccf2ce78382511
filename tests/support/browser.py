"""The system's Chromium, which can reach nothing but this machine."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=120_000)
_FLAGS = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)
        yield browser.new_page(viewport={"width": 1100, "height": 600})
        browser.close()


@contextmanager
def spawned(box, *words):
    with box.spawn(*words) as process:
        try:
            yield process
        finally:
            process.terminate()
