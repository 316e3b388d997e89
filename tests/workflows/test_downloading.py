import functools
import hashlib
import http.server
import threading
import zipfile

import pytest

from prodcls.errors import UserError
from prodcls.workflows.downloading import MWPD, Dataset, download
from tests.helpers import python


@pytest.fixture
def server(tmp_path):
    served = tmp_path / "served"
    served.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield served, f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_only_files_with_the_right_checksum_are_kept(server, tmp_path):
    served, url = server
    dataset = Dataset(url, {"a.zip": {"a.json": hashlib.sha256(b"right").hexdigest()}})
    with pytest.raises(UserError, match="Could not fetch"):
        download(dataset, tmp_path / "out")
    with zipfile.ZipFile(served / "a.zip", "w") as archive:
        archive.writestr("a.json", "wrong")
    with pytest.raises(UserError, match="checksum"):
        download(dataset, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    with zipfile.ZipFile(served / "a.zip", "w") as archive:
        archive.writestr("folder/a.json", "right")
    assert [path.read_text() for path in download(dataset, tmp_path / "out")] == ["right"]
    (served / "a.zip").unlink()
    assert download(dataset, tmp_path / "out") == [tmp_path / "out/a.json"]


def test_the_checksums_are_the_real_files(server, tmp_path, real_data):
    served, url = server
    for name, files in MWPD.archives.items():
        with zipfile.ZipFile(served / name, "w") as archive:
            for file in files:
                archive.write(real_data / "mwpd" / file, file)
    result = python("-m", "prodcls", "download", "mwpd", f"--base_url={url}", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert len(list((tmp_path / "data/mwpd").iterdir())) == 4
