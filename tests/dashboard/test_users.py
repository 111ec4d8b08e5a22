"""What the dashboard shows of an application's users."""

from playwright.sync_api import expect


def test_a_users_event_is_in_no_list_but_a_search_leads_to_it(page, url, memory):
    ada = memory.for_user("ada")
    ada.record("User", "Allergic to peanuts", supersedes=ada.record("User", "Fond of cashews").id)
    ada.forget(ada.record("User", "Hates walnuts").id)
    memory.record("Action", "Opened the shop")

    page.goto(url)
    expect(page.get_by_text("Opened the shop")).to_be_visible()
    expect(page.get_by_text("peanuts")).to_have_count(0)
    page.goto(f"{url}forgotten")
    expect(page.get_by_text("walnuts")).to_have_count(0)

    page.goto(f"{url}search?q=peanuts")
    expect(page.get_by_text("by user:ada")).to_be_visible()
    page.locator("a[href^='/event/']").first.click()
    expect(page.get_by_text("Fond of cashews").first).to_be_visible()
