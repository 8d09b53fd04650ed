"""`headway review --serve`, on a server of the test's own."""

import json
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import count
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from headway.files.caches import cache_folder
from headway.logs.retention import is_kept
from headway.review.config import REVIEW
from headway.review.server import ReviewServer
from tests.review.browsing import audit, correct, labelled, press, row

SUCCESS = {"outcome": "success"}
_ids = count()


@pytest.fixture
def address(serve, logs):
    """Serves the logs under a sheet."""

    def start(sheet=b""):
        if sheet:
            (logs / "episodes.csv").write_bytes(sheet)
        address = serve(logs).address
        ask(address, "state")
        return address

    return start


def ask(address, name="", body=None, **headers):
    url = urlsplit(address)
    connection = HTTPConnection(url.netloc)
    headers = {"Content-Type": "application/json"} | headers
    connection.request(
        "POST" if body else "GET", url.path + name, body and json.dumps(body), headers
    )
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


def edit(address, labels, number=2, *, name=None, reverts="", seen=None, **headers):
    """Edits stall.mcap. The response `said` why it was not saved, or nothing."""
    body = {"id": name or next(_ids), "changes": {number: labels}, "reverts": reverts}
    body["seen"] = {number: seen or {}}
    response = ask(address, "state", body, **headers)
    if response.getheader("Content-Type") == "application/json":
        answer = json.loads(response.body)
        response.said = answer.get("error") or answer["refused"]
    return response


def test_only_its_own_page_is_answered(serve, logs):
    server = serve(logs)
    address = server.address
    assert server.server_address[0] == "127.0.0.1"
    for name in ("", "state", "episodes/0.mp4"):
        assert ask(address, name).status == 200
        assert ask(address.replace(server.token, "guess"), name).status == 403
        assert ask(address, name, Host="other.example").status == 403
    for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
        assert edit(address, SUCCESS, Origin=origin).status == 403
    assert edit(address, SUCCESS, **{"Content-Type": "text/plain"}).status == 400
    for name in ("../logs/stall.mcap", "episodes/../../logs/stall.mcap", "page/"):
        assert ask(address, name).status == 404
    for cells in ({"outcome": "=1+1"}, {"note": "x"}, {"onset": "-1"}, {"outcome": 1}, []):
        assert edit(address, cells).status == 400
    assert edit(address, SUCCESS, number=9).status == 400
    too_long = {"Content-Length": str(REVIEW.largest_request + 1)}
    assert "too large" in edit(address, SUCCESS, **too_long).said
    [kept] = cache_folder("reviews").iterdir()
    assert (server.token in kept.read_text(), kept.stat().st_mode & 0o077) == (True, 0)
    assert not (logs / "episodes.csv").exists()


@pytest.mark.parametrize(
    ("encoding", "padding"),
    [("utf-8", ""), ("utf-8-sig", ";" * 1022), ("cp1252", ""), ("utf-16", "")],
)
def test_a_save_keeps_the_rest_of_the_sheet(address, logs, encoding, padding):
    lines = ["Monday", "Episode;Café", "# a note", "stall;=1+1", "", "absent;x;y", "STALL.mcap;"]
    lines += ["Episode;Café", 'drop;"two\nlines"']
    text, sheet = "".join(f"{line}{padding}\r\n" for line in lines), logs / "episodes.csv"
    served = address(text.encode(encoding))
    sheet.chmod(0o640)
    assert not edit(served, SUCCESS).said
    assert sheet.read_bytes().startswith("Monday".encode(encoding))
    after = sheet.read_bytes().decode(encoding).split("\r\n")
    assert all(new.startswith(old) for old, new in zip(lines, after, strict=False))
    assert after[1] == after[7]
    assert after[1].startswith("Episode;Café;;")
    assert (labelled(logs)["stall"].outcome, sheet.stat().st_mode & 0o777) == ("success", 0o640)
    assert len(list(logs.iterdir())) == 5


def test_an_edit_joins_whatever_the_sheet_has_become(address, logs):
    sheet, served = logs / "episodes.csv", address(b"episode,end\nstall,3\n")
    sheet.write_text("note,episode,end\nnew,drop,\n,stall,3\n")
    assert not edit(served, SUCCESS).said
    found = labelled(logs)
    assert (found["stall"].outcome, found["drop"].columns) == ("success", {"note": "new"})
    for text, said in (("", "no header"), ("episode,end\nstall,2\n", "start the review again")):
        sheet.write_text(text)
        assert said in edit(served, SUCCESS).said
        assert sheet.read_text() == text


@pytest.mark.slow
def test_two_servers_keep_every_edit_that_they_answered_as_saved(address, logs):
    def mark(served, times):
        return [t for t in times if not edit(served, {f"false_alarm:{t}.00": "yes"}).said]

    with ThreadPoolExecutor() as pool:
        times = [range(10, 40, 2), range(11, 40, 2)]
        first, second = pool.map(mark, [address(), address()], times)
    assert sorted(first + second) == [*range(10, 40)] == [*labelled(logs)["stall"].false_alarms]


def test_a_label_that_the_tab_had_not_shown_is_not_replaced(address, logs):
    first, second = address(), address()
    edit(first, SUCCESS)
    assert "changed elsewhere" in edit(second, {"outcome": "failure"}, seen={"outcome": ""}).said
    assert labelled(logs)["stall"].outcome == "success"
    assert not edit(second, {"outcome": "failure"}, seen=SUCCESS).said
    assert (is_kept(logs / "stall.mcap"), is_kept(logs / "drop.mcap")) == (True, False)


def test_a_save_waits_for_a_program_that_is_writing_the_sheet(address, logs):
    sheet, served = logs / "episodes.csv", address(b"episode,note\ndrop,a\n")
    with sheet.open("w") as file:
        print("episode,note\ndrop,b", file=file, flush=True)
        assert "Another program is writing" in edit(served, SUCCESS, name="once").said
        print("success,c", file=file)
    assert not edit(served, SUCCESS, name="once").said
    assert [each.columns.get("note") for each in labelled(logs).values()] == ["", "b", "", "c"]


@pytest.mark.parametrize("had_one", [True, False])
def test_a_sheet_that_is_read_only_or_gone_is_left_so(address, logs, had_one):
    sheet, served = logs / "episodes.csv", address(b"episode,note\ndrop,a\n" * had_one)
    edit(served, {"outcome": "unknown"})
    kept = sheet.read_bytes()
    sheet.chmod(0o444)
    assert "is read-only" in edit(served, SUCCESS).said
    sheet.chmod(0o644)
    sheet.rename(away := logs / "away.csv")
    assert "has been moved" in edit(served, SUCCESS).said
    assert (sheet.exists(), away.read_bytes()) == (False, kept)
    away.rename(sheet)
    assert not edit(served, SUCCESS).said


def test_marks_out_of_order_or_past_the_end_are_refused(address, logs):
    served = address()
    assert not edit(served, {"subgoal:carry": "2.00"}).said
    for labels, said in (
        ({"subgoal:grasp": "2.00"}, "'grasp' must be done before 'carry'"),
        ({"subgoal:place": "1.00"}, "'carry' must be done before 'place'"),
        ({"subgoal:place": "60.00"}, "ends at"),
        ({"outcome": "failure", "onset": "60.00"}, "ends at"),
    ):
        assert said in edit(served, labels).said
    stall = labelled(logs)["stall"]
    assert (stall.subgoals, stall.onset, stall.labelled_by) == ((("carry", 2.0),), None, "monitor")


@pytest.mark.parametrize("cells", ["no,model,2", "YES,Ann,", ",,"])
def test_an_undo_puts_back_the_very_cells_unless_they_have_changed_since(address, logs, cells):
    served = address(f"episode,outcome,labelled_by,onset\nstall,{cells}\n".encode())

    def row():
        return (logs / "episodes.csv").read_text().splitlines()[1].split(",")[1:4]

    edit(served, SUCCESS, number=0)
    before = row()
    assert before == cells.split(",") or cells == ",,"
    for _ in range(2):  # An answer may be lost, and the edit is then sent again.
        edit(served, {"outcome": "unknown"}, name="edit")
    assert not edit(served, {}, name="undo", reverts="edit").said
    assert row() == before
    assert not edit(served, {}, name="redo", reverts="undo").said
    edit(served, SUCCESS)
    assert "changed elsewhere" in edit(served, {}, reverts="redo").said
    assert row() == ["success", "person", ""]


@pytest.mark.slow
def test_tabs_and_a_spreadsheet_all_keep_their_edits_and_the_figures_follow(serve, visit, logs):
    sheet, address = logs / "episodes.csv", serve(logs).address
    first, second = visit(address), visit(address)
    correct(first, "stall.mcap", "f", "s", "x")
    correct(second, "stall.mcap", "Shift+ArrowRight", "1")
    for page in (first, second):
        expect(page.locator("#unsaved")).to_have_text("Saved in episodes.csv")
    kept = sheet.read_text("utf-8-sig").replace("drop.mcap,failure", "drop.mcap,success")
    sheet.write_text("not a sheet")
    correct(first, "success.mcap", "u")
    expect(first.locator("#notice")).to_contain_text("no header row")
    expect(first.locator("#unsaved")).to_have_text("1 edit not saved")
    sheet.write_text(kept)
    expect(first.locator("#unsaved")).to_have_text("Saved in episodes.csv")
    _, drop, stall, success = labelled(logs).values()
    assert [each.outcome for each in (drop, stall, success)] == ["success", "success", "unknown"]
    assert (stall.subgoals, len(stall.false_alarms)) == ((("grasp", 1.0),), 1)
    expect(row(second, "drop.mcap")).to_contain_text("success ✓")
    first.reload()
    press(first, "z", "o")
    expect(first.locator("#unsaved")).to_have_text("Saved in episodes.csv")
    expect(first.locator(".figure").first).to_contain_text("75%3 of 4; 95% interval")
    assert labelled(logs)["success"].labelled_by == "monitor"
    press(first, "a")
    audit(first, "f")
    audit(first, "f")
    expect(first.locator("#audit")).to_contain_text("wrong on 3 of 4 random")


@pytest.mark.slow
def test_the_command_serves_until_it_is_stopped_and_leaves_only_the_sheet(logs, tmp_path):
    command = [sys.executable, "-m", "headway", "review", logs, "--serve", "--episodes", "stall"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            [address] = re.findall(r"http://127\.0\.0\.1:\S+", process.stdout.readline())
            edit(address, SUCCESS, number=0)
        finally:
            process.send_signal(signal.SIGINT)
    assert (process.returncode, list(tmp_path.iterdir())) == (0, [logs])
    assert labelled(logs)["stall"].outcome == "success"


def test_a_port_in_use_or_a_read_only_sheet_is_refused_before_the_work(headway, logs):
    with ReviewServer() as taken:
        result = headway("review", logs, "--serve", "--port", taken.server_port)
    assert "Leave --port out" in result.refusal()
    (logs / "episodes.csv").write_text("episode,note\n")
    (logs / "episodes.csv").chmod(0o444)
    assert "is read-only" in headway("review", logs, "--serve").refusal()
    assert "Add --serve" in headway("review", logs, "--port", 1).refusal()
