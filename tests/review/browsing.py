"""What a user does in the page, and with its sheet."""

import csv

from playwright.sync_api import expect

from headway.recordings.discovery import find_episodes


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def names(page):
    return page.locator(".row b").all_text_contents()


def row(page, name):
    return page.locator(".row", has_text=name)


def correct(page, name, *keys):
    row(page, name).click()
    press(page, *keys)


def audit(page, key):
    """Judges the audit's open episode, once the page allows it. Gives its name."""
    expect(page.locator("[data-outcome=success]")).to_be_enabled()
    name = page.text_content("#name")
    press(page, key)
    return name


def saved(page, folder):
    """Waits until every edit is saved, and gives the rows of the folder's sheet."""
    page.wait_for_function("!waiting.length")
    with (folder / "episodes.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def labelled(folder):
    """The folder's episodes, by their names without a suffix."""
    return {each.name.split(".")[0]: each for each in find_episodes([folder], real_time=True)}
