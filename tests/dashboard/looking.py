"""Finding things on a page, and using them, as a person would."""


def texts(page):
    return page.locator(".events .text")


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def unfold(page, name):
    page.locator("summary").get_by_text(name, exact=True).click()


def notice(page):
    return page.locator("main > [role=status]")
