import tempfile

import pytest


@pytest.fixture
def on_disk(monkeypatch, tmp_path):
    """Temporary files stay, so that what was written to them can be read afterwards."""
    make = tempfile.NamedTemporaryFile

    def kept(*_, **__):
        return make(dir=tmp_path, delete=False)

    for name in "TemporaryFile", "NamedTemporaryFile":
        monkeypatch.setattr(tempfile, name, kept)
    return lambda: [path.read_bytes() for path in tmp_path.iterdir()]


def test_a_large_upload_is_never_on_disk_in_clear(api, cast, on_disk):
    rows = "".join(f"Zurbriggen {n},{'x' * 1001}\n" for n in range(3000))
    file = {"file": ("clients.csv", f"name,remarks\n{rows}".encode())}
    read = api("POST", f"policies/{cast.made.policy.pk}/lists/deny/import/", files=file)
    assert (read["read"], read["first"][999]["value"]) == (3000, "Zurbriggen 999")
    assert [len(content) > len(rows) for content in on_disk()] == [True, True]
    assert not any(b"Zurbriggen" in content for content in on_disk())
