import pytest

from benchmarks.instructions import count
from headway.runtime.instructions import Instructions

TASKS = (
    "Close the drawer.",
    "Open the fridge.",
    "Put the red cube in the tray.",
    "Stack the blue cube on the green cube.",
    "Turn on the lamp.",
    "Press the up button.",
    "Set the table.",
)


@pytest.mark.parametrize(
    ("instruction", "task"),
    [
        ("Could you please push the drawer shut?", 0),
        ("pull the refrigerator open", 1),
        ("pick up the red block and place it into the tray", 2),
        ("move the red cube to the tray", 2),
        ("put the blue block on top of the green block", 3),
        ("switch the lamp on", 4),
        ("hit the up button", 5),
    ],
)
def test_a_paraphrase_means_its_task(instruction, task):
    assert Instructions(TASKS).meanings(instruction) == [TASKS[task]]


@pytest.mark.parametrize(
    "instruction",
    [
        "open the drawer",
        "don't close the drawer",
        "close the door",
        "open the freezer",
        "pull the open fridge",
        "take the red cube out of the tray",
        "put the green cube in the tray",
        "put the red cubes in the tray",
        "stack the green cube on the blue cube",
        "turn the lamp off",
        "press the button up",
        "move the table",
        "close the drawer and open the fridge",
        "open",
        "",
        "please",
        "关上抽屉",
        pytest.param("put it to " * 10_000, id="long"),
    ],
)
def test_anything_else_means_nothing(instruction):
    assert Instructions(TASKS).meanings(instruction) == []


@pytest.mark.parametrize(
    ("task", "instruction"),
    [
        ("lock the door", "unlock the door"),
        ("inflate the ball", "deflate the ball"),
        ("tighten the bolt", "loosen the bolt"),
        ("put A on B", "put B on A"),
        ("put the cube in bin A", "put the cube in the bin"),
        ("fill bin 12", "fill bin 13"),
        ("turn the knob 90 degrees", "rotate the knob -90 degrees"),
        ("stack the cups on the shelf", "put the cups on the shelf"),
    ],
)
def test_a_small_difference_counts(task, instruction):
    assert Instructions([task]).meanings(instruction) == []


def test_a_vague_instruction_has_each_of_its_meanings():
    tasks = ["put the cube in the box", "put the cube on the box"]
    assert Instructions(tasks).meanings("move the cube to the box") == tasks


def test_a_tasks_own_words_go_before_synonyms():
    tasks = ["grasp the cube", "lift the cube"]
    assert Instructions(tasks).meanings("please lift the cube") == ["lift the cube"]


@pytest.mark.parametrize("cases", ["tuning", "test"])
def test_no_case_of_the_benchmark_chooses_a_wrong_task(cases):
    assert {result for _, result in count(cases)} == {"accepted", "refused"}
