"""What shops' exports have beyond the clean cases. The rows are invented."""

import pytest

from tests.data.helpers import fill
from tests.helpers import read

MUGS = ("Home", "Mugs")
BIGCOMMERCE_DEFAULT = (
    "Product ID,Product Type,Code,Name,Calculated Price,Category Details\n"
    '1,P,M,Mug,5,"Category Name: Sale, Category Path: Sale|'
    'Category ID: 4, Category Name: Cups/Mugs, Category Path: Home, Garden/Cups\\/Mugs"\n'
    "2,P,C,Cup,5,\n"
)


def export(tmp_path, text, name="export.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    ("text", "labels", "answer", "changes"),
    [
        pytest.param(
            BIGCOMMERCE_DEFAULT,
            {"1": ("Home, Garden", "Cups/Mugs"), "2": ()},
            MUGS,
            "Product ID,Name,Category\n2,Cup,Home/Mugs\n",
            id="BigCommerce's default template",
        ),
        pytest.param(
            "sku,_store,_attribute_set,_type,_category,name,_super_products_sku\n"
            "M-S,,Default,simple,,Mug S,\nM,,Default,configurable,Home,Mug,M-S\n"
            ",,,,Home/Mugs,,\n,fr,,,,Tasse,\nC,,Default,simple,,Cup,\n",
            {"M": MUGS, "C": ()},
            MUGS,
            "sku,_category\nC,Home/Mugs\n",
            id="Magento 1",
        ),
        pytest.param(
            'sku,product_websites,categories,name\nW,base,"Root,Root/Pots, Pans/Woks",Wok\n'
            'M,base,"Root/Sale, Root/Home/Mugs",Mug\nC,base,,Cup\n',
            {"W": ("Root", "Pots, Pans", "Woks"), "M": ("Root", *MUGS), "C": ()},
            ("Root", *MUGS),
            "sku,categories\nC,Root/Home/Mugs\n",
            id="a comma in a name in Magento",
        ),
        pytest.param(
            "code\tproduct_name\tcategories_tags\tcategories_en\n"
            "01\tCola\ten:drinks,en:sodas\tDrinks,Sodas\n02\tPop\t\t\n",
            {"01": ("Drinks", "Sodas"), "02": ()},
            ("Drinks", "Sodas"),
            "code\tcategories_en\n02\tDrinks,Sodas\n",
            id="Open Food Facts' dump",
        ),
        pytest.param(
            "code\tlc\tproduct_name_fr\tcategories\n01\tfr\tCola\tBoissons, Sodas\n02\tfr\tPop\t\n",
            {"01": ("Boissons", "Sodas"), "02": ()},
            ("Boissons", "Sodas"),
            "code\tlc\tcategories\n02\tfr\tBoissons,Sodas\n",
            id="Open Food Facts with no tags",
        ),
        pytest.param(
            "handle,fieldType,name,categorySlugs,primaryCategorySlug\n"
            "m,PRODUCT,Mug,gifts;mugs,mugs\nm,MEDIA,,,\nc,PRODUCT,Cup,,\n",
            {"m": ("mugs",), "c": ()},
            ("mugs",),
            "handle,fieldType,name,categorySlugs\nc,PRODUCT,Cup,mugs\n",
            id="Wix's primary category",
        ),
        pytest.param(
            "handle,fieldType,name\nc,PRODUCT,Cup\n",
            {"c": ()},
            ("mugs",),
            "handle,fieldType,name,categorySlugs\nc,PRODUCT,Cup,mugs\n",
            id="a newer Wix export with no categories",
        ),
        pytest.param(
            "Product ID [Non Editable],Title,Categories\n1,Mug,mugs\n2,Cup,\n",
            {"1": ("mugs",), "2": ()},
            ("mugs",),
            "Product ID [Non Editable],Title,Categories\n2,Cup,mugs\n",
            id="Squarespace with no slashes",
        ),
        pytest.param(
            "Product ID;Nom;Référence;Catégorie;Montant HT\n1;Bol;B;Bols;5\n2;Tasse;T;Accueil;5\n",
            {"1": ("Bols",), "2": ()},
            ("Bols",),
            "Product ID;(leave empty);Nom;Catégorie\n2;;Tasse;Bols\n",
            id="PrestaShop's list in French",
        ),
        pytest.param(
            "ID;Name *;Categories (x,y,z...)\n1;Mug;2,7\n3;Cup;2\n",
            {"1": ("7",), "3": ()},
            ("7",),
            "ID;(leave empty);Name *;Categories (x,y,z...)\n3;;Cup;7\n",
            id="PrestaShop's root by id",
        ),
        pytest.param(
            "Categories (x,y,z...);Name *;Active (0/1);ID\n7;Mug;1;1\n;Cup;0;3\n",
            {"1": ("7",), "3": ()},
            ("7",),
            "ID;(leave empty);Name *;Categories (x,y,z...)\n3;;Cup;7\n",
            id="PrestaShop's columns in its importer's order",
        ),
        pytest.param(
            "Handle,Title,Type,Option1 Name,Option1 Value,Option2 Value,Variant Price,Image Src\n"
            "cup,Cup,,Size,S,Red,5,a.png\ncup,,,,L,Red,6,\ncup,,,,,,,b.png\n"
            "mug,Mug,Mugs,Size,S,,5,\nmug,,,,L,,6,\ncup,,,,L,Blue,6,\n",
            {"cup": (), "mug": ("Mugs",)},
            ("Mugs",),
            "Handle,Title,Type,Option1 Name,Option1 Value,Option2 Value\n"
            "cup,Cup,Mugs,Size,S,Red\ncup,,,,L,Red\ncup,,,,L,Blue\n",
            id="every variant of a Shopify product",
        ),
        pytest.param(
            "ID,Nazwa,Kategorie,Element nadrzędny\n1,Kubek,Bez kategorii,\n2,Kubek S,,id:1\n",
            {"1": ()},
            MUGS,
            "ID,Kategorie\n1,Home > Mugs\n",
            id="a Polish variation",
        ),
        pytest.param(
            "post_title,ID,post_parent,tax:product_type,tax:product_cat\n"
            "Mug,1,0,variable,Sale|Home > Mugs\nMug S,2,1,,\nCup,3,0,simple,\n",
            {"1": MUGS, "3": ()},
            MUGS,
            "ID,tax:product_cat\n3,Home > Mugs\n",
            id="WebToffee",
        ),
    ],
)
def test_an_export_is_read_and_filled(tmp_path, text, labels, answer, changes):
    source = export(tmp_path, text)
    assert read(source).set_index("id")["path"].to_dict() == labels
    fill(source, tmp_path / "changes.csv", answer)
    assert (tmp_path / "changes.csv").read_text(encoding="utf-8") == changes
    fill(source, tmp_path / "whole.csv", answer, whole_file=True)
    assert list(read(tmp_path / "whole.csv")["path"]) == [p or answer for p in labels.values()]


def test_the_products_of_a_promotion_are_no_offers(tmp_path):
    promotion = '<promos><promo><purchase><product offer-id="1"/></purchase></promo></promos>'
    feed = (
        '<yml_catalog><shop><categories><category id="4">Mugs</category></categories>'
        f'<offers><offer id="1"><name>Mug</name></offer></offers>{promotion}</shop></yml_catalog>'
    )
    fill(export(tmp_path, feed, "a.xml"), tmp_path / "b.xml", ("Mugs",), whole_file=True)
    assert list(read(tmp_path / "b.xml")["path"]) == [("Mugs",)]
    assert promotion in (tmp_path / "b.xml").read_text()
