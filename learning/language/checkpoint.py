"""A model's files, from a folder or from Hugging Face. Only JSON, text and safetensors are read: no code."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from learning.errors import Refusal

CONFIG, VOCABULARY, WEIGHTS = FILES = ("config.json", "vocab.txt", "model.safetensors")
WINDOW = 1022  # the residues that ESM-2 was trained to see at once


class Config(Struct, frozen=True):
    """What the forward pass needs of config.json. The literals tell ESM-2 from its relatives."""

    model_type: Literal["esm"]
    position_embedding_type: Literal["rotary"]
    hidden_size: int
    num_attention_heads: int
    num_hidden_layers: int
    layer_norm_eps: float
    token_dropout: bool
    emb_layer_norm_before: Literal[False] | None = None


class Checkpoint(Struct, frozen=True):
    config: Config
    vocabulary: list[str]
    weights: Path
    fingerprint: str  # of the weights, so the same under any name


def find_checkpoint(model: str) -> Checkpoint:
    """`model` is a folder or a name on Hugging Face, which is downloaded once."""
    folder = Path(model).expanduser()
    is_path = folder.is_dir() or folder.is_absolute() or model.startswith(".")
    paths = {name: folder / name if is_path else _download(model, name) for name in FILES}
    try:
        config = msgspec.json.decode(paths[CONFIG].read_bytes(), type=Config)
        vocabulary = paths[VOCABULARY].read_text("utf-8", "replace").split()
        with paths[WEIGHTS].open("rb") as file:
            fingerprint = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError as error:
        raise Refusal(f"A language model's folder must hold {', '.join(FILES)}: {error}") from error
    except msgspec.DecodeError as error:
        raise Refusal(f"{model} is not an ESM-2 model, by its {CONFIG}: {error}") from error
    if not {"<cls>", "<eos>", "<pad>", "X"} <= set(vocabulary):
        raise Refusal(f"{model} is not an ESM-2 model: its {VOCABULARY} has other tokens.")
    return Checkpoint(config, vocabulary, paths[WEIGHTS], fingerprint)


def _download(model: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download

    # Without this, every start would ask the hub for a newer revision.
    with suppress(OSError, ValueError):
        return Path(hf_hub_download(model, name, local_files_only=True))
    try:
        return Path(hf_hub_download(model, name))
    except Exception as error:  # the hub passes on the errors of its HTTP and Xet clients
        cause = str(error).strip().partition("\n")[0]
        raise Refusal(
            f"The language model {model} is no folder, and its {name} could not be downloaded from "
            f"Hugging Face: {cause}"
        ) from error
