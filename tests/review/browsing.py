"""What a user does in the page, and with its sheet."""

import csv
import json
import re
import shutil
from itertools import cycle

from playwright.sync_api import expect

from headway.recordings.discovery import find_episodes

_DATA = r'(?<=id="data">).*?(?=</script>)'


def data_of(review):
    return json.loads(re.findall(_DATA, (review / "index.html").read_text())[0])


def inflate(review, out, count):
    """A review that lists `count` episodes: those of another, over and over."""
    data, old = data_of(review), (review / "index.html").read_text()
    shutil.copytree(review / "page", out / "page")
    entries = [
        entry | {"id": n, "name": f"take{n}", "path": f"runs/take{n}", "key": str(n)}
        for n, entry in zip(range(count), cycle(data["episodes"]))
    ]
    text = json.dumps(data | {"episodes": entries, "unreadable": []}).replace("<", "\\u003c")
    (out / "index.html").write_text(re.sub(_DATA, lambda _: text, old))
    return out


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
