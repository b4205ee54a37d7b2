"""How every network is trained, kept and asked."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from labeling.progress import Progress
from ml.classifiers.base import Classifier
from ml.classifiers.neural.devices import device

PAD = 0
# Batches are cut from runs of this many, sorted by length: nearly random, and with little padding.
_BATCHES_SORTED_TOGETHER = 16


class Network(Classifier):
    """A subclass learns its vocabulary in `_prepare`, and builds a module from token numbers to logits."""

    length: int = 32
    epochs: int = 1
    batch_size: int = 32
    learning_rate: float = 0.001
    seed: int = 0

    def _prepare(self, texts: list[str], labels: np.ndarray) -> torch.nn.Module:
        """Learn what `_tokens` and `_build` need, and return the module to train."""
        raise NotImplementedError

    def _build(self) -> torch.nn.Module:
        raise NotImplementedError

    def _tokens(self, texts: list[str]) -> list[list[int]]:
        raise NotImplementedError

    def _logits(self, module: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return module(tokens, mask)

    def _optimiser(self, module: torch.nn.Module) -> torch.optim.Optimizer:
        return torch.optim.Adam(module.parameters(), self.learning_rate, fused=True)

    def _before_step(self, module: torch.nn.Module, optimiser: torch.optim.Optimizer, done: float) -> None:
        """Called once the gradients are known, with the share of training that is done."""

    def _fit(self, texts: list[str], labels: np.ndarray, progress: Progress) -> None:
        torch.manual_seed(self.seed)
        module = self._prepare(texts, labels).to(device()).train()
        tokens, targets = self._tokens(texts), torch.tensor(np.searchsorted(self.classes_, labels), device=device())
        optimiser, random = self._optimiser(module), np.random.default_rng(self.seed)
        batches = [batch for _ in range(self.epochs) for batch in self._shuffled(tokens, random)]
        for done, batch in enumerate(batches):
            logits = self._logits(module, *padded([tokens[at] for at in batch]))
            torch.nn.functional.cross_entropy(logits.float(), targets[batch]).backward()
            self._before_step(module, optimiser, done / len(batches))
            optimiser.step()
            optimiser.zero_grad()
            progress((done + 1) / len(batches))
        self.weights_ = {name: weights.cpu().numpy() for name, weights in module.state_dict().items()}
        self._module = module.eval()

    def _shuffled(self, tokens: list[list[int]], random: np.random.Generator) -> list[list[int]]:
        order, run = random.permutation(len(tokens)).tolist(), self.batch_size * _BATCHES_SORTED_TOGETHER
        runs = (order[start : start + run] for start in range(0, len(order), run))
        batches = [batch for chosen in runs for batch in by_length(tokens, chosen, self.batch_size)]
        return [batches[at] for at in random.permutation(len(batches))]

    @torch.inference_mode()
    def _probabilities(self, texts: list[str]) -> np.ndarray:
        tokens, probabilities = self._tokens(texts), np.empty((len(texts), len(self.classes_)))
        for batch in by_length(tokens, range(len(tokens)), self.batch_size):
            logits = self._logits(self._module, *padded([tokens[at] for at in batch]))
            probabilities[batch] = logits.cpu().double().softmax(dim=1).numpy()
        return probabilities

    @cached_property
    def _module(self) -> torch.nn.Module:
        module = self._build()
        module.load_state_dict({name: torch.from_numpy(weights) for name, weights in self.weights_.items()})
        return module.to(device()).eval()


def by_length(tokens: list[list[int]], chosen: Sequence[int], size: int) -> Iterator[list[int]]:
    """The chosen positions, in batches of texts of about one length."""
    ordered = sorted(chosen, key=lambda at: len(tokens[at]))
    return (ordered[start : start + size] for start in range(0, len(ordered), size))


def padded(tokens: list[list[int]]) -> tuple[torch.Tensor, torch.Tensor]:
    """The token numbers as one matrix, and which of its cells are real."""
    lengths = torch.tensor([len(row) for row in tokens], device=device())
    width = int(lengths.max())
    matrix = torch.tensor([row + [PAD] * (width - len(row)) for row in tokens], device=device())
    return matrix, torch.arange(width, device=device()) < lengths[:, None]
