import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from spiking.errors import InputError
from spiking.io import image
from spiking.io.image import read_image

CORNER = np.zeros((9, 9))
CORNER[2, 1:7] = 1
CORNER[3:6, 1] = 0.2
BYTES = np.uint8(255 * CORNER)


def create_picture_writer(pixels, mode=None, **options):
    return lambda path: Image.fromarray(pixels).convert(mode).save(path, **options)


def create_text_writer(separator=",", newline="\n", decimal_mark=".", encoding="utf-8", preamble=""):
    rows = "".join(
        separator.join(f"{v:.1f}".replace(".", decimal_mark) for v in row) + "\n" for row in CORNER
    )
    return lambda path: path.write_text(preamble + rows, encoding=encoding, newline=newline)


def write_rotated_picture(path):
    exif = Image.Exif()
    exif[0x0112] = 6  # a camera held on its side
    Image.fromarray(np.rot90(BYTES)).save(path, exif=exif)


WRITERS = {
    "grey.png": create_picture_writer(BYTES),
    "colour.PNG": create_picture_writer(np.dstack([BYTES, 0 * BYTES, BYTES])),
    "palette.png": create_picture_writer(BYTES, "P"),
    "transparent.png": create_picture_writer(np.dstack([np.full((9, 9, 3), 255, np.uint8), BYTES])),
    "16 bits.png": create_picture_writer(np.uint16(np.rint(1000 * CORNER))),
    "white is zero.tif": create_picture_writer(np.uint16(np.rint(65535 * (1 - CORNER))), tiffinfo={262: 0}),
    "float.tif": create_picture_writer(np.float32(CORNER)),
    "large.png": create_picture_writer(np.kron(BYTES, np.ones((20, 20), np.uint8))),
    "rotated.png": write_rotated_picture,
    "plain.csv": create_text_writer(),
    "excel.csv": create_text_writer(";", "\r\n", ",", "utf-8-sig"),
    "titled.txt": create_text_writer("\t", preamble="My stimulus\n\n"),
    "plain.npy": lambda path: np.save(path, CORNER),
    "colour.npy": lambda path: np.save(path, np.dstack([BYTES] * 3)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_all_formats_give_same_image(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert read_image(tmp_path / name, 9) == pytest.approx(CORNER, abs=1e-6)


def test_wide_image_is_centred_without_stretching(tmp_path):
    np.save(tmp_path / "wide.npy", np.ones((30, 90), bool))
    assert read_image(tmp_path / "wide.npy", 9).sum(1).tolist() == [0, 0, 0, 9, 9, 9, 0, 0, 0]


@pytest.mark.parametrize(
    ("name", "save", "message"),
    [
        ("a.npy", lambda path: np.save(path, CORNER - 1), "-1.0 in row 1, column 1"),
        ("a.npy", lambda path: np.save(path, np.full((9, 9), np.nan)), "nan"),
        ("a.npy", lambda path: np.save(path, np.ones(81)), "one matrix"),
        ("a.npy", lambda path: np.save(path, np.ones((3, 9, 9))), "shape"),
        ("a.csv", create_text_writer(preamble="0,1,2,3,4,5,6,7,8\n"), "labels or pixels"),
        ("a.png", create_picture_writer(np.dstack([np.zeros((9, 9, 3), np.uint8), BYTES])), "transparent"),
        ("a.png", lambda path: path.write_text("words"), "cannot be read as an image"),
        ("a.png", create_picture_writer(np.zeros((40, 40), np.uint8)), "limit"),
    ],
)
def test_invalid_image_is_rejected(tmp_path, monkeypatch, name, save, message):
    monkeypatch.setattr(image, "MAX_PIXELS", 1000)
    save(tmp_path / name)
    with pytest.raises(InputError, match=message):
        read_image(tmp_path / name, 9)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["grey.png", "float.tif", "plain.csv", "plain.npy"]), st.data())
@pytest.mark.filterwarnings("ignore")
def test_corrupted_file_is_read_or_rejected(tmp_path, name, data):
    WRITERS[name](path := tmp_path / name)
    content = bytearray(path.read_bytes())
    start = data.draw(st.integers(0, len(content)))
    content[start : start + data.draw(st.integers(0, 4))] = data.draw(st.binary(max_size=4))
    path.write_bytes(content)
    try:
        pixels = read_image(path, 9)
    except InputError as error:
        assert name in str(error)
    else:
        assert pixels.shape == (9, 9)
        assert 0 <= pixels.min() <= pixels.max() <= 1
