import pytest

from prodcls.data import published_taxonomies
from prodcls.data.published_taxonomies import RELEASES
from prodcls.data.taxonomy_file import TaxonomyFile
from prodcls.errors import UserError
from tests.pretrained.mirror import running_mirror


@pytest.fixture
def publisher(monkeypatch, tmp_path):
    monkeypatch.setenv("PRODCLS_CACHE", str(tmp_path / "cache"))
    with running_mirror() as mirror:
        mirror.publish("g", tmp_path)
        release = RELEASES["google"]._replace(
            url=f"{mirror.url}/g/resolve/main/t", least_categories=2
        )
        monkeypatch.setitem(RELEASES, "google", release)
        yield mirror


def test_a_named_taxonomy_is_fetched_once(publisher, tmp_path):
    (tmp_path / "t").write_text("# Version: 2021-09-21\n1 - Pets\n2 - Pets > Dogs\n")
    assert (
        TaxonomyFile("google").nodes
        == TaxonomyFile("Google").nodes
        == [("Pets",), ("Pets", "Dogs")]
    )
    assert publisher.requests == ["t"]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (None, "404"),
        ("<html>Log in</html>", "not the release 2021-09-21"),
        ("# Version: 2021-09-21\n1 - Pets\n", "only 1 categories"),
    ],
)
def test_anything_else_is_refused_and_not_kept(publisher, tmp_path, content, problem):
    if content:
        (tmp_path / "t").write_text(content)
    with pytest.raises(UserError, match=f"{problem}.*--taxonomy=FILE"):
        TaxonomyFile("google")
    assert not list(tmp_path.glob("cache/*"))


def test_the_check_passes_googles_real_file(real_data):
    content = (real_data / "taxonomies/google_taxonomy-with-ids.en-US.txt").read_bytes()
    assert published_taxonomies._problem(RELEASES["google"], content) == ""
