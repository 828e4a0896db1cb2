"""A page in headless Chromium, on which any error of a script fails the test."""

import shutil

import pytest
from playwright.async_api import async_playwright, expect

expect.set_options(timeout=60_000)


@pytest.fixture
async def page():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, problems = await browser.new_page(viewport={"width": 1240, "height": 900}), []
        page.on("pageerror", problems.append)
        page.on(
            "console", lambda message: "Content Security" in message.text and problems.append(message.text)
        )
        yield page
        await browser.close()
        assert problems == []
