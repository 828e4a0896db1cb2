"""The console says only what holds, when the daemon, the configuration or the data fail it or change."""

import fcntl
import json
import os
import signal
from pathlib import Path

import anyio
import pytest
from consoles import console, data, window
from playwright.async_api import expect

pytestmark = pytest.mark.anyio

ASSETS = Path(__file__).parents[2] / "target" / "assets"
WITH_WORKBOOKS = "[personas.developer]\nadd_modules = ['workbook']\ngrants.workbook.data = 'write'\n"


def persona_of(home, folder):
    return json.loads(home.toolbay("persona", "list", "--json", "--workspace", str(folder)))["current"]


async def search(page, query, scope="code"):
    await page.locator("#scope").select_option(scope)
    await page.get_by_label("Search for").fill(query)
    await page.get_by_label("Search for").press("Enter")


async def test_a_control_goes_back_if_the_daemon_is_paused_or_stopped_and_nothing_is_saved(home, page):
    repo = home.repo("app")
    await page.goto(console(home, repo))
    switch, personas = (
        page.get_by_role("switch", name="git for developer"),
        page.get_by_label("Persona of app"),
    )
    await expect(switch).to_be_checked()

    async def both_go_back():
        await switch.click()
        await personas.select_option("reviewer")
        await expect(page.locator("#problem")).to_contain_text("Nothing was saved.")
        await expect(switch).to_be_checked()
        await expect(personas).to_have_value("developer")

    daemon = json.loads(home.toolbay("daemon", "status", "--json"))["pid"]
    os.kill(daemon, signal.SIGSTOP)
    try:
        other = page.get_by_role("switch", name="k8s for developer")
        await other.click()
        await expect(other).to_have_attribute("aria-busy", "true")
        await both_go_back()
        await expect(other).not_to_be_checked()
    finally:
        os.kill(daemon, signal.SIGCONT)
    # The daemon now finds those requests, and must drop them.
    home.toolbay("token", "create", "later")
    await expect(page.locator("#changes")).to_contain_text("tokens.later")
    assert not home.config.exists() and persona_of(home, repo) == "developer"

    # An edit that has waited too long for its turn is dropped too.
    with open(home.config.parent / "run" / "config.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        await switch.click()
        await expect(switch).to_have_attribute("aria-busy", "true")
        await expect(switch).to_be_checked()
    await other.click()
    await expect(page.locator("#changes")).to_contain_text('+"k8s"')
    assert "remove_modules" not in home.config.read_text()

    home.toolbay("daemon", "stop")
    await both_go_back()
    await expect(page.locator("#connection")).to_contain_text("Run toolbay console again")


async def test_withheld_tools_come_with_the_grant_that_they_lack(home, page):
    repo = home.repo("app")
    await page.goto(console(home, repo))
    await page.get_by_role("switch", name="workbook for developer").click()
    shortfall = page.locator("#shortfalls details", has_text="workbook for developer")
    await expect(page.get_by_role("button", name="New context")).to_be_disabled()
    await shortfall.locator("summary").click()

    lines = await shortfall.locator("pre").inner_text()
    count = (await shortfall.locator("summary").inner_text()).split(": ")[1]
    explained = home.toolbay("persona", "explain", "create_context", "--workspace", str(repo))
    assert "tools are withheld" in count and count in explained and lines in explained

    # Copied by hand, and then added by the button.
    before = home.config.read_text()
    home.config.write_text(f"{before}\n{lines}\n")
    await expect(shortfall).to_have_count(0)
    await expect(page.locator("#fault")).to_be_empty()
    home.config.write_text(before)
    await shortfall.locator("summary").click()
    await shortfall.get_by_role("button").click()
    await expect(page.get_by_role("button", name="New context")).to_be_enabled()
    await expect(shortfall).to_have_count(0)


async def test_a_grant_is_the_least_that_helps_and_never_names_every_cluster(home, page):
    home.config.write_text("[clusters.prod]\n[personas.reviewer]\ngrants.git = { read = ['docs'] }\n")
    await page.goto(console(home, home.repo("app")))
    git, k8s = (page.locator("details", has_text=text) for text in ["git for reviewer", "k8s for devops"])
    await expect(git).to_contain_text("in place of the grant that is there")
    await expect(git.locator("pre")).to_have_text(
        """[personas.reviewer.grants.git] read = ['docs'] git = "write" """
    )
    await expect(k8s).to_contain_text('clusters.<name>.access = "write"')
    await expect(k8s.locator("button")).to_have_count(0)
    await search(page, "anything", "documents")
    await expect(page.locator("#hits")).to_contain_text("The persona developer lacks the tool")


async def test_a_match_is_marked_on_its_own_line_and_weak_hits_and_problems_are_named(home, page):
    home.config.write_text(WITH_WORKBOOKS)
    home.env["TOOLBAY_ASSETS"] = str(ASSETS)
    repo = home.repo("shop")
    steps = [f"    step_{number} = {number}" for number in range(2, 30)]
    (repo / "orders.py").write_text("\n".join(["def place():", *steps, "    return reimburse(step_2)\n"]))
    (repo / "notes.md").write_text("Orders are packed by hand. " * 30 + "They go by zeppelin.\n")
    for number in range(8):
        (repo / f"crate{number}.py").write_text(f"def pack_crate_{number}():\n    return {number}\n")
    async with window(home, repo) as client:
        await data(client, "create_workbook", name="Notes")
        for name, content in [
            ("long.txt", "Apples keep well. " * 30 + "Use a zeppelin."),
            ("torn.pdf", "%PDF-"),
        ]:
            await data(client, "add_workbook_file", workbook_id="Notes", filename=name, content=content)
        await page.goto(console(home, repo))
        hits, first = page.locator("#hits li"), page.locator("#hits li").first

        await search(page, "reimburse")
        await expect(first.locator("strong")).to_have_text("orders.py:30")
        await expect(first.locator("div:has(mark) .number")).to_have_text("30")
        await expect(first.locator(".badge")).to_have_count(0)
        for scope, place in [("code", "notes.md"), ("documents", "long.txt")]:
            await search(page, "zeppelin", scope)
            await expect(first).to_contain_text(place)
            await expect(first.locator("mark")).to_have_text("zeppelin")
            assert await first.locator("pre").evaluate("box => box.scrollHeight <= box.clientHeight")
        await expect(page.locator("#hits .notice", has_text="torn.pdf")).to_be_visible()

        await search(page, "pack crate")
        await expect(hits).to_have_count(5)
        await page.get_by_role("button", name="Show more").click()
        await expect(hits.nth(7)).to_be_visible()
        home.config.write_text(WITH_WORKBOOKS + "deny_paths = ['crate*']\n")
        await expect(page.locator("#hits")).not_to_contain_text("pack_crate")

        with anyio.fail_after(120):
            while not (await data(client, "workspace_search_semantic", query="zzqqxx"))["items"]:
                await anyio.sleep(0.2)
        await search(page, "zzqqxx")
        await expect(first).to_contain_text("weak match")
        assert await page.locator("#hits .badge").count() == await hits.count()


async def test_the_table_follows_while_a_list_has_the_focus_and_keys_load_only_on_enter(home, page):
    app, other = home.repo("app"), home.repo("other")
    async with window(home, app), window(home, other):
        home.toolbay("tools", "--workspace", str(other))
        await page.goto(console(home, app))
        personas = page.get_by_label("Persona of app")
        await personas.press("ArrowDown")
        await personas.press("ArrowDown")
        home.toolbay("persona", "use", "devops", "--workspace", str(other))
        await expect(page.get_by_label("Persona of other")).to_have_value("devops")
        await expect(personas).to_be_focused()
        await expect(personas).to_have_value("researcher")
        assert persona_of(home, app) == "developer"

        await page.keyboard.press("Enter")
        await expect(page.locator("#changes")).to_contain_text('app].loaded: "developer" → "researcher"')
        await expect(page.locator("#changes")).not_to_contain_text("reviewer")
        await personas.select_option("reviewer")
        await expect(page.locator("#changes")).to_contain_text('"researcher" → "reviewer"')


async def test_refusals_outlast_many_calls_and_the_pages_own_reading_is_not_logged(home, page):
    home.config.write_text(WITH_WORKBOOKS)
    shops = [home.repo("north/shop"), home.repo("south/shop")]
    async with window(home, shops[0]) as north, window(home, shops[1]) as south:
        for client in [north, south]:
            assert (await client.call_tool("git_push", {})).is_error
        for _ in range(2400):
            await north.call_tool("persona_list", {})
        await page.goto(console(home, shops[0]))
        await expect(page.get_by_role("button", name="New context")).to_be_enabled()
        await page.get_by_label("Only refusals").check()
        rows = page.locator("#log tbody tr")
        await expect(rows).to_contain_text([str(shops[1]), str(shops[0])])
        await expect(rows.first).to_contain_text("refused: the persona does not grant what it needs")
        assert "list_contexts" not in home.toolbay("audit")


async def test_a_broken_configuration_is_in_view_until_it_is_repaired(home, page):
    home.config.write_text("[")
    await page.goto(console(home, home.repo("app")))
    fault = page.locator("#fault")
    await expect(fault).to_contain_text("nothing is granted")
    await expect(page.get_by_role("switch")).to_have_count(0)

    home.config.write_text("# Repaired")
    switch = page.get_by_role("switch", name="git for developer")
    await expect(switch).to_be_checked()
    await expect(fault).to_be_hidden()
    await page.locator("#changes").scroll_into_view_if_needed()
    home.config.write_text("[")
    await expect(fault).to_be_in_viewport()
    await switch.click()
    await expect(page.locator("#problem")).to_contain_text("nothing is saved")
    home.config.write_text("# Repaired")
    await expect(page.locator("#alerts")).to_have_text("")


async def test_results_the_chosen_workspace_and_names_follow_what_changes(home, page):
    home.config.write_text(WITH_WORKBOOKS)
    app, other = home.repo("app"), home.repo("other")
    async with window(home, app) as client, window(home, other) as second:
        await data(second, "session_info")
        for name in ["Cider", "Bread"]:
            await data(client, "create_workbook", name=name)
            await data(client, "add_workbook_file", workbook_id=name, filename="a.txt", content="Add yeast.")
        await data(client, "create_context", name="Drinks", workbook_ids=["Cider"])
        await page.goto(console(home, app))
        await search(page, "yeast", "documents")
        await expect(page.locator("#hits li")).to_have_count(2)
        await page.get_by_role("button", name="Activate Drinks").click()
        await expect(page.locator("#hits li strong")).to_have_text(["Cider / a.txt"])

        await page.get_by_role("radio", name="other").check()
        await expect(page.locator("#hits li")).to_have_count(2)
        await page.reload()
        await expect(page.get_by_role("radio", name="other")).to_be_checked()
        await data(client, "delete_workbook", workbook_id="Cider")
        await expect(page.locator("#contexts small")).to_have_text("a deleted workbook")


async def test_a_policy_is_shown_with_what_it_limits(home, page):
    policy = home.root / "policy.toml"
    policy.write_text(
        "[sources]\nplugins = ['r.example/team']\n[personas.developer]\nconfirm_tools = ['git_commit']\n"
    )
    home.config.write_text("policy = '~/policy.toml'\n")
    await page.goto(console(home, home.repo("app")))
    await expect(page.locator("#limits li")).to_contain_text(
        "Plugins may be added only from: r.example/team."
    )
    row = page.locator("#limits tr", has_text="developer")
    await expect(row).to_contain_text(str(policy))
    await expect(row).to_contain_text("git_commit")
    await expect(page.get_by_role("switch", name="k8s for developer")).to_be_disabled()
    await expect(page.locator("#shortfalls details", has_text="git for developer")).to_contain_text(
        f"Only the policy can grant that. Put this in {policy}"
    )

    switch = page.get_by_role("switch", name="git for developer")
    await switch.click()
    await expect(page.locator("#changes")).to_contain_text('personas.developer.modules: -"git"')
    await switch.click()
    await expect(page.locator("#changes")).to_contain_text('personas.developer.modules: +"git"')
