"""Gradient descent on the head's two layers."""

import numpy as np
import torch
from torch.nn import functional

from fsm.compiled import Floats
from learning.language.examples import NO_SITE, Examples
from learning.language.network import single_threaded
from learning.progress import Progress

UNITS = 128
STEPS = 1500
SITES_PER_STEP, OTHERS_PER_STEP = 64, 448
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 3e-3, 0.1, 0.2
ROLE_WEIGHT = 0.1


def fit_layers(examples: Examples, seed: int, progress: Progress) -> list[Floats]:
    """The hidden layer's weights and bias, then the output layer's, for embeddings as they come."""
    random = np.random.default_rng(seed)
    width, outputs = examples.vectors.shape[1], 1 + len(examples.role_names)
    layers = [
        random.normal(0, 0.5 / np.sqrt(width), (width, UNITS)).astype(np.float32),
        np.zeros(UNITS, np.float32),
        random.normal(0, 0.5 / np.sqrt(UNITS), (UNITS, outputs)).astype(np.float32),
        np.zeros(outputs, np.float32),
    ]
    sites, others = np.flatnonzero(examples.roles != NO_SITE), np.flatnonzero(examples.roles == NO_SITE)
    if not len(sites) or not len(others):
        return layers

    def draw(rows, count):
        weights = examples.weights[rows]
        return random.choice(rows, (STEPS, count), p=weights / weights.sum())

    batches = np.hstack([draw(sites, SITES_PER_STEP), draw(others, OTHERS_PER_STEP)])
    sample = examples.vectors[batches[:20].ravel()].astype(np.float32)
    mean, deviation = sample.mean(axis=0), sample.std(axis=0) + 1e-3
    parameters = [torch.from_numpy(layer).requires_grad_() for layer in layers]
    hidden, hidden_bias, output, output_bias = parameters
    optimizer = torch.optim.AdamW(parameters, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, STEPS, pct_start=0.1, cycle_momentum=False
    )
    with single_threaded():
        for step, rows in enumerate(batches):
            progress(step, STEPS)
            vectors = (
                torch.from_numpy(examples.vectors[rows]).float() - torch.from_numpy(mean)
            ) / torch.from_numpy(deviation)
            roles = torch.from_numpy(examples.roles[rows])
            kept = torch.from_numpy(random.random((len(rows), UNITS), np.float32) >= DROPOUT)
            logits = ((vectors @ hidden + hidden_bias).relu() * kept / (1 - DROPOUT)) @ output + output_bias
            loss = functional.binary_cross_entropy_with_logits(logits[:, 0], (roles != NO_SITE).float())
            loss += ROLE_WEIGHT * functional.cross_entropy(logits[:, 1:], roles, ignore_index=NO_SITE)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    layers[0] /= deviation[:, None]
    layers[1] -= mean @ layers[0]
    layers[3][0] += np.log(
        examples.weights[sites].sum() / examples.weights[others].sum() * OTHERS_PER_STEP / SITES_PER_STEP
    )
    return layers
