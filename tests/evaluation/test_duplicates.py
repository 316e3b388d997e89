import pytest

from prodcls.evaluation.duplicates import find_duplicates


@pytest.mark.parametrize(
    ("first", "second", "is_duplicate"),
    [
        ("Home>Mugs & Cups", "Home>cups and mug", True),
        ("Home>Décor", "Home>Decor", True),
        ("Accessories", "Accesories", True),
        ("Shoes", "Footwear>Shoes", True),
        ("Men>Shoes", "Women>Shoes", False),
        ("Men's Shoes", "Women's Shoes", False),
        ("Cases for iPhone 11", "Cases for iPhone 12", False),
        ("Tea", "Tea>Teas", False),
    ],
)
def test_names(first, second, is_duplicate):
    smaller, larger = (tuple(text.split(">")) for text in (first, second))
    found = [pair[:2] for pair in find_duplicates({larger: 5, smaller: 2})]
    assert found == [(smaller, larger)] * is_duplicate


def test_a_category_whose_products_mostly_look_like_anothers():
    sizes = {("Sofas",): 40, ("Couches",): 6}
    assert find_duplicates(sizes, [(("Couches",), ("Sofas",))] * 3)[0].smaller == ("Couches",)
    assert find_duplicates(sizes, [(("Sofas",), ("Couches",))] * 3) == []
