"""The forward pass of ESM-2, for inference only.

The large matrix products run in bfloat16 where the hardware has it. The residual stream, the layer norms and
the softmax stay in float32, which keeps the result close to that of a float32 model.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from fsm.compiled import Floats
from learning.errors import Refusal
from learning.language.attention import ROWS, attend
from learning.language.checkpoint import WINDOW, Checkpoint

PADDING = 32  # lengths are rounded up to this, since a matrix kernel is compiled for each shape
GPU_BATCH = 32_768  # tokens
UNMASKED_SHARE = 1 - 0.15 * 0.8  # training zeroed the other tokens, and inference makes up for it

Affine = tuple[Tensor, Tensor]  # weight and bias


class Layer(NamedTuple):
    attention_norm: Affine
    projections: Affine  # of queries, keys and values at once
    attention_output: Affine
    feed_norm: Affine
    expansion: Affine
    contraction: Affine


def fastest_precision(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.float16
    # Emulated bfloat16 is slower than float32.
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


@contextmanager
def single_threaded() -> Iterator[int]:
    """Keep PyTorch from splitting operations, which changes their rounding. Yields its former threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)


class Network:
    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str = "",
        precision: torch.dtype | None = None,
        batch_tokens: int = 0,
    ) -> None:
        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self.precision = precision or fastest_precision(self.device)
        self._batch_tokens = batch_tokens or (0 if self.device.type == "cpu" else GPU_BATCH)
        self._config = checkpoint.config
        self._tokens = {token: number for number, token in enumerate(checkpoint.vocabulary)}
        try:
            self._load(
                {name.removeprefix("esm."): value for name, value in load_file(checkpoint.weights).items()}
            )
        except (SafetensorError, KeyError) as error:
            raise Refusal(f"{checkpoint.weights} does not hold the weights of ESM-2: {error}") from error
        size = self._config.hidden_size // self._config.num_attention_heads
        self._own_attention = not self._batch_tokens and size % ROWS == 0
        angles = torch.outer(torch.arange(WINDOW + 2), 10_000 ** (-torch.arange(0, size, 2) / size))
        self._cos, self._sin = angles.cos().to(self.device), angles.sin().to(self.device)

    def _load(self, weights: dict[str, Tensor]) -> None:
        def affine(precision: torch.dtype, *names: str) -> Affine:
            weight, bias = (
                torch.cat([weights[f"{name}.{part}"] for name in names]).to(self.device, precision)
                for part in ("weight", "bias")
            )
            return weight, bias

        self._words = weights["embeddings.word_embeddings.weight"].to(self.device, torch.float32)
        self._words = self._words * (UNMASKED_SHARE if self._config.token_dropout else 1)
        self._last_norm = affine(torch.float32, "encoder.emb_layer_norm_after")
        self._layers = [
            Layer(
                affine(torch.float32, f"{layer}.attention.LayerNorm"),
                affine(
                    self.precision, *(f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))
                ),
                affine(self.precision, f"{layer}.attention.output.dense"),
                affine(torch.float32, f"{layer}.LayerNorm"),
                affine(self.precision, f"{layer}.intermediate.dense"),
                affine(self.precision, f"{layer}.output.dense"),
            )
            for layer in map("encoder.layer.{}".format, range(self._config.num_hidden_layers))
        ]

    def embed(self, windows: Sequence[str]) -> Iterator[tuple[str, Floats]]:
        """Each window with its float16 row per residue, the longest first.

        A GPU takes batches of similar length. On a CPU batches gain nothing, so each thread takes one window
        at a time, and a result depends neither on the other windows nor on the number of threads.
        """
        batches: list[list[str]] = []
        for window in sorted(windows, key=len, reverse=True):
            if not batches or (len(batches[-1]) + 1) * (len(batches[-1][0]) + PADDING) > self._batch_tokens:
                batches.append([])
            batches[-1].append(window)
        with single_threaded() as threads:
            workers = 1 if self._batch_tokens else threads
            pool = ThreadPoolExecutor(workers, initializer=partial(torch.set_num_threads, 1))
            try:
                for batch, results in zip(batches, pool.map(self._embed_batch, batches), strict=True):
                    yield from zip(batch, results, strict=True)
            finally:
                pool.shutdown(cancel_futures=True)

    @torch.inference_mode()
    def _embed_batch(self, windows: list[str]) -> list[Floats]:
        lengths = [len(window) + 2 for window in windows]
        tokens = np.full((len(windows), max(lengths) + -max(lengths) % PADDING), self._tokens["<pad>"])
        for row, window in zip(tokens, windows, strict=True):
            spelled = ["<cls>", *window, "<eos>"]
            row[: len(spelled)] = [self._tokens.get(token, self._tokens["X"]) for token in spelled]
        state = self._words[torch.from_numpy(tokens).to(self.device)]
        for layer in self._layers:
            projections = self._linear(self._norm(state, layer.attention_norm), layer.projections)
            state += self._linear(self._attend(projections, lengths), layer.attention_output)
            expanded = self._linear(self._norm(state, layer.feed_norm), layer.expansion)
            state += self._linear(functional.gelu(expanded), layer.contraction)
        results = self._norm(state, self._last_norm).half().cpu().numpy()
        return [result[1 : length - 1] for result, length in zip(results, lengths, strict=True)]

    def _norm(self, state: Tensor, affine: Affine) -> Tensor:
        return functional.layer_norm(state, state.shape[-1:], *affine, self._config.layer_norm_eps)

    def _linear(self, state: Tensor, affine: Affine) -> Tensor:
        return functional.linear(state.to(self.precision), *affine)

    def _attend(self, projections: Tensor, lengths: list[int]) -> Tensor:
        split = torch.unflatten(projections, -1, (3, self._config.num_attention_heads, -1))
        if self._own_attention:
            mixed = attend(split[0].float().numpy(), lengths[0], self._cos.numpy(), self._sin.numpy())
            return torch.from_numpy(mixed)[None].flatten(2)
        queries, keys, values = split.permute(2, 0, 3, 1, 4)
        is_token = (torch.arange(split.shape[1]) < torch.tensor(lengths)[:, None, None, None]).to(self.device)
        attended = functional.scaled_dot_product_attention(
            self._rotate(queries), self._rotate(keys), values, is_token
        )
        return attended.transpose(1, 2).flatten(2)

    def _rotate(self, vectors: Tensor) -> Tensor:
        cos, sin = self._cos[: vectors.shape[-2]], self._sin[: vectors.shape[-2]]
        x, y = vectors.chunk(2, dim=-1)
        return torch.cat([x * cos - y * sin, y * cos + x * sin], dim=-1).to(vectors.dtype)
