"""Marking recordings that no bundle has seen, in a real browser."""

import pytest
from playwright.sync_api import expect

from headway.recordings.clicks import read_clicks
from headway.recordings.discovery import find_episodes
from tests.review.browsing import correct, labelled, names, press, saved
from tests.scenes import toy_episode, write_quickly

pytestmark = pytest.mark.slow

STAGES = {"near": 0.6, "=grasped": 1.2, "<b>carried": 1.8, "placed": 2.3}
"""The seconds into the toy's movement at which each subgoal is done."""
WAITS = (0, 12, 3, 20, 7)
"""The frames for which each demonstration waits to begin, so that no share of its length fits."""


def test_five_demonstrations_are_marked_in_few_keys_and_pointed_at(visit, serve, tmp_path):
    for seed, wait in enumerate(WAITS):
        images = toy_episode(seed, idle=wait)
        write_quickly(tmp_path / f"take{seed}.mp4", images[: wait + 30])
    page = visit(serve(tmp_path).address)
    # Every click and key counts, but for the letters of a name.
    page.evaluate("""() => {
        window.actions = 0;
        addEventListener("pointerdown", () => actions++, true);
        const isLetter = ({ key, target }) => key.length == 1 && target.matches("[open] input");
        addEventListener("keydown", (event) => isLetter(event) || actions++, true);
    }""")
    press(page, "j")
    page.wait_for_function("current.curves && video.readyState > 1")
    width = page.locator("#scrub").bounding_box()["width"]
    for name in ("near", "placed", "=grasped", "<b>carried"):
        page.click("#scrub", position={"x": width * STAGES[name] / 2.9, "y": 9})
        press(page, "m")
        page.keyboard.type(name)
        press(page, "Enter")
    press(page, "c")
    assert page.evaluate("actions") == 14
    for number in range(1, 5):
        expect(page.locator("#name")).to_have_text(f"take{number}.mp4")
        expect(page.locator(".subgoal.proposed b")).to_have_text(list(STAGES))
        assert [bool(row["subgoal:near"]) for row in saved(page, tmp_path)].count(True) == number
        press(page, "c")
    expect(page.locator("#finished")).to_be_visible()
    expect(page.locator("#finished")).to_contain_text("every subgoal is marked in 5 episodes")
    assert page.evaluate("actions") == 14 + 4
    titles = list(saved(page, tmp_path)[0])
    assert titles[:3] == ["episode", "marked_by", "recording_checksum"]
    assert sorted(titles[3:]) == sorted(f"subgoal:{name}" for name in STAGES)
    for episode, wait in zip(labelled(tmp_path).values(), WAITS, strict=True):
        expected = {name: t + wait / 10 for name, t in STAGES.items()}
        assert dict(episode.subgoals) == pytest.approx(expected, abs=0.25)
        assert (episode.marked_by, episode.partly_marked) == ("person", False)

    correct(page, "take1.mp4")
    page.locator(".subgoal button", has_text="Clear").last.click()
    page.fill("#search", "placed")
    assert names(page) == ["take0.mp4", "take2.mp4", "take3.mp4", "take4.mp4"]
    press(page, "Escape", "o")
    expect(page.locator("#marking")).to_be_visible()
    expect(page.locator("#finished")).to_be_hidden()
    press(page, "z")

    # A subgoal is renamed or removed in every episode, and that can be undone.
    correct(page, "take1.mp4")
    page.locator(".subgoal button", has_text="Rename").first.click()
    page.keyboard.type("above\n")
    expect(page.locator(".subgoal b").first).to_have_text("above")
    page.locator(".subgoal button", has_text="Remove").nth(1).click()
    expect(page.locator(".subgoal b")).to_have_text(["above", "<b>carried", "placed"])
    press(page, "z", "z")
    expect(page.locator(".subgoal b")).to_have_text(list(STAGES))

    # A point is in the frame in view, and is drawn where it was made.
    page.wait_for_function("current.curves && video.readyState > 1")
    box = page.locator("#video").bounding_box()
    assert box["width"] / box["height"] == pytest.approx(4 / 3, abs=0.01)
    place = {"x": 0.75 * box["width"], "y": 0.7 * box["height"]}
    press(page, ".", ".", ".", ",", "p")
    page.click("#video", position=place)
    page.keyboard.type("block\n")
    press(page, "p")
    page.click("#video")
    page.click("#is-robot")
    expect(page.locator("#unsaved")).to_have_text("Saved in objects.csv")
    block, robot = read_clicks(find_episodes([tmp_path]))
    assert (block.name, robot.name, block.episode.name) == ("block", "robot", "take1.mp4")
    assert (block.t, block.x, block.y) == pytest.approx((0.2, 0.75, 0.7), abs=0.01)
    dot = page.locator("#dots i", has_text="block").bounding_box()
    assert (dot["x"] - box["x"], dot["y"] - box["y"]) == pytest.approx((*place.values(),), abs=2)
    press(page, "z", "f")
    outcomes = [row["outcome"] for row in saved(page, tmp_path)]
    assert (outcomes, len(read_clicks(find_episodes([tmp_path])))) == (
        ["", "failure", "", "", ""],
        1,
    )
