"""The real encoder. These need the `photos` extra and the default encoder, and never download it."""

import io
import json
import os
import shutil
import socket
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_sample_images

from casewise import InputError, MachineError, PrecedentClassifier, fetch_encoder
from casewise.cases.photos import Photos, looks
from casewise.photos.encoder import FILES, Encoder, is_on_disk, lacking, open_encoder
from casewise.reading.study import DEFAULT_ENCODER
from tests.photos.made_up import cases_with_photos

pytestmark = pytest.mark.skipif(
    not is_on_disk(DEFAULT_ENCODER) and "CASEWISE_NEEDS_ENCODER" not in os.environ,
    reason='needs pip install ".[photos]" and casewise fetch-encoder',
)


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Once the encoder is here, nothing connects, nor tries to and carries on."""
    tried = []

    def refuse(*address, **_):
        tried.append(address)
        raise OSError("offline")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not tried


@pytest.fixture
def copied(tmp_path):
    (tmp_path / "mine").mkdir()
    for name in FILES:
        shutil.copyfile(fetch_encoder() / name, tmp_path / "mine" / name)
    return tmp_path / "mine"


def jpeg(image):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=88)
    return file.getvalue()


def lesion(seed, ill):
    """A brown spot on grainy skin. That of a cancer is ragged and mottled."""
    rng = np.random.default_rng(seed)

    def clouds(size):
        field = gaussian_filter(rng.normal(size=(256, 256)), size)
        return field / field.std()

    radii = np.hypot(*(np.indices((256, 256)) - rng.uniform(110, 146, (2, 1, 1))))
    inside = np.clip((rng.uniform(35, 65) - radii + clouds(8) * (14 if ill else 2)) / 5, 0, 1)
    darkness = inside * (rng.uniform(80, 130) + clouds(5) * (30 if ill else 5))
    grey = clouds(1) * rng.uniform(3, 8) + clouds(20) * 6 - darkness
    return Image.fromarray((grey[..., None] + rng.normal((220, 175, 155), 8)).clip(0, 255).astype(np.uint8))


def page_of_text():
    page = Image.new("RGB", (600, 800), "white")
    for top in range(30, 760, 24):
        line = f"Seen in the clinic on day {top}, and sent for a biopsy."
        ImageDraw.Draw(page).text((30, top), line, fill="black", font=ImageFont.load_default(18))
    return page


def test_the_default_encoder_is_the_pinned_one_also_from_a_folder(copied):
    by_name, from_folder = open_encoder(DEFAULT_ENCODER), open_encoder("mine", copied.parent)
    assert by_name.identity == from_folder.identity == "fd5ab1c6b5c65ad727b76483b99699ee"
    vector = from_folder.encode(jpeg(lesion(0, True)))
    assert np.array_equal(vector, by_name.encode(jpeg(lesion(0, True))))
    # Casebooks keep vectors. If these move, raise RECIPE.
    assert vector[[0, 1, 2, 3, -1]].tolist() == pytest.approx(
        [-0.032, 0.001, -0.005, -0.004, -1.122], abs=2e-3
    )


@pytest.mark.filterwarnings("ignore::casewise.CasewiseWarning")
def test_photos_teach_and_odd_ones_are_not_assessed():
    encoder, past = open_encoder(DEFAULT_ENCODER), cases_with_photos(0, 70)

    def photos(images):
        return Photos.of(encoder.identity, [encoder.encode(jpeg(image)) for image in images])

    past = past.with_photos(photos(map(lesion, range(len(past)), past.outcomes)))
    model = PrecedentClassifier(sensitivity=0.9).fit_cases(past)
    odd = [
        lesion(100, False).filter(ImageFilter.GaussianBlur(4)),
        page_of_text(),
        Image.fromarray(load_sample_images().images[0]),
        Image.new("RGB", (300, 200), "black"),
    ]
    asked = past.table.take(np.zeros(6, dtype=int))
    benign, cancer, *others = model.diagnose(
        replace(asked, photos=photos([lesion(100, False), lesion(101, True), *odd]))
    )
    assert benign.risk < benign.photo.risk_without < cancer.risk
    assert {past.outcome for past in cancer.photo.look_alike} == {"cancer"}
    assert [own.photo.status for own in others] == ["unlike"] * len(odd)


@pytest.mark.parametrize("size", [(1, 1), (1600, 3), (2, 1600)])
def test_a_picture_of_any_shape_gives_a_vector(size):
    vector = open_encoder(DEFAULT_ENCODER).encode(jpeg(Image.new("RGB", size, "red")))
    assert np.isfinite(vector).all() and np.linalg.norm(looks(vector[None])) == pytest.approx(1, abs=1e-2)


def test_a_convolutional_network_serves_too(copied):
    from transformers import ResNetConfig, ResNetModel

    ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[8, 24], depths=[1, 1])).save_pretrained(copied)
    vectors = [Encoder(copied).encode(jpeg(lesion(0, ill))) for ill in (True, True, False)]
    assert len(vectors[0]) == 24 + 1
    assert np.array_equal(vectors[0], vectors[1]) and not np.array_equal(vectors[0], vectors[2])


def test_pickled_weights_are_never_read(copied):
    (copied / "model.safetensors").rename(copied / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"model\.safetensors"):
        open_encoder(str(copied))


def test_code_in_the_folder_is_never_run(copied):
    (copied / "mine.py").write_text(f"open({str(copied / 'ran')!r}, 'w')", encoding="utf-8")
    classes = {"AutoConfig": "mine.Config", "AutoModel": "mine.Model"}
    (copied / "config.json").write_text(json.dumps({"model_type": "mine", "auto_map": classes}), "utf-8")
    with pytest.raises(InputError, match="damaged"):
        Encoder(copied).encode(jpeg(page_of_text()))
    assert not (copied / "ran").exists()


def test_code_that_the_settings_name_is_never_fetched(copied):
    keys = ("attn_implementation", "_attn_implementation", "_attn_implementation_internal")
    config = json.loads((copied / "config.json").read_bytes()) | dict.fromkeys(keys, "someone/kernel")
    (copied / "config.json").write_text(json.dumps(config), "utf-8")
    photo = jpeg(page_of_text())
    assert np.array_equal(Encoder(copied).encode(photo), open_encoder(DEFAULT_ENCODER).encode(photo))


@pytest.mark.parametrize("fault", ["cut short", "more layers"])
def test_weights_that_are_not_whole_are_refused(copied, fault):
    if fault == "cut short":
        os.truncate(copied / "model.safetensors", 10**6)
    else:
        config = json.loads((copied / "config.json").read_bytes()) | {"num_hidden_layers": 13}
        config = {key: value for key, value in config.items() if key != "stage_names"}
        (copied / "config.json").write_text(json.dumps(config), "utf-8")
    with pytest.raises(InputError, match="damaged"):
        Encoder(copied).encode(jpeg(page_of_text()))


def test_an_encoder_that_is_not_here_is_not_fetched_by_opening_it(tmp_path):
    assert [lacking(name, tmp_path) for name in ("someone/else", "gone", ".")] == [
        "fetch",
        "folder",
        "folder",
    ]
    with pytest.raises(InputError, match="not on this computer"):
        open_encoder("someone/else", tmp_path)


def test_a_download_asks_for_three_files_of_one_commit_and_sends_no_token(monkeypatch):
    import huggingface_hub

    asked = []

    def download(model, file, revision, token):
        asked.append((model, file, revision, token))
        return str(Path("snapshots", "abc", file))

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    fetch_encoder("someone/else")
    revisions = ("main", "abc", "abc")
    assert asked == [("someone/else", *pair, False) for pair in zip(FILES, revisions, strict=True)]
    assert huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY

    def fail(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    with pytest.raises(MachineError, match="Check the connection"):
        fetch_encoder("someone/else")
