"""Corrections are never lost or invented, and the audit stays blind. In a real browser."""

import json
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from headway import Monitor, Session
from headway.recordings.formats.video import write_video
from headway.shipped import DEMO_BUNDLE
from headway_export.config import REFINING
from tests.review.browsing import audit, correct, labelled, names, press, row, saved
from tests.scenes import clip, held, noisy, write_toy

pytestmark = pytest.mark.slow


@pytest.fixture
def opened(visit, serve):
    """Opens a new served review of the folders."""
    return lambda *folders, **bundle: visit(serve(*folders, **bundle).address)


def test_every_kind_of_correction_outlives_the_review_and_can_be_removed_in_the_next(opened, logs):
    sheet, page = logs / "episodes.csv", opened(logs)
    correct(page, "success.mcap")
    for _ in range(3):
        page.locator(".subgoal button", has_text="Not reached").first.click()
    correct(page, "dismissed.mcap", "x")
    correct(page, "stall.mcap", "x", "Shift+ArrowRight", "1", "b")
    saved(page, logs)
    text = sheet.read_text("utf-8").replace("drop.mcap,failure", "drop.mcap,yes")
    titles, rest = text.replace(" s,", " s / 5.5 s,").split("\n", 1)
    sheet.write_text(f"{titles.upper()}\n{rest}", "utf-8")
    before, page = labelled(logs), opened(logs)
    assert (before["success"].subgoals, before["success"].labelled_by) == ((), "monitor")
    assert (before["dismissed"].false_alarms, len(before["stall"].false_alarms)) == ((), 2)
    assert (before["stall"].subgoals, before["stall"].onset) == ((("GRASP", 1.0),), 1.0)
    assert (before["drop"].outcome, before["drop"].labelled_by) == ("success", "person")
    correct(page, "success.mcap")
    assert page.locator(".subgoal small").all_text_contents() == ["marked as not reached"] * 3
    for _ in range(3):
        page.locator(".subgoal button", has_text="Clear").first.click()
    expect(page.locator(".subgoal small", has_text="by the monitor")).to_have_count(3)
    correct(page, "dismissed.mcap")
    expect(page.locator(".false")).to_have_attribute("aria-pressed", "false")
    correct(page, "stall.mcap")
    assert page.locator(".subgoal b").all_text_contents() == ["grasp", "carry", "place"]
    for _ in range(2):
        page.locator(".false[aria-pressed=true]").first.click()
    page.locator(".subgoal button", has_text="Clear").click()
    page.click("text=Withdraw your verdict")
    rows = saved(page, logs)
    assert not any(cell for each in rows for title, cell in each.items() if "SUBGOAL" in title)
    stall = labelled(logs)["stall"]
    assert (stall.labelled_by, stall.onset, stall.false_alarms) == ("monitor", None, ())


def test_the_monitors_times_become_a_persons_only_when_confirmed(opened, logs):
    titles = "episode,outcome,labelled_by,monitor_said,subgoal:grasp,subgoal:carry,subgoal:place"
    (logs / "episodes.csv").write_text(f"{titles}\nsuccess,success,monitor,success,1,2,3\n")
    page, own = opened(logs), labelled(logs)["success"].subgoals
    correct(page, "stall.mcap", "s")
    assert saved(page, logs)[0]["marked_by"] == labelled(logs)["success"].marked_by == "monitor"
    correct(page, "success.mcap", "ArrowRight", "1")
    saved(page, logs)
    assert labelled(logs)["success"].subgoals == (("grasp", 0.1),)
    expect(page.locator("#ignored")).to_contain_text("until every subgoal has a time")
    expect(page.locator("#ignored")).to_contain_text("Until you give its outcome")
    press(page, "2")
    expect(page.locator("#notice")).to_contain_text("'grasp' must be done before 'carry'")
    press(page, "c", "s")
    saved(page, logs)
    expect(page.locator("#ignored")).to_be_hidden()
    success = labelled(logs)["success"]
    assert dict(success.subgoals) == pytest.approx(dict(own) | {"grasp": 0.1}, abs=0.01)
    assert (success.marked_by, success.partly_marked) == ("person", False)


def test_undo_and_redo_go_through_single_edits_in_the_order_made(opened, logs):
    def state():
        saved(page, logs)
        return [
            (e.outcome, e.labelled_by, e.onset, e.false_alarms, e.subgoals, e.audited)
            for e in labelled(logs).values()
        ]

    page = opened(logs)
    correct(page, "success.mcap", "f")
    states = [state()]
    for name, *keys in (("drop.mcap", "ArrowRight", "b"), ("stall.mcap", "x")):
        correct(page, name, *keys)
        states.append(state())
    press(page, "a")
    judged = audit(page, "s")
    states.append(state())
    slip = audit(page, "u")
    press(page, "z")
    expect(page.locator("#name")).to_have_text(slip)
    assert state() == states[-1]
    page.select_option("#filter", "All episodes")
    correct(page, judged, "ArrowRight", "1")
    states.append(state())
    assert len(set(map(repr, states))) == 5
    page.reload()
    for key, expected in (("z", states[-2::-1]), ("y", states[1:])):
        for each in expected:
            press(page, key)
            assert state() == each
    expect(page.locator("#redo")).to_be_disabled()
    press(page, "a", "z")  # The audit shows no mark, so it takes none back.
    assert state() == states[-1]


def test_a_new_recording_of_the_same_name_and_length_starts_unjudged(opened, tmp_path):
    (runs := tmp_path / "runs").mkdir()
    for seed in (0, 1):
        write_video(runs / "a.mp4", [noisy(image, seed) for _, image in clip("stall")[:5]], 10)
        page = opened(runs, bundle=DEMO_BUNDLE)
        expect(page.locator(".badge")).to_have_text("failure")
        correct(page, "a.mp4", *("us"[seed], "1")[: 2 - seed])
        saved(page, runs)
    assert (labelled(runs)["a"].outcome, labelled(runs)["a"].subgoals) == ("success", ())


def test_each_folder_gets_its_own_sheet(opened, logs, tmp_path):
    (other := tmp_path / "other").mkdir()
    shutil.move(logs / "drop.mcap", other)
    page = opened(logs, other)
    correct(page, "drop.mcap", "s")
    assert [each["episode"] for each in saved(page, other)] == ["drop.mcap"]
    assert not (logs / "episodes.csv").exists()
    correct(page, "stall.mcap", "u")
    assert (len(saved(page, other)), len(saved(page, logs))) == (1, 3)


def test_a_false_start_fails_in_the_page_but_is_not_saved_as_a_failure_to_train_on(opened, logs):
    with Session(Monitor.load(DEMO_BUNDLE), log=logs) as session:
        name = session.start()
        for t, image in held(clip("success")[0][1], 0, 2, rate=5):
            session.step(image, t)
        session.stop(cause="false_start")
    page = opened(logs)
    expect(row(page, name).locator(".badge")).to_have_text("failure")
    assert "changed its verdict" not in page.text_content("#filter")
    correct(page, "stall.mcap", "s")
    saved(page, logs)
    assert labelled(logs)[name].outcome == "unknown"


def test_the_audit_stays_blind(opened, logs):
    def assert_blind(judged):
        expect(page.locator("#about")).to_contain_text(f"Audit: {judged} judged")
        assert page.locator(".badge").all_text_contents() == ["success ✓"] * judged + ["unjudged"]
        assert not page.locator(".row i, #picture canvas, #events li, .mark").count()
        assert not any(page.locator(".row small").all_text_contents())
        expect(page.locator("#curve")).to_be_hidden()
        expect(page.locator("#signals")).to_be_hidden()

    page = opened(logs)
    # With the page's clock stopped, an episode has been seen only when the test says so.
    page.clock.install(time=0)
    page.clock.pause_at(3600)

    def watch():
        while page.get_attribute("[data-outcome=success]", "aria-disabled") == "true":
            page.clock.run_for(200)

    press(page, "a", "s")
    assert_blind(0)
    watch()
    page.dblclick("[data-outcome=success]")
    press(page, "s")
    assert_blind(1)
    watch()
    name = page.text_content("#name")
    page.keyboard.down("s")
    watch()
    page.keyboard.down("s")
    page.keyboard.up("s")
    assert_blind(2)
    press(page, "z")
    expect(page.locator("#name")).to_have_text(name)
    saved(page, logs)
    page.reload()
    assert_blind(1)
    watch()
    page.evaluate("video.pause(), seek(0)")
    press(page, "n", "x", "1", "b")
    assert page.evaluate("[now, video.currentTime]") == [0, 0]
    page.select_option("#filter", "All episodes")
    expect(page.locator("#episode")).to_be_hidden()
    saved(page, logs)
    [judged] = [each for each in labelled(logs).values() if each.labelled_by == "person"]
    assert (judged.audited, judged.outcome) == (True, "success")
    assert sum(each.audited for each in labelled(logs).values()) == 1


def test_review_correct_refine_review(
    visit, review, opened, trained, headway, tmp_path, monkeypatch
):
    monkeypatch.setattr("headway_export.refining.heads.REFINING", replace(REFINING, steps=10))
    (old, _), runs, new = trained, tmp_path / "runs", tmp_path / "new"
    write_toy(runs, [20], idle=8)
    write_toy(runs, [21, 22], idle=8, misses=True)
    page = opened(runs, bundle=old)
    correct(page, "take20", "s")
    correct(page, "take21", "Shift+ArrowRight", "Shift+ArrowRight", "b")
    page.wait_for_function("document.querySelector('[alt^=Nearest]')?.naturalWidth")
    assert [each["labelled_by"] for each in saved(page, runs)] == ["person", "person", "monitor"]
    result = headway("refine", old, runs, "--episodes", "take20.mp4,take21.mp4", "--out", new)
    assert "2 run(s) came with a label" in result.out, result
    page = visit(review(new, runs), "#filter=disagree")
    assert names(page) == []
    page.select_option("#filter", "All episodes")
    assert page.locator(".badge").all_text_contents() == ["failure", "failure ✓", "success ✓"]
    correct(page, "take21")
    expect(page.locator("#onset")).to_contain_text("2.0 s")
    (runs / "episodes.csv").write_text("episode,outcome,audit_sample\ntake20,ok,yes\ntake22,no,yes")
    [group] = json.loads(headway("compare", new, runs, "--by", "folder", "--json").out)["groups"]
    assert (group["audit"]["judged"], group["audited_but_trained_on"]) == (1, 1)
