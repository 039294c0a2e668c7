"""Local models whose files are damaged, or whose publisher has moved on."""

import hashlib
import shutil
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from tests.support.database import on_sqlite
from tests.support.tiny_model import write_tiny_model
from workers.interfaces.local.checkup import run_checks
from workers.interfaces.local.programs import service_programs
from workers.judgement import embeddings as embedding
from workers.judgement.embeddings import MULTILINGUAL_MODEL, embedding_model
from workers.judgement.model_files import PINNED_REVISIONS, download_files, find_files
from workers.settings import Settings

DEFAULTS = [Settings.model_fields[it].default for it in ("embedding_model", "entailment_model")]
LATEST = "f" * 40


@pytest.fixture(scope="module")
def tiny_files(tmp_path_factory):
    write_tiny_model(folder := tmp_path_factory.mktemp("tiny"), [])
    return {it.name: it.read_bytes() for it in folder.iterdir()}


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Put a file in an empty Hugging Face cache, as its client would, and return where the bytes are."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))

    def put(source, name, content, revision=LATEST):
        root = tmp_path / "hub" / f"models--{source.replace('/', '--')}"
        as_in_git = hashlib.sha1(b"blob %d\0%s" % (len(content), content))
        blob = root / "blobs" / (as_in_git if name.endswith(".json") else hashlib.sha256(content)).hexdigest()
        link, main = root / "snapshots" / revision / name, root / "refs" / "main"
        for path in (blob, link, main):
            path.parent.mkdir(parents=True, exist_ok=True)
        blob.write_bytes(content)
        link.symlink_to(blob)
        main.write_text(LATEST)
        return blob

    return put


@pytest.fixture
def doctor(monkeypatch):
    def verdict(check, **settings):
        for name, value in {"embedding_model": "off", "entailment_model": "off", **settings}.items():
            monkeypatch.setenv(f"HOTWASH_{name.upper()}", value)
        return next(it for it in run_checks(namespace=None) if it.name == check)

    return verdict


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-100])


@pytest.mark.parametrize("source", [*DEFAULTS, MULTILINGUAL_MODEL])
def test_the_models_that_we_offer_stay_as_they_were_tuned(cached, source):
    cached(source, "config.json", b'{"is": "newer"}')
    cached(source, "config.json", b'{"is": "tuned"}', PINNED_REVISIONS[source])
    for paths in (find_files(source, ["config.json"]), download_files(source, ["config.json"], show_progress=False)):
        assert paths[0].read_bytes() == b'{"is": "tuned"}'


def test_the_pinned_revision_downloads_the_weights_that_the_floors_suit(embeddings):
    assert embedding_model(embeddings).get().fingerprint == "afdb6f1a0e45b715"


@on_sqlite
@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
def test_a_download_that_is_cut_short_is_named_with_its_cure(make_bench, cached, doctor, tiny_files, name):
    source = f"someone/cut-{name}"
    blobs = {it: cached(source, it, content) for it, content in tiny_files.items()}
    cut_short(blobs[name])
    state, check = (
        make_bench(entailment_model=source).get("status")["entailment"],
        doctor("entailment", entailment_model=source),
    )
    assert (state["ready"], check.status) == (False, "failure")
    for said in (state["detail"], check.detail):
        assert f"its {name} is cut short or damaged. Delete {blobs[name]}, and Hotwash downloads it again" in said


@on_sqlite
def test_an_onnx_file_that_is_cut_short_is_named_too(make_bench, embeddings, request, doctor):
    paths, source = find_files(embeddings, embedding.FILES), "someone/cut-onnx"
    cached = request.getfixturevalue("cached")
    blob, _ = (cached(source, name, it.read_bytes()) for name, it in zip(embedding.FILES, paths, strict=True))
    cut_short(blob)
    state, check = (
        make_bench(embedding_model=source).get("status")["embeddings"],
        doctor("embeddings", embedding_model=source),
    )
    assert (state["ready"], check.status) == (False, "failure")
    assert [f"Delete {blob}," in it for it in (state["detail"], check.detail)] == [True, True]


def test_doctor_finds_damage_that_keeps_a_files_length(cached, doctor, tiny_files):
    blobs = {it: cached("someone/zeroed", it, content) for it, content in tiny_files.items()}
    (weights := blobs["model.safetensors"]).write_bytes(tiny_files["model.safetensors"][:-4096] + bytes(4096))
    assert f"Delete {weights}," in doctor("entailment", entailment_model="someone/zeroed").detail


def test_a_folder_is_used_once_its_file_is_replaced(tmp_path, doctor, tiny_files):
    for name, content in tiny_files.items():
        (tmp_path / name).write_bytes(content)
    whole = shutil.copy(weights := tmp_path / "model.safetensors", tmp_path / "whole")
    cut_short(weights)
    assert (
        f"{weights} is cut short or damaged. Replace it" in doctor("embeddings", embedding_model=str(tmp_path)).detail
    )
    shutil.move(whole, weights)
    assert doctor("embeddings", embedding_model=str(tmp_path)).status == "ok"


def test_doctor_fails_a_model_of_the_wrong_kind(cached, doctor, tiny_files):
    for name, content in tiny_files.items():
        cached("someone/bert", name, content)
    check = doctor("entailment", entailment_model="someone/bert")
    assert (check.status, "could not be loaded" in check.detail) == ("failure", True)


def test_each_child_of_the_service_has_telemetry_turned_off(tmp_path, monkeypatch):
    """A forked child's environment replaces the one that its imports have set."""
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    settings = Settings(home=tmp_path, redis_url="redis://127.0.0.1:1")
    programs = service_programs(settings, SimpleNamespace(flower_port=1, flower_password="p"))
    assert {it.environment.get("ORT_DISABLE_TELEMETRY") for it in programs} == {"1"}
