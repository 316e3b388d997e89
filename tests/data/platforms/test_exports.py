"""Each platform's export is read as the platform means it, with no flag."""

import pytest

from tests.data.helpers import CASES, summary
from tests.helpers import ok, read, refusal, write_csv

EXPORTS = CASES / "platforms"


def tree(pots="Pots, Pans & Lids", root=()):
    paths = [("Kitchen", "Drinkware", "Mugs"), ("Kitchen", pots), ("Garden", "Planters")]
    return [(*root, *path) for path in [*paths, ("Garden", "Tools", "Spades/Forks")]]


def flat(*names):
    return [(name,) for name in names]


def split(*paths):
    return [tuple(path.split("/")) for path in paths]


NAMES = flat("Mugs", "Pots, Pans & Lids", "Spades/Forks", "Planters")
IDS = flat("17", "18", "14", "12")
MAGENTO = tree("Pots; Pans & Lids", ["Default Category"])
SLUGS = split(
    "kitchen/drinkware/mugs",
    "kitchen/pots-pans-lids",
    "garden/tools/spades-forks",
    "garden/planters",
)
CODES = flat(
    "kitchen_drinkware_mugs", "kitchen_potspanslids", "garden_tools_spadesforks", "garden_planters"
)
FOODS = split(
    "Drinks/Hot drinks/Teas", "Drinks/Juices", "Snacks/Salty snacks", "Snacks/Sweet snacks/Biscuits"
)


@pytest.mark.parametrize(
    ("file", "platform", "paths"),
    [
        ("magento_paths.csv", "Magento", MAGENTO),
        ("magento_store_views.csv", "Magento", MAGENTO),
        ("woocommerce_de.csv", "WooCommerce", tree()),
        ("woocommerce_fr.csv", "WooCommerce", tree()),
        ("wp_all_export.csv", "WP All Export", tree("Pots Pans & Lids")),
        ("wix.csv", "Wix", NAMES),
        ("squarespace.csv", "Squarespace", SLUGS),
        ("bigcommerce_legacy.csv", "BigCommerce (legacy)", tree()),
        ("bigcommerce_v3.csv", "BigCommerce", IDS),
        ("prestashop.csv", "PrestaShop", IDS),
        ("akeneo.csv", "Akeneo", CODES),
        ("yandex_yml.xml", "Yandex YML", tree()),
        ("openfoodfacts.tsv", "Open Food Facts", FOODS),
        ("shopify_type_only.csv", "Shopify", NAMES),
        ("shopify_category_empty.csv", "Shopify", NAMES),
    ],
)
def test_an_export_of_32_products(file, platform, paths):
    products = read(EXPORTS / file)
    assert products["path"].value_counts().to_dict() == {(): 4, **dict.fromkeys(paths, 7)}
    assert products["name"].str.fullmatch(r"[A-Z][a-z]+( [a-z]+)+").all()
    assert f", {platform})\n" in ok("inspect", input=EXPORTS / file).out


def test_woocommerce_with_few_columns_and_a_plain_table_with_the_same(tmp_path):
    products = read(EXPORTS / "woo_chosen_columns.csv")
    assert list(products["path"]) == split("Home/Mugs", "Clothing/Tshirts", "Clothing/Caps")
    assert list(products["other_paths"]) == [(("Sale",),), (), ()]
    rows = [
        ["ID", "Name", "Categories"],
        [1, "Wok", "Home > Pots, Pans"],
        [2, "Mug", "Home > Mugs"],
    ]
    assert read(write_csv(tmp_path / "a.csv", rows))["path"][0] == ("Home", "Pots, Pans")


@pytest.mark.parametrize(
    ("header", "no_label"),
    [
        ("ID,Tipo,Nombre,Descripción,Categorías", "Sin categorizar"),
        ("ID,Tipo,Nome,Descrizione,Categorie", "Senza categoria"),
        ("ID,Tipo,Nome,Descrição,Categorias", "Sem categoria"),
        ("ID,Type,Naam,Beschrijving,Categorieën", "Geen categorie"),
        ("Identyfikator,Rodzaj,Nazwa,Opis,Kategorie", "Bez kategorii"),
        ("Kimlik,Tür,İsim,Açıklama,Kategoriler", "Kategorisiz"),
        ("ID,Тип,Имя,Описание,Категории", "Без категории"),
    ],
)
def test_woocommerce_in_other_languages(tmp_path, header, no_label):
    rows = [[7, "variable", "Tee", "Soft", "X, A > B"], [8, "variation", "Tee S", "", ""]]
    rows = [["Export"], header.split(","), *rows, [9, "simple, virtual", "Mug", "", no_label]]
    products = read(write_csv(tmp_path / "a.csv", rows))
    assert products[["id", "name", "description", "path"]].to_numpy().tolist() == [
        ["7", "Tee", "Soft", ("A", "B")],
        ["9", "Mug", "", ()],
    ]


def test_woocommerce_leaves_late_columns_out_of_early_rows(tmp_path):
    header = ["ID", "Name", "Regular price", "Categories", "Attribute 1 name"]
    path = write_csv(tmp_path / "a.csv", [header, [1, "Mug", 5, "Home"]])
    assert list(read(path)["path"]) == [("Home",)]
    assert "line 2: 3 cells" in refusal("inspect", input=write_csv(path, [header, [1, "Mug", 5]]))


def test_a_list_from_the_rest_api_is_no_path():
    products = read(EXPORTS / "woo_rest_categories.json")
    for path, others in zip(products["path"], products["other_paths"], strict=True):
        assert {path, *others} == {("Mugs",), ("Sale",)}


def test_shopify_offers_its_other_column(tmp_path):
    source = EXPORTS / "shopify_category_constant.csv"
    message = refusal("train", train=source, model_dir=tmp_path / "model", recipe="lexical")
    assert "--category_columns='Type'" in message
    assert summary(source, category_columns=("Type",))["categories"] == 4


def test_a_taxonomy_asks_for_the_official_column(tmp_path):
    taxonomy = tmp_path / "tree.txt"
    taxonomy.write_text("1 - Sports > Cycling")
    for file in ("shopify_type_only.csv", "shopify_category_empty.csv"):
        found = summary(EXPORTS / file, taxonomy=str(taxonomy))
        assert found["columns"]["category"] == ("Google Shopping / Google Product Category",)
        taxonomy.with_name("own.txt").write_text("Sports > Cycling")
        found = summary(EXPORTS / file, taxonomy=str(taxonomy.with_name("own.txt")))
        assert (found["columns"]["category"], found["labelled"]) == (("Product Category",), 0)
    products = read(EXPORTS / "feed_no_gpc.xml", taxonomy=str(taxonomy))
    assert products[["path", "extra"]].to_numpy().tolist() == [[(), "Cykelramar"]]


def test_shopifys_category_is_found_past_the_first_rows(tmp_path):
    rows = [[f"p{n}", "Mug", "", "Cups"] for n in range(1500)]
    rows = [["URL handle", "Title", "Product category", "Type"], *rows, ["q", "Mug", "A > B", ""]]
    assert summary(write_csv(tmp_path / "a.csv", rows))["labelled"] == 1


def test_an_atom_feed_with_structured_text_and_repeated_types(tmp_path):
    (tmp_path / "a.xml").write_text(
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0"><entry>'
        '<id>urn:1</id><g:id>A1</g:id><category term="news"/><summary>Large</summary>'
        "<g:structured_title><g:digital_source_type>trained_algorithmic_media"
        "</g:digital_source_type><g:content>Blue mug</g:content></g:structured_title>"
        "<g:product_type>Mugs</g:product_type><g:product_type>Gifts &gt; Her</g:product_type>"
        "</entry></feed>"
    )
    fields = read(tmp_path / "a.xml")[["id", "name", "description", "path", "other_paths"]]
    assert list(fields.iloc[0]) == ["A1", "Blue mug", "Large", ("Mugs",), (("Gifts", "Her"),)]


def test_a_merchant_table_with_structured_titles_and_lists(tmp_path):
    (tmp_path / "a.tsv").write_text(
        "id\ttitle\tstructured_title\tproduct_type\n"
        '1\t\ttrained_algorithmic_media:"12"" pan"\tHome > Pans, Sale > Home > Pans\n'
    )
    fields = read(tmp_path / "a.tsv")[["name", "path", "other_paths"]]
    assert list(fields.iloc[0]) == ['12" pan', ("Home", "Pans"), (("Sale", "Home", "Pans"),)]


def test_variants_that_stay_products_share_a_group():
    products = read(EXPORTS / "merchant_item_groups.tsv")
    assert list(products["group"]) == [product.partition("-")[0] for product in products["id"]]


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("id,sku,parent_sku,name\n1,T,,Tee\n2,T-S,T,Tee S\n3,M,,Mug", ["T", "T", ""]),
        ("asin,parent_asin,title\nA,P,Tee S\nB,P,Tee L\nC,N/A,Mug\nD,N/A,Pan", ["P", "P", "", ""]),
        (
            "sku,family,parent,categories,name-en_US\na,f,p,,Tee\nb,f,p,,Tee\nc,f,,,Mug",
            ["p", "p", ""],
        ),
        ("ID,Title,Parent Product ID,Product categories\n2,S,1,\n3,L,1,\n4,M,0,", ["1", "1", ""]),
        ("id,name,parent\n1,Mug,Home\n2,Pan,Home", ["", ""]),
    ],
)
def test_a_parent_groups_its_variants(tmp_path, text, groups):
    (tmp_path / "a.csv").write_text(text)
    assert list(read(tmp_path / "a.csv")["group"]) == groups


def test_further_categories_are_spelled_as_the_main_ones(tmp_path):
    rows = [["name", "category"], ["Mug", "Home > Mugs | GIFTS > her"], ["Pen", "Gifts > Her"]]
    assert read(write_csv(tmp_path / "a.csv", rows))["other_paths"][0] == (("Gifts", "Her"),)


def test_a_flag_names_the_platform(tmp_path):
    path = write_csv(tmp_path / "a.csv", [["sku", "name", "categories"], ["a", "Mug", "A/B,C"]])
    assert read(path, platform="magento")["path"][0] == ("A", "B")
    assert "Choose from: akeneo" in refusal("inspect", input=path, platform="etsy")
