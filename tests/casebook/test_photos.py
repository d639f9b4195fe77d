import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from casewise import CasewiseWarning, InputError
from casewise.casebook.erasure.photo import erase_photo
from casewise.casebook.records import pictures
from casewise.casebook.records.photos import attach, delete_photos
from casewise.casebook.records.pictures import Picture, prepare_photo
from tests.clinic import (
    add_photos,
    consult_on,
    ids_in,
    jpeg_in,
    new_cases,
    photo_file,
    quick_casebook,
    traces,
)
from tests.support import STUDY, lesion_sheet, run, write_study


def opened(data):
    return Image.open(io.BytesIO(data))


def saved(image, format, **more):
    file = io.BytesIO()
    image.save(file, format, **more)
    return file.getvalue()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_a_picture_is_turned_upright_bounded_and_stripped(format):
    sideways = Image.new("RGB", (2000, 1000), "white")
    sideways.paste("red", (0, 0, 1000, 1000))  # its left is the top of the scene
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif.update({0x0112: 6, 0x010E: "Quibblesworth"})
    text.add_text("patient", "Quibblesworth")
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    more = {"comment": "Quibblesworth", "xmp": b"Quibblesworth", "pnginfo": text, "icc_profile": profile}
    picture = prepare_photo(saved(sideways, format, exif=exif, **more) + b"Quibblesworth")
    for data, size in ((picture.jpeg, (800, 1600)), (picture.thumbnail, (160, 320))):
        image = opened(data)
        assert (image.size, [marker for marker, _ in image.applist]) == (size, ["APP0"])
        assert image.getpixel((5, 5))[1] < 30 < image.getpixel((5, size[1] - 5))[1]
        assert b"Quibblesworth" not in data


@pytest.mark.parametrize(
    ("image", "format", "colour"),
    [
        (Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("RGB", (9, 9), (0, 0, 255)).convert("P"), "PNG", (0, 0, 255)),
        (Image.fromarray(np.full((9, 9), 32768, np.uint16)), "PNG", (127, 127, 127)),
        (Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.new("L", (9, 9), 40), "BMP", (40, 40, 40)),
    ],
)
def test_every_kind_of_pixel_keeps_its_look(image, format, colour):
    assert opened(prepare_photo(saved(image, format)).jpeg).getpixel((4, 4)) == pytest.approx(colour, abs=3)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_file_that_is_spoilt_anywhere_gives_a_picture_or_a_message():
    chance = np.random.default_rng(0)
    for format in ("JPEG", "PNG", "TIFF", "WEBP", "BMP") * 60:
        data = bytearray(photo_file(0, (8, 8), format))
        for at in chance.integers(min(len(data), 200), size=3):
            data[at] = chance.integers(256)
        try:
            assert prepare_photo(bytes(data), "a.jpg").width
        except InputError as fault:
            assert str(fault).startswith("a.jpg is ")


@pytest.fixture
def illustrated(tmp_path):
    """Its first case has two photos, and its second one."""
    (study := write_study(tmp_path)).write_text('image = "photo"\n' + STUDY)
    (tmp_path / "shots").mkdir()
    for seed, name in enumerate(["Quibblesworth.jpg", "b.png", "c.jpg"]):
        (tmp_path / "shots" / name).write_bytes(photo_file(seed, format="PNG" if seed == 1 else "JPEG"))
    names = ["shots/Quibblesworth.jpg; shots\\b.png", "shots/c.jpg", *[""] * 28]
    lesion_sheet(0, 30).assign(photo=names).to_csv(tmp_path / "lesions.csv", index=False)
    return quick_casebook(study)


def pictures_in(casebook):
    photos = {id: casebook.find(id).photos for id in ids_in(casebook)}
    return {id: [jpeg_in(casebook, photo.number) for photo in own] for id, own in photos.items() if own}


def test_photos_go_in_and_out_again_without_their_names(illustrated, tmp_path):
    assert b"Quibblesworth" not in illustrated.path.read_bytes()
    illustrated.save_consult("C1", {"veil": "present"}, photos=[tmp_path / "shots" / "c.jpg"] * 2)
    illustrated.confirm("C1", "nevus")
    illustrated.export(tmp_path / "out")
    again = quick_casebook(tmp_path / "out" / "study.toml")
    for casebook in (illustrated, again):
        assert {id: len(own) for id, own in pictures_in(casebook).items()} == {
            "L0000": 2,
            "L0001": 1,
            "C1": 1,
        }
    name = pd.read_csv(tmp_path / "out" / "consults.csv").photo[0]
    assert (tmp_path / "out" / name).read_bytes() == pictures_in(illustrated)["C1"][0]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("gone.jpg", None, "There is no picture 'gone.jpg'"),
        ("cut.jpg", photo_file(0)[:900], "'cut.jpg' is damaged or cut short"),
        ("text.jpg", b"hello", "is not a JPEG"),
        ("wide.png", photo_file(0, (80, 80), "PNG"), "too large"),
        ("../shots/c.jpg", None, "outside the folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_picture_is_named_and_adds_nothing(illustrated, tmp_path, monkeypatch, name, data, message):
    monkeypatch.setattr(pictures, "MAX_PHOTO_PIXELS", 5000)
    (folder := tmp_path / "new").mkdir()
    (folder / "good.jpg").write_bytes(photo_file(5))
    if data:
        (folder / name).write_bytes(data)
    new_cases(2).assign(photo=["good.jpg", name]).to_csv(folder / "new.csv", index=False)
    before, refused = illustrated.path.read_bytes(), run("add", illustrated.path, folder / "new.csv")
    assert (refused.exit_code, illustrated.path.read_bytes()) == (2, before)
    assert "line 3, column 'photo'" in refused.stderr and message in refused.stderr
    with pytest.warns(CasewiseWarning, match="Left out: 1 photo"):
        illustrated.add(folder / "new.csv", skip_bad_photos=True)
    assert list(pictures_in(illustrated))[2:] == ["N0"]


def test_no_run_of_an_erased_or_removed_photo_stays_in_the_file_or_an_export(casebook, tmp_path):
    chance, runs = np.random.default_rng(0), {}
    numbers = [consult_on(casebook, f"C{row}").number for row in range(3)]
    for seed in range(12):
        picture = prepare_photo(photo_file(seed, tuple(chance.integers(16, 70, size=2).tolist())))
        add_photos(casebook, numbers[seed % 3], [picture])
        own = [picture.jpeg[start : start + 24] for start in range(640, len(picture.jpeg) - 24, 200)]
        runs.setdefault(seed % 3, []).extend(own)
    casebook.export(tmp_path / "out")
    casebook.erase("C0")
    for photo in casebook.record(numbers[1]).photos:
        erase_photo(casebook.path, None, photo.number)
    casebook.export(tmp_path / "out")
    assert traces(tmp_path, *runs[0], *runs[1], *runs[2]) == runs[2]


def test_no_copy_stays_of_pictures_whose_rows_sqlite_moved_between_pages(casebook):
    chance, marks = np.random.default_rng(0), {}
    with casebook.writing() as ledger:
        cases = ledger.cases()
        for serial in range(1500):
            case, mark = cases[chance.integers(10)], b"<%04d>" % serial
            marks[mark] = case.record
            attach(ledger, case, [Picture(mark * int(chance.integers(1, 150)), mark, 1, 1)])
    for case in cases[:8]:
        with casebook.writing() as ledger:
            delete_photos(ledger.database, "record", [case.record])
        left = set(re.findall(rb"<\d{4}>", casebook.path.read_bytes()))
        assert left == {mark for mark, record in marks.items() if record > case.record}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_flaw_in_another_tag_does_not_stop_a_picture_being_turned(orientation):
    image, exif = Image.linear_gradient("L").resize((40, 20)), Image.Exif()
    image.paste(255, (0, 0, 10, 10))
    exif.update({0x0112: orientation, 0x010E: "72"})
    sound = saved(image, "JPEG", exif=exif)
    flawed = sound.replace(b"\x01\x0e\x00\x02", b"\x01\x1b\x00\x02")  # a resolution that is text
    upright = np.array(ImageOps.exif_transpose(opened(sound)), dtype=int)
    assert (
        flawed != sound
        and abs(np.array(opened(prepare_photo(flawed).jpeg).convert("L")) - upright).mean() < 4
    )


@pytest.mark.parametrize(
    ("levels", "format", "more"),
    [
        (np.uint16([0, 511, 1023]), "PNG", {}),
        (np.uint16([0, 2047, 4095]), "TIFF", {}),
        (np.uint16([65535, 32768, 0]), "TIFF", {"tiffinfo": {262: 0}}),
        (np.int32([-1024, 1023, 3071]), "TIFF", {}),
        (np.float32([0, 0.5, 1]), "TIFF", {}),
        (np.uint8([[0] * 3, [127] * 3, [255] * 3]), "JPEG", {"icc_profile": b"damaged" * 30}),
    ],
)
def test_a_scan_runs_from_black_to_white(levels, format, more):
    image = Image.fromarray(np.stack([levels.repeat(16, axis=0)] * 16))
    stored = opened(prepare_photo(saved(image, format, **more)).jpeg).convert("L")
    assert [stored.getpixel((x, 8)) for x in (8, 24, 40)] == pytest.approx([0, 127, 255], abs=3)


def test_photos_may_be_named_by_the_id_and_a_case_may_then_have_none(tmp_path):
    study = write_study(tmp_path, n=30)
    study.write_text('image = "lesion"\n' + STUDY)
    (tmp_path / "shots").mkdir()
    for seed, name in enumerate(["l0000.JPG", "L0003.jpeg", "n1.jpg"]):
        (tmp_path / "shots" / name).write_bytes(photo_file(seed))
    new_cases(2).to_csv(tmp_path / "new.csv", index=False)
    with pytest.warns(CasewiseWarning, match="No one photo is named after (28|1) case"):
        casebook = quick_casebook(study)
        casebook.add(tmp_path / "new.csv")
    casebook.save_consult("C1", {"lesion": "C1", "veil": "present"})
    casebook.export(tmp_path / "out")
    for own in (casebook, quick_casebook(tmp_path / "out" / "study.toml")):
        assert list(pictures_in(own)) == ["L0000", "L0003", "N1"]


def test_a_phones_heic_is_stored_upright_and_stripped_or_else_named_as_damaged():
    data = Path(__file__).with_name("sideways.heic").read_bytes()  # red on its left, which is the top
    stored = prepare_photo(data).jpeg
    assert opened(stored).size == (64, 128) and b"Quibblesworth" in data and b"Quibblesworth" not in stored
    assert opened(stored).getpixel((5, 5))[1] < 30 < opened(stored).getpixel((5, 120))[1]
    for length in range(0, len(data) - 20, 23):
        with pytest.raises(InputError, match="damaged"):
            prepare_photo(data[:length])
