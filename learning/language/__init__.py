"""ESM-2 protein language models (Lin et al. 2023), for proteins that have no curated homolog.

`embedding` is the way in: it finds a model with `checkpoint`, runs `network` (whose attention on a CPU
is `attention`) and keeps the results in `cache`. `head` finds active sites in the embeddings.
Importing this package itself needs nothing of the `esm` extra.
"""

from importlib.util import find_spec

from learning.errors import Refusal

SITES_MODEL = "facebook/esm2_t12_35M_UR50D"
SMALLEST_MODEL = "facebook/esm2_t6_8M_UR50D"


def is_installed() -> bool:
    return all(find_spec(package) for package in ("torch", "safetensors", "huggingface_hub"))


def require_installed() -> None:
    if not is_installed():
        raise Refusal(
            'The language model needs the "esm" extra. In the sitepred clone, run: pip install ".[esm]"'
        )
