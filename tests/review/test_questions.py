"""The list answers a lead's questions, with the figures of `headway compare`. In a real browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from headway.evaluation.comparison.summary import compare
from headway.evaluation.comparison.trial import Trial
from tests.review.browsing import correct, labelled, names, press, row

pytestmark = pytest.mark.slow

SHEET = """episode,policy,date,note
success,act-v1,1/13/2026 9:00,no failure here
stall,act-v1,1/13/2026 17:30,
dismissed,act-v10,12/28/2025,
drop,ACT-v1,12/28/2025,
"""


def test_filters_are_exact_and_the_figures_follow_them(visit, review, logs):
    (logs / "episodes.csv").write_text(SHEET)
    page, rate = visit(review(logs)), ".figure >> nth=0"
    expect(page.locator("#notes")).to_contain_text("'ACT-v1' and 'act-v1' are two groups")
    expect(row(page, "stall.mcap").locator(".cells")).to_have_text("act-v1 · 2026-01-13")
    page.select_option("[aria-label=policy]", "act-v1")
    assert sorted(names(page)) == ["stall.mcap", "success.mcap"]
    expect(page.locator(rate)).to_contain_text("50%1 of 2")
    expect(page.locator("#pairs tr")).to_have_count(0)
    page.click("text=Clear filters")
    page.select_option("[aria-label=date]", "2025-12-28")
    page.reload()
    expect(page.locator(rate)).to_contain_text("0%0 of 2")
    expect(page.locator("#pairs td").first).to_have_text("ACT-v1 against act-v10")
    page.click("text=Clear filters")

    # Each cause in the table lists as many as it counts, even one that is no alarm.
    causes = []
    for number in range(3):
        page.locator(".faults button").nth(number).click()
        causes.append((page.input_value("#cause"), *names(page)))
        page.click("text=Clear filters")
    assert causes[1:] == [("no_headway", "stall.mcap"), ("no_alarm", "dismissed.mcap")]
    assert causes[0][1:] == ("drop.mcap",)

    page.fill("#search", "Failure")
    assert sorted(names(page)) == ["dismissed.mcap", "drop.mcap", "stall.mcap"]
    press(page, "Escape")
    assert (page.input_value("#search"), len(names(page)), page.url.count("search")) == ("", 4, 0)
    assert_same_figures_as_compare(page)


def assert_same_figures_as_compare(page):
    """The page has statistics of its own, so that it follows its filters without a server."""
    rng, trials, groups = np.random.default_rng(0), [], []
    for name, count, rate, audited in (
        *(("a", 1, 1, 0), ("b", 9, 0, 0), ("c", 30, 0.5, 0.1), ("d", 30, 0.6, 0.5)),
        *(("e", 12, 0.8, 1), ("f", 900, 0.55, 0.02), ("g", 5, 1, 0)),
    ):
        for draw in rng.random((count, 6)).tolist():
            said, other = ("success", "failure")[:: 1 if draw[0] < rate else -1]
            label = (other if draw[1] < 0.2 else said) if draw[2] < 1.2 * audited else None
            verdict, cause = "unknown" if draw[3] < 0.05 else said, "xy"[draw[4] < 0.3]
            own = draw[2] < audited, draw[4] < 0.9, draw[5], draw[1], None, cause, draw[3] > 0.9
            trials.append(Trial(verdict, label, *own))
            groups.append(name)
    shown = page.evaluate(
        """(rows) => {
            const members = [...grouped(rows, ({ name }) => name)];
            const groups = members.map(([name, own]) => ({ name, ...summarise(own) }));
            return { groups, pairs: pairsOf(groups) };
        }""",
        [
            {"name": name, "trial": vars(each) | {"counts": each.counts}}
            for name, each in zip(groups, trials, strict=True)
        ],
    )
    expected = compare(trials, groups)
    assert sum(each["audit"]["corrected"] for each in expected["groups"]) == 4
    for part, found in shown.items():
        for own, theirs in zip(found, expected[part], strict=True):
            for key, value in own.items():
                rounded = key in ("mean_progress", "time_to_success")
                near = key in ("rate", "interval", "p", "difference") or (rounded and value)
                wanted = (
                    pytest.approx(theirs[key], abs=1e-3 if rounded else 1e-8)
                    if near
                    else theirs[key]
                )
                assert value == wanted, (key, theirs)


def test_a_tab_keeps_its_episode_and_its_edits_when_the_review_is_started_again(visit, serve, logs):
    server = serve(logs)
    page = visit(server.address, "#episode=2")
    expect(page.locator("#notice")).to_contain_text("cannot find")
    correct(page, "success.mcap", "f")
    page.select_option("#sort", "Worst first")
    assert names(page)[0] == "success.mcap"
    correct(page, "stall.mcap")
    page.wait_for_function("!waiting.length && current.curves")
    server.shutdown()
    server.server_close()
    press(page, "u")
    expect(page.locator("#notice")).to_contain_text("Run the same command again")
    (logs / "drop.mcap").unlink()  # The later episodes move up.
    assert serve(logs).address == server.address
    expect(page.locator("#count")).to_have_text("3 of 3")
    expect(page.locator("#unsaved")).to_have_text("Saved in episodes.csv")
    expect(page.locator("#name")).to_have_text("stall.mcap")
    outcomes = {name: each.outcome for name, each in labelled(logs).items()}
    assert outcomes == {"dismissed": "failure", "stall": "unknown", "success": "failure"}
