"""The training loop."""

import copy
import math
import random
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor
from torch.nn import functional

from anonymization.engine.tagger.encoding import FEATURES
from anonymization.engine.tagger.windows import OUTPUTS
from anonymization.training.batches import BEGINS, ID, LABEL, Batch
from anonymization.training.network import Network

FRESH = ("feature_", "head")
AVERAGE_EVERY = 10
# Once the lower layers can tell, words are ruled out at log-odds drawn from this range.
SETTLING_STEPS, RULED_OUT = 300, (-10.0, -5.0)


def loss_of(outputs: Tensor, rows: Tensor) -> Tensor:
    """Minus the log of the chance given to the right labels together, summed over words."""
    labelled = rows[..., LABEL] > 0
    right = (rows[..., LABEL][labelled][:, None] >> torch.arange(OUTPUTS - 1)) & 1
    chances = outputs[labelled][:, :-1].log_softmax(1)
    # The floor bounds the pull of a wrong label.
    labels = -(chances.exp().mul(right).sum(1) + 2e-4).log().sum()
    named = rows[..., BEGINS] >= 0
    begins = functional.binary_cross_entropy_with_logits(
        outputs[named][:, -1], rows[..., BEGINS][named].float(), reduction="sum"
    )
    return labels + 0.5 * begins


class Trainer:
    """Each thread works out gradients on a copy of its own, and they take turns to apply them.

    On a CPU that is faster than sharing each matrix product, and no thread waits for a slow one.
    """

    def __init__(self, network: Network, embeddings: Tensor, exits: tuple[int, ...]) -> None:
        self.network, self.embeddings, self.exits = network, embeddings, exits
        self.average = copy.deepcopy(network)
        self.losses: list[float] = []
        self._turn = threading.Lock()
        named = list(network.named_parameters())
        self._optimizer = torch.optim.AdamW(
            [
                {"params": [p for name, p in named if not name.startswith(FRESH)], "pace": 1},
                {"params": [p for name, p in named if name.startswith(FRESH)], "pace": 3},
            ],
            betas=(0.8, 0.98),
            weight_decay=0.01,
            fused=True,
        )

    def fit(self, steps: Iterator[tuple[Batch, float]], threads: int) -> None:
        """Takes batches with their learning rates, until there are none."""
        torch.set_num_threads(1)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(self._work, [steps] * threads))

    def _work(self, steps: Iterator[tuple[Batch, float]]) -> None:
        torch.set_num_threads(1)
        own = copy.deepcopy(self.network)
        for module in own.layers.modules():
            if isinstance(module, torch.nn.Linear):
                module.bfloat16()
        while True:
            with self._turn:
                step = next(steps, None)
            if step is None:
                return
            loss = self._loss(own, step[0])
            loss.backward()
            with self._turn:
                self.losses.append(loss.item())
                self._apply(own, step[1])

    def _loss(self, network: Network, batch: Batch) -> Tensor:
        rows = torch.from_numpy(batch.rows).long()
        embedded = self.embeddings[rows[..., ID]].float()
        # Blanking a few pieces makes the network read the context too.
        embedded *= torch.rand(*rows.shape[:2], 1) > 0.03
        ruled_out = random.uniform(*RULED_OUT) if len(self.losses) > SETTLING_STEPS else -math.inf
        lengths = torch.from_numpy(batch.lengths)
        outputs = network(embedded, rows[..., :FEATURES], lengths, ruled_out)
        losses = [loss_of(outputs[depth - 1], rows) for depth in self.exits]
        return torch.stack(losses).mean() / 1000

    @torch.no_grad()
    def _apply(self, own: Network, rate: float) -> None:
        pairs = list(zip(self.network.parameters(), own.parameters(), strict=True))
        for shared, mine in pairs:
            assert mine.grad is not None
            shared.grad, mine.grad = mine.grad.float(), None
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        for group in self._optimizer.param_groups:
            group["lr"] = rate * group["pace"]
        self._optimizer.step()
        for shared, mine in pairs:
            mine.copy_(shared)
        if len(self.losses) % AVERAGE_EVERY == 0:
            share = max(0.015, 3 * AVERAGE_EVERY / (len(self.losses) + 2 * AVERAGE_EVERY))
            for mean, (shared, _) in zip(self.average.parameters(), pairs, strict=True):
                mean.lerp_(shared, share)
