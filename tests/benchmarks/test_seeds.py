import pytest

from benchmarks.seeds import merged_tables


@pytest.mark.parametrize(
    ("cells", "merged"),
    [
        (("28/28",) * 3, "28/28"),
        (("9/72", "72/72", "11/72"), "30.7/72 (9 to 72)"),
        (("0.38", "0.10", "0.18"), "0.22 (0.10 to 0.38)"),
        (("+0.3", "-0.1", "+0.4"), "0.2 (-0.1 to +0.4)"),
        (("0.40", "missed", "0.20"), "0.40; missed; 0.20"),
        (("4/4", "5/5", "4/5"), "4/4; 5/5; 4/5"),
    ],
)
def test_a_cell_is_the_mean_and_range_or_else_every_seeds_own(cells, merged):
    runs = [f"### peg\n\n| Headway | {cell} |\nIts bundle is {n}." for n, cell in enumerate(cells)]
    assert merged_tables(runs) == f"### peg\n\n| Headway | {merged} |"


def test_tables_of_different_lengths_are_not_merged():
    with pytest.raises(ValueError, match="shorter"):
        merged_tables(["| a |\n| b |", "| a |"])
