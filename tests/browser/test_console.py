"""The console in headless Chromium, beside a connected MCP client. SCREENSHOTS=DIR saves pictures of it."""

import os

import pytest
from consoles import console, data, eventually, window
from playwright.async_api import expect

pytestmark = pytest.mark.anyio

MARKUP = "<img src=x onerror=alert(1)>"


async def test_a_switch_by_keyboard_changes_a_clients_list_and_keeps_the_comments(home, page):
    home.config.write_text("# Mine\n[personas.developer] # too\n")
    repo = home.repo("app")
    async with window(home, repo) as client:

        async def has_git():
            return "git_status" in [
                tool.name for tool in (await client.list_tools(cache_mode="bypass")).tools
            ]

        async def lacks_git():
            return not await has_git()

        assert await has_git()
        await page.goto(console(home, repo))
        switch = page.get_by_role("switch", name="git for developer")
        await switch.press("Space")
        await eventually(lacks_git)
        assert home.config.read_text() == '# Mine\n[personas.developer] # too\nremove_modules = ["git"]\n'
        assert (await client.call_tool("git_status", {})).is_error
        await expect(page.locator("#log")).to_contain_text("refused: the persona does not have its module")

        await expect(switch).to_be_focused()
        await page.keyboard.press("Space")
        await eventually(has_git)

        home.config.write_text("[")
        await switch.click()
        await expect(page.get_by_role("alert").first).to_contain_text("configuration is invalid")
        await expect(switch).to_be_checked()


async def test_a_context_scopes_a_clients_search_and_names_stay_text(home, page):
    home.config.write_text(f"default_persona = 'researcher'\n[personas.'{MARKUP}']")
    repo = home.repo(MARKUP)
    async with window(home, repo) as client:

        async def searched():
            return sorted(
                hit["workbookName"]
                for hit in (await data(client, "rag_search_content", query="yeast"))["results"]
            )

        for name in ["Cider", MARKUP]:
            await data(client, "create_workbook", name=name)
            await data(
                client,
                "add_workbook_file",
                workbook_id=name,
                filename="a.txt",
                content=f"Add yeast. {MARKUP}",
            )
        await page.goto(console(home, repo))
        await page.get_by_role("button", name="New context").click()
        await page.get_by_label("Name", exact=True).fill(MARKUP)
        await page.get_by_role("dialog").get_by_label("Cider").check()
        await page.keyboard.press("Enter")
        assert await searched() == [MARKUP, "Cider"]
        await page.get_by_role("button", name=f"Activate {MARKUP}").click()
        await expect(page.locator("#contexts .badge")).to_have_text("active")
        assert await searched() == ["Cider"]

        await page.get_by_role("button", name=f"Edit {MARKUP}").click()
        await page.get_by_role("dialog").get_by_label("Cider").uncheck()
        await page.get_by_role("dialog").get_by_label(MARKUP).check()
        await page.get_by_role("button", name="Save").click()
        await expect(page.locator("#contexts small")).to_have_text(MARKUP)
        await page.locator("#scope").select_option("documents")
        await page.get_by_label("Search for").fill("yeast")
        await page.get_by_label("Search for").press("Enter")
        await expect(page.locator("#hits li")).to_have_text([f"{MARKUP} / a.txtAdd yeast. {MARKUP}"])
        await expect(page.locator("#workspaces")).to_contain_text(MARKUP)
        assert await page.locator("img").count() == 0

        page.once("dialog", lambda dialog: dialog.accept())
        await page.get_by_role("button", name=f"Delete {MARKUP}").click()
        await expect(page.locator("#contexts li")).to_have_count(0)
        assert await searched() == [MARKUP, "Cider"]


async def test_a_server_that_cannot_start_is_shown_with_its_reason_as_text(home, page):
    home.config.write_text(
        f"[servers.broken]\ncommand = '{MARKUP}'\n[personas.developer]\nadd_modules = ['broken']\n"
    )
    repo = home.repo("app")
    async with window(home, repo):
        await page.goto(console(home, repo))
        await expect(page.locator("#servers")).to_contain_text(f"{MARKUP} is not on this window's PATH")
        await expect(page.get_by_role("switch", name="broken for developer")).to_be_checked()


async def test_another_origin_is_refused_even_with_the_token(home, page):
    url = console(home, home.repo("app"))
    origin, token = url.split("/?")[0], url.split("token=")[1].split("&")[0]
    assert (await page.goto(origin.replace("127.0.0.1", "localhost"))).status == 401
    send = """([url, token]) => fetch(url, {
        method: "POST", headers: { authorization: `Bearer ${token}` },
        body: JSON.stringify({ persona: "developer", module: "git", on: false }),
    }).then((response) => response.status, () => "refused")"""
    assert await page.evaluate(send, [f"{origin}/api/switch", token]) == "refused"
    assert not home.config.exists()


async def test_it_is_legible_in_light_and_dark_and_fits_a_narrow_window(home, page):
    home.config.write_text(
        "[personas.developer]\nadd_modules = ['workbook']\ngrants.workbook.data = 'write'\n"
    )
    repo = home.repo("orchard")
    (repo / "frost.py").write_text("def raise_frost_alarm(degrees):\n    return degrees < 2\n")
    async with window(home, repo) as client, window(home, home.repo("cellar")) as other:
        await data(other, "persona_load", persona_name="reviewer")
        await data(client, "create_workbook", name="Field notes")
        await data(client, "create_context", name="Spring frost", workbook_ids=["Field notes"])
        await data(client, "activate_context", context_id="Spring frost")
        for tool in ["git_status", "git_log", "git_diff", "git_push"] * 5:
            await client.call_tool(tool, {})
        await page.goto(console(home, repo))
        await page.get_by_label("Search for").fill("frost alarm")
        await page.keyboard.press("Enter")
        await expect(page.locator("#hits")).to_contain_text("frost.py:1")
        await expect(page.locator("#summary")).to_contain_text("5 refused")

        backgrounds = set()
        for scheme, width in [("light", 1240), ("dark", 1240), ("dark", 420)]:
            await page.emulate_media(color_scheme=scheme)
            await page.set_viewport_size({"width": width, "height": 900})
            backgrounds.add(await page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert await page.evaluate("document.documentElement.scrollWidth") <= width
            overflow = "panels => panels.filter(it => it.scrollWidth > it.clientWidth).map(it => it.id)"
            assert await page.locator(".scroll").evaluate_all(overflow) == []
            if folder := os.environ.get("SCREENSHOTS"):
                await page.screenshot(path=f"{folder}/{scheme}-{width}.png", full_page=True)
        assert len(backgrounds) == 2
