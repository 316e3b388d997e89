from prodcls.config import ReadOptions
from prodcls.data.labels import pair_labels, read_gold, read_predictions
from tests.helpers import write_csv


def test_a_product_in_several_categories_is_right_in_any(tmp_path):
    cell = "Home > Mugs | Gifts > For her | Gifts > For him"
    path = write_csv(tmp_path / "a.csv", [["id", "category"], *([n, cell] for n in "abcd")])
    predicted = {
        "a": ("Home", "Mugs"),
        "b": ("Gifts", "For him"),
        "c": ("Gifts", "Cards"),
        "d": ("Garden",),
    }
    true, guessed = pair_labels(read_gold(path, ReadOptions()), predicted, "predictions")
    assert guessed == list(predicted.values())
    assert true == [("Home", "Mugs"), ("Gifts", "For him"), ("Gifts", "For her"), ("Home", "Mugs")]


def test_predictions_are_read_by_their_levels(tmp_path):
    rows = [
        ["id", "category", "confidence", "level_1", "level_2"],
        [1, "A > B > 3", 1, "A", "B > 3"],
    ]
    assert read_predictions(write_csv(tmp_path / "a.csv", rows), ReadOptions()) == {
        "1": ("A", "B > 3")
    }
