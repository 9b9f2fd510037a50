import json
import shutil
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsm.alphabet import BACKGROUND, STANDARD, spell
from learning.errors import Refusal
from learning.language import SMALLEST_MODEL, is_installed
from learning.language.checkpoint import FILES, WINDOW, find_checkpoint
from learning.language.embedding import OVERLAP, Embedder, windows_of


def made_up(length):
    return spell(np.random.default_rng(length).choice(STANDARD, length, p=BACKGROUND / BACKGROUND.sum()))


SEQUENCES = [made_up(140), "M", made_up(30), "MKXBZUOAL", made_up(31)]


def distance(found, expected):
    found, expected = (np.concatenate(list(rows), dtype=np.float32) for rows in (found, expected))
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.fixture(scope="module")
def oracle(embedder):
    transformers = pytest.importorskip("transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALLEST_MODEL)
    model = transformers.EsmModel.from_pretrained(SMALLEST_MODEL, add_pooling_layer=False).requires_grad_(
        False
    )
    return lambda text: model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0, 1:-1].numpy()


@pytest.fixture
def model_folder(embedder, tmp_path):
    for name in FILES:
        shutil.copy(find_checkpoint(SMALLEST_MODEL).weights.with_name(name), tmp_path)
    return tmp_path


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 0.001), ("bfloat16", 0.025)])
def test_the_network_agrees_with_transformers(oracle, precision, tolerance):
    import torch

    from learning.language.network import Network

    found = dict(Network(find_checkpoint(SMALLEST_MODEL), "cpu", getattr(torch, precision)).embed(SEQUENCES))
    assert distance(map(found.get, SEQUENCES), map(oracle, SEQUENCES)) < tolerance


def test_padded_batches_as_on_a_gpu_agree_with_transformers(oracle):
    import torch

    from learning.language.network import Network

    network = Network(find_checkpoint(SMALLEST_MODEL), "cpu", torch.float32, batch_tokens=400)
    assert distance(map(dict(network.embed(SEQUENCES)).get, SEQUENCES), map(oracle, SEQUENCES)) < 0.001


def test_a_long_protein_is_joined_from_windows(embedder, oracle):
    sequence = made_up(1100)
    expected = [oracle(sequence[:650])[:550], oracle(sequence[450:])[100:]]
    assert distance(embedder.residues([sequence]), expected) < 0.025


@given(st.integers(0, 40_000) | st.sampled_from([OVERLAP, WINDOW, WINDOW + 1, 2 * WINDOW - OVERLAP]))
def test_windows_fit_the_model_and_tile_the_sequence(length):
    positions = range(length)
    windows = windows_of(length)
    assert [position for seen, kept in windows for position in positions[seen][kept]] == list(positions)
    assert max(len(positions[seen]) for seen, _ in windows) <= WINDOW
    assert (len(windows) == 1) == (length <= WINDOW)


def test_a_result_depends_neither_on_its_company_nor_on_the_threads(embedder, monkeypatch):
    import torch

    alone = [next(embedder.residues([sequence])) for sequence in SEQUENCES]
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    monkeypatch.setattr("learning.language.embedding.CHUNK", 150)
    assert distance(embedder.residues(SEQUENCES * 2), alone * 2) == 0


def test_any_text_gets_a_row_per_character(embedder):
    empty, odd, plain = embedder.residues(["", "mkJ*é", "MKXXX"])
    assert empty.shape == (0, embedder.width)
    assert np.array_equal(odd, plain)
    assert not embedder.pooled([""]).any()


def test_pooling_takes_the_whole_and_each_end(embedder):
    long = made_up(1500)
    rows = next(embedder.residues([long[:511] + long[-511:]])).astype(np.float32)
    means = [part.mean(axis=0) for part in (rows, rows[:20], rows[:50], rows[:100], rows[-10:], rows[-50:])]
    assert distance(embedder.pooled([long]), [[*means, rows.max(axis=0)]]) < 0.001


def test_progress_can_cancel_between_windows(embedder):
    def cancel(done, total):
        raise InterruptedError(done, total)

    with pytest.raises(InterruptedError) as raised:
        list(embedder.residues(SEQUENCES, cancel))
    assert raised.value.args == (1, len(SEQUENCES))


def test_the_cache_serves_the_same_weights_under_any_name(model_folder, tmp_path):
    first = list(Embedder(SMALLEST_MODEL, tmp_path / "cache").residues(SEQUENCES))
    again = Embedder(str(model_folder), tmp_path / "cache")
    again.network = None
    assert distance(again.residues(SEQUENCES), first) == 0


def test_the_cache_does_not_serve_other_weights(model_folder, tmp_path):
    from safetensors.torch import load_file, save_file

    first = list(Embedder(str(model_folder), tmp_path / "cache").residues(SEQUENCES))
    weights = {name: value * 2 for name, value in load_file(model_folder / "model.safetensors").items()}
    save_file(weights, model_folder / "model.safetensors")
    assert distance(Embedder(str(model_folder), tmp_path / "cache").residues(SEQUENCES), first) > 0.5


def test_code_in_a_models_folder_is_not_run(model_folder):
    config = json.loads((model_folder / "config.json").read_text())
    (model_folder / "config.json").write_text(json.dumps(config | {"auto_map": {"AutoModel": "own.Model"}}))
    (model_folder / "own.py").write_text("raise SystemExit")
    assert next(Embedder(str(model_folder)).residues(["MKT"])).shape == (3, 320)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", b'{"model_type": "bert"}', "is not an ESM-2 model"),
        ("vocab.txt", b"[CLS] the", "is not an ESM-2 model"),
        ("model.safetensors", b"cut short", "does not hold the weights"),
        ("model.safetensors", None, "must hold"),
    ],
)
def test_a_broken_model_is_refused(model_folder, name, content, message):
    (model_folder / name).unlink()
    if content:
        (model_folder / name).write_bytes(content)
    with pytest.raises(Refusal, match=message):
        Embedder(str(model_folder)).pooled(["MKT"])


def test_a_name_that_is_neither_folder_nor_model_is_refused(embedder):
    with pytest.raises(Refusal, match="is no folder"):
        Embedder("models/of mine/esm")


def test_without_the_extra_the_refusal_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert not is_installed()
    with pytest.raises(Refusal, match=r'pip install "\.\[esm\]"'):
        Embedder(SMALLEST_MODEL)
