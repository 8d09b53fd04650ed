import io
from pathlib import Path

import pytest

from headway.recordings.discovery import find_episodes
from headway_export.teachers.program import ProgramError, run_program
from tests.export.conftest import TASK, outcomes, says
from tests.export.toy_teachers import travel
from tests.recordings.writers import joint_state, raw, write_bag
from tests.scenes import toy_episode

GOOD = (
    "def reward(state):\n    return state['block']\ndef success(s):\n    return s['block'] > 0.7\n"
)
BACKWARDS = "def reward(state):\n    return -state['block']\n"


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    for seed in range(6):
        images = toy_episode(seed, frames=10, misses=seed == 5)
        messages = [("/camera", n, raw(image)) for n, image in enumerate(images)]
        messages += [
            ("/joint_states", n, joint_state(block=travel(i))) for n, i in enumerate(images)
        ]
        write_bag(folder / f"run{seed}", "mcap", [(c, n / 10, n / 10, m) for c, n, m in messages])
    return folder


@pytest.fixture
def draft(headway, bags, server):
    def run(programs, *options):
        server.replies = [code and says(f"Here:\n```python\n{code}```") for code in programs]
        remote = ["--url", server.url, "--model", "m", "--rounds", len(programs)]
        return headway("draft", bags, "--task", TASK, "--out", "reward.py", *remote, *options)

    return run


@pytest.mark.slow
def test_a_program_labels_from_state_and_an_edit_is_noticed(ask_teachers, bags):
    Path("reward.py").write_text(GOOD + "print('noise')\nimport numpy", "utf-8-sig", newline="\r\n")
    audits = ask_teachers("program:file=reward.py", episodes=find_episodes([bags]))
    assert list(outcomes(audits).values()) == ["success"] * 5 + ["failure"]
    Path("reward.py").write_text(BACKWARDS)
    assert ask_teachers("program:file=reward.py", episodes=find_episodes([bags]))[0].dropped
    assert "no recorded state" in ask_teachers("program:file=reward.py")[0].problem


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def reward(:", "SyntaxError"),
        ("x = 1", "no function reward"),
        ("def reward(s):\n    return s['cube']", "line 2: KeyError: 'cube'"),
        ("def reward(s):\n    return float('nan')", "not a finite number"),
        ("import sys; sys.exit()", "ended early"),
        ("x = bytearray(4 << 30)", "MemoryError"),
        ("with open('file', 'w') as f: f.write('x')", "File too large"),
        ("import os; os.environ['HEADWAY_API_KEY']", "KeyError"),
    ],
)
def test_a_faulty_program_is_stopped_and_told_why(code, cause, monkeypatch):
    monkeypatch.setenv("HEADWAY_API_KEY", "not for programs")
    with pytest.raises(ProgramError, match=cause):
        run_program(code, [{"block": 0}])


def test_an_endless_program_is_stopped(monkeypatch):
    monkeypatch.setattr("headway_export.teachers.program.SECONDS", 1)
    with pytest.raises(ProgramError, match="ran for over"):
        run_program("while True: pass", [{}])


@pytest.mark.slow
def test_a_draft_is_revised_from_its_score_and_the_best_is_kept(draft, server):
    result = draft(["def reward(s): return s['cube']\n", GOOD, BACKWARDS], "--run-drafted-code")
    first, second, third = (body.decode() for _, _, body in server.requests)
    assert TASK in first
    assert "state['block']" in first
    assert "KeyError: 'cube'" in second
    assert "Its order is 0." in third
    assert GOOD in result.out
    assert Path("reward.py").read_text() == GOOD


@pytest.mark.parametrize(("terminal", "typed"), [(False, "y\n"), (True, "\n"), (True, "yes\n")])
@pytest.mark.slow
def test_drafted_code_runs_only_with_consent(draft, headway, bags, monkeypatch, terminal, typed):
    keyboard = io.StringIO(typed)
    keyboard.isatty = lambda: terminal
    monkeypatch.setattr("sys.stdin", keyboard)
    trace = Path("ran").resolve()
    result = draft([f"import os; os.makedirs({str(trace)!r}, exist_ok=True)\x1b\n{GOOD}"])
    assert "os.makedirs" in result.out
    assert "\x1b" not in result.out
    used = headway("label", bags, "--teacher", "program:file=reward.py")
    assert trace.exists() == (used.code == 0) == (typed == "yes\n")


def test_a_bad_reply_does_not_lose_the_drafts_before_it(draft):
    assert "Stopping at draft 2" in draft([GOOD, b""], "--run-drafted-code").out
    assert Path("reward.py").read_text() == GOOD


def test_drafting_without_state_or_a_working_draft_is_refused(draft, headway, unlabelled):
    assert (
        "no recorded state"
        in headway("draft", unlabelled, "--task", "x", "--out", "r.py").refusal()
    )
    assert "No draft ran" in draft(["Sorry.\n"]).err
    assert not Path("reward.py").exists()
