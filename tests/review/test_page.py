"""What the review shows, in a real browser."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from headway import Monitor
from headway.cli.main import main
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS
from tests.conftest import commands
from tests.review.browsing import correct, inflate, labelled, names, press, row, saved
from tests.scenes import clip, log_clips

pytestmark = pytest.mark.slow

GROUPS = "#groups tr:not(.faults)"
MARKUP = "<img src=x onerror=alert(1)>"
DROPPED = f"={MARKUP}.mp4"
BROKEN = "2026-12-20_rig3_diffusion_policy_checkpoint_000120000_seed_04_take_17.mp4"
SHEET = f"""Monday's runs;;;;;
Episode;Outcome;Operator;Note;Day;Onset (s)
success;YES;Ann;=1+1;28.12.2025 14:05;n/a
stall.mp4;;{MARKUP};"two
lines";06.01.2026 09:30;
absent.mp4;no;Ann;;;0,5
"""
ROWS_FIT = """() => [...document.querySelectorAll(".row > div")].every((part) =>
    part.scrollWidth <= part.clientWidth && part.offsetHeight + 12 < part.parentNode.offsetHeight
)"""
CUT_MENUS = """() => [...document.querySelectorAll("#controls > select")].filter((menu) => {
    const free = Object.assign(menu.cloneNode(true), {style: "position: fixed"});
    menu.after(free);
    const cut = menu.offsetWidth < free.offsetWidth;
    free.remove();
    return cut;
}).map(({ id }) => id)"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = shutil.copytree(DEMO_CLIPS, tmp_path_factory.mktemp("review") / "runs")
    (folder / "dropped_object.mp4").rename(folder / DROPPED)
    (folder / BROKEN).write_text("cut")
    (folder / "episodes.csv").write_text(SHEET, "utf-8-sig")
    with commands():
        words = "review", DEMO_BUNDLE, folder, "--out", folder.parent / "charts"
        assert main(list(map(str, words))) == 0
    plain = shutil.copytree(folder.parent / "charts", folder.parent / "plain")
    (plain / "page/plotly.js").write_text("")
    return folder


@pytest.fixture
def page(visit, runs):
    return visit(runs.parent / "plain")


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def is_drawn(page, layer="heat"):
    pixels = "each.getContext('2d').getImageData(0, 0, 999, 999).data"
    shown = f"each.offsetWidth > video.offsetWidth / 3 && {pixels}.some(Boolean)"
    return page.locator(f"#{layer} canvas").evaluate_all(f"all => all.some(each => {shown})")


def assert_nothing_spills(page):
    """A chart takes a moment to follow a new width."""
    parts = "document.querySelectorAll('main, .card, .legend')"
    page.wait_for_function(f"[...{parts}].every((each) => each.scrollWidth <= each.clientWidth)")


def test_the_list_can_be_sorted_filtered_and_searched(page):
    assert names(page)[-1] == "success.mp4"
    assert not page.locator("img").count()
    for sort, first, shown in (
        ("Best first", "success.mp4", r"score [12]\.\d\d of 2"),
        ("Longest first", DROPPED, r"^\d+\.\d s"),
        ("As recorded", BROKEN, "^is .*not a video"),
    ):
        page.select_option("#sort", sort)
        assert names(page)[0] == first
        assert re.search(shown, texts(page, ".row .details")[0])
    page.select_option("#cause", label="stall")
    assert "stall.mp4" in names(page)
    assert "success.mp4" not in names(page)
    page.select_option("#cause", "Any cause")
    for words, found in (
        ("no headway two", ["stall.mp4"]),
        ("stall two", ["stall.mp4"]),
        ("ann", ["success.mp4"]),
        ("28.12.2025", ["success.mp4"]),
        ("2025-12-28", ["success.mp4"]),
        ("carry", [DROPPED, "success.mp4"]),
        ("zz", []),
    ):
        page.fill("#search", words)
        assert names(page) == found
    # Each tile opens as many as it counts, whatever was searched for.
    counts = []
    for tile in page.locator(".figure").all():
        tile.click()
        counts.append(len(names(page)))
        assert re.search(rf"^\D+(\d+%)?{counts[-1]}\D", tile.text_content())
    assert counts == [1, 2, 0, 0, 1]
    row(page, BROKEN).click()
    expect(page.locator("#unreadable")).to_contain_text("not a video")
    page.click("text=Clear filters")
    for width in (1280, 1024):
        page.set_viewport_size({"width": width, "height": 768})
        page.wait_for_function(ROWS_FIT)
        assert page.evaluate(CUT_MENUS) == []


def test_the_address_holds_the_view_and_menus_work_by_keyboard(page):
    page.focus("#sort")
    press(page, "ArrowDown", "ArrowDown")
    assert page.input_value("#sort") == "best"
    page.focus("#filter")
    press(page, "ArrowDown", "Escape", "j")
    first = page.text_content("#name")
    press(page, "j")
    second = page.text_content("#name")
    page.reload()
    shown = page.input_value("#filter"), page.input_value("#sort"), page.text_content("#name")
    assert shown == ("failures", "best", second)
    assert names(page) == [first, second]
    page.go_back()
    expect(page.locator("#name")).to_have_text(first)
    page.go_back()
    expect(page.locator("#overview")).to_be_visible()
    assert page.input_value("#filter") == "failures"


def test_the_charts_follow_the_filter_and_the_curves_are_locked_to_the_video(visit, runs):
    page = visit(runs.parent / "charts")
    page.set_viewport_size({"width": 1024, "height": 768})
    legend = page.locator("#alarm-chart-legend")
    page.wait_for_selector("#alarm-chart .point")
    assert {"grasp", "carry"} <= set(texts(page, "#alarm-chart .annotation"))
    assert texts(page, "#days .xtick") == ["2025-12-28", "2026-01-06"]
    assert_nothing_spills(page)
    page.select_option("#filter", "Successes")
    expect(legend).not_to_contain_text("stall")
    page.select_option("#filter", "All episodes")
    legend.locator("text=stall").click()
    assert (page.input_value("#cause"), "stall.mp4" in names(page)) == ("no_headway", True)
    bars = page.locator("#alarm-chart .point")
    heights = page.evaluate("byId('alarm-chart').data[0].y")
    bars.first.click(force=True)
    expect(page.locator("#narrowed")).to_contain_text("% progress")
    assert len(names(page)) == heights[0]
    page.click("text=Clear filters")

    row(page, "stall.mp4").click()
    [alarm] = next(e for e in page.data["episodes"] if e["name"] == "stall.mp4")["events"]
    page.wait_for_function("video.readyState > 1")
    expect(page.locator("#signals-legend")).to_contain_text("stall")
    expect(page.locator("#curve-legend")).to_contain_text(
        "8 in 10 demonstrationsSuccess probability"
    )
    assert_nothing_spills(page)
    t, shares = page.evaluate(
        "[current.curves.t, byId('signals').data.find(s => s.name == 'stall').y]"
    )
    assert next(at for at, y in zip(t, shares, strict=True) if y > 1) == pytest.approx(
        alarm["t"], abs=0.01
    )
    length = page.evaluate("video.duration")
    assert length == pytest.approx(clip("stall")[-1][0], abs=0.15)
    press(page, "n")
    assert page.evaluate("video.currentTime") == pytest.approx(alarm["t"], abs=0.01)
    head = page.locator("#playhead").bounding_box()
    crosses = [each.bounding_box() for each in page.locator("#curve .point").all()]
    assert min(abs(c["x"] + c["width"] / 2 - head["x"] - 1) for c in crosses) < 2
    page.click("#scrub")
    assert page.evaluate("video.currentTime") == pytest.approx(length / 2, abs=0.15)
    press(page, " ")
    page.wait_for_function("parseFloat(playhead.style.left) > 55")


def test_an_episode_shows_where_the_model_looks_and_each_subgoals_picture(page):
    correct(page, DROPPED, "n")
    page.wait_for_function("current.curves && video.readyState > 1")
    assert is_drawn(page)
    press(page, "h")
    assert not is_drawn(page)
    expect(page.locator(".subgoal").first).to_contain_text("undone at")
    page.wait_for_function("document.querySelector('.evidence img')?.naturalWidth")
    page.set_viewport_size({"width": 1024, "height": 500})
    page.locator(".subgoal").last.scroll_into_view_if_needed()
    press(page, "n")
    expect(page.locator(".evidence img").last).to_be_in_viewport(ratio=0.99)
    page.locator(".subgoal").last.scroll_into_view_if_needed()
    correct(page, "success.mp4")
    expect(page.locator("#name")).to_be_in_viewport(ratio=1)
    page.wait_for_function("current.curves && video.readyState > 1")
    assert is_drawn(page, "outlines")
    press(page, "v")
    assert not is_drawn(page, "outlines")
    page.wait_for_function("[...document.images].filter(image => image.naturalWidth).length == 3")
    expect(page.locator(".subgoal").last).to_contain_text("by the monitor, confidence ")


def test_a_log_shows_its_signals_and_its_alarms_heat_map_without_a_bundle(visit, review, logs):
    page = visit(review(logs))
    correct(page, "drop.mcap")
    page.wait_for_function("current.curves && video.readyState > 1")
    assert not is_drawn(page)
    press(page, "n")
    assert is_drawn(page)
    assert page.evaluate("Object.values(current.curves.signals).flat().some(share => share > 1)")
    page.wait_for_function("document.querySelector('.evidence img')?.naturalWidth")


def test_a_page_without_its_server_takes_no_edit_and_says_how_to_make_one(page):
    for key in "sxb1za":
        correct(page, "success.mp4")
        correct(page, "stall.mp4")
        expect(page.locator("#notice")).to_be_hidden()
        press(page, key)
        expect(page.locator("#notice")).to_contain_text("--serve")
    expect(row(page, "stall.mp4").locator(".badge")).to_have_text("failure")


def test_edits_keep_the_users_sheet_and_are_what_train_reads(visit, serve, runs, tmp_path):
    folder = shutil.copytree(runs, tmp_path / "runs")
    page = visit(serve(folder, bundle=DEMO_BUNDLE).address)
    correct(page, "stall.mp4", "s", "x", "Shift+ArrowRight", "1", "Shift+ArrowRight", "3")
    still = "document.querySelector('.subgoal video')"
    page.wait_for_function(f"{still}.readyState > 1 && Math.abs({still}.currentTime - 1) < 0.02")
    saved(page, folder)
    text = (folder / "episodes.csv").read_text("utf-8-sig")
    assert all(line in text for line in SHEET.replace("stall.mp4;;", "").splitlines())
    assert f"\n'{DROPPED};failure" in text
    _, dropped, stall, success = labelled(folder).values()
    assert (stall.outcome, stall.labelled_by, len(stall.false_alarms)) == ("success", "person", 1)
    assert (stall.subgoals, stall.partly_marked) == ((("grasp", 1.0), ("place", 2.0)), True)
    assert (dropped.outcome, dropped.labelled_by) == ("failure", "monitor")
    assert (success.labelled_by, success.subgoals, dropped.subgoals) == ("person", (), ())
    press(page, "o")
    expect(page.locator(".figure").first).to_contain_text("67%2 of 3")
    page.select_option("#filter", "Monitor and label disagree")
    assert names(page) == ["stall.mp4"]


def test_logs_need_no_bundle_and_show_the_figures_of_compare(visit, serve, tmp_path, headway):
    monitor, logs, end = Monitor.load(DEMO_BUNDLE), tmp_path / "logs", clip("success")[-10:]
    log_clips(monitor, logs, ["success", clip("stall")[::2]], tag=MARKUP, log_rate=2)
    log_clips(monitor, logs, [end, [(t, None) for t, _ in end]], tag="b", log_rate=0)
    log_clips(None, logs, [end], tag="b")
    page = visit(serve(logs).address)
    compared = json.loads(headway("compare", logs, "--by", "tag", "--json").out)
    rows = [each.locator("td").all_text_contents() for each in page.locator(GROUPS).all()[1:]]
    assert (rows[0][0], " stall on the way to " in texts(page, ".faults")[0]) == (MARKUP, True)
    assert [(each[1], *each[-2:]) for each in rows] == [("1 of 2", "0", "0"), ("0 of 3", "1", "2")]
    assert rows[0][4] == "{:.0%} to {:.0%}".format(*compared["groups"][0]["interval"])
    assert float(texts(page, "#pairs td")[2]) == pytest.approx(compared["pairs"][0]["p"], abs=0.01)
    page.fill("#search", "stall")
    assert names(page) == [sorted(logs.glob("*.mcap"))[1].name]
    page.fill("#search", "")
    page.focus("#list")
    for _ in range(5):
        press(page, "j", "n", " ")
    page.select_option("#cause", "absent")
    press(page, "j", "s")
    assert [each["outcome"] for each in saved(page, logs)].count("success") == 2
    press(page, "o")
    expect(page.locator(f"{GROUPS} td").nth(10)).to_have_text("1 of 3")


def test_the_list_follows_the_open_episode_among_a_thousand(visit, runs, tmp_path):
    big = inflate(runs.parent / "plain", tmp_path / "big", 1000)
    shutil.copytree(runs.parent / "plain/episodes", big / "episodes")
    (big / "episodes/900.js").touch()
    page = visit(big, "#sort=recorded&episode=runs/take900")
    expect(page.locator(".row[aria-selected=true]")).to_contain_text("take900")
    expect(page.locator(".row[aria-selected=true]")).to_be_in_viewport(ratio=0.9)
    assert "take999" not in names(page)
    page.wait_for_function("(list.scrollTop = 1e9) && list.children.length == 1000")
    press(page, "o")
    page.select_option("#sort", "Worst first")
    assert len(names(page)) < 100


def test_real_roll_outs_can_be_reviewed_and_corrected(visit, serve, real_data, tmp_path):
    runs = tmp_path / "runs"
    runs.mkdir()
    for video in sorted((real_data / "cube/runs").glob("*.mp4"))[::43]:
        shutil.copy(video, runs)
    shutil.copyfile(real_data / "cube/runs/episodes.csv", runs / "episodes.csv")
    truth = labelled(runs)
    page = visit(serve(runs).address)
    assert len(names(page)) == len(truth) == 2
    assert all("✓" in each for each in texts(page, ".badge"))
    press(page, "j", "Shift+ArrowRight", "b")
    still = "document.querySelector('#onset video')"
    page.wait_for_function(f"{still}.readyState > 1 && {still}.currentTime > 0.99")
    assert page.evaluate("[video.videoWidth, video.videoHeight]") == [384, 272]
    name = page.text_content("#name").split(".")[0]
    assert len(saved(page, runs)) == 86
    assert (labelled(runs)[name].onset, labelled(runs)[name].columns) == (1, truth[name].columns)
