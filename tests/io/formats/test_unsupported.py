import gzip
import pickle

import pytest

from spiking.errors import InputError
from spiking.io.recording import read_recording


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pkl", pickle.dumps([1.0], protocol=0), "a Python pickle"),
        ("a.dat", pickle.dumps([1.0]), "a Python pickle"),
        ("a.csv", gzip.compress(b"time_s\n1\n"), "a compressed file"),
        ("a.zip", b"PK\x03\x04\0", "an archive"),
        ("a", b"\0\0\0\x18ftypmp42", "a video"),
        ("a.avi", b"", "a video"),
        ("a.png", b"\x89PNG\0", "an image"),
        ("a.pl2", b"\0", "Plexon PL2"),
        ("a.set", b"MATLAB 5.0 MAT-file", "EEGLAB"),
        ("a.gdf", b"GDF 2.20\0", "BioSig"),
        ("a.dat", b"\x93NUMPY\0", "suffix .npy"),
        ("a.bin", bytes(range(256)), "binary file in no supported format"),
        ("a.zarr/0", b"", "a Zarr store"),
        ("a.nwb/.zgroup", b"{}", "a Zarr store"),
        ("a/notes.txt", b"", "Give a file in it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_format_is_named(tmp_path, name, content, message):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_recording(tmp_path / name.split("/")[0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le"])
def test_text_that_resembles_a_signature_is_a_table(tmp_path, encoding):
    (file := tmp_path / "a.dat").write_text("0       0.25\n1       0.5\n0       0.7\n", encoding=encoding)
    assert read_recording(file, time_unit="s")[0].spikes.times.tolist() == [0.25, 0.5, 0.7]
