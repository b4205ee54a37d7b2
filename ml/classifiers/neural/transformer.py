"""A fine-tuned transformer: mBERT and XLM-R in Zampieri et al. 2023, Chinese BERT in Hu et al. 2019."""

import json
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModelForSequenceClassification

from labeling.errors import Refusal
from ml.classifiers.neural.devices import half_precision
from ml.classifiers.neural.network import Network
from ml.classifiers.neural.pretrained import load_pretrained, load_tokenizer


class Transformer(Network):
    """`pretrained` is a hub name or a folder. Once fitted, the estimator holds all that it needs of it."""

    pretrained: str = "google-bert/bert-base-multilingual-cased"
    length: int = 128
    epochs: int = 5
    batch_size: int = 16
    learning_rate: float = 2e-5

    segments_chinese: ClassVar[bool] = False

    def _prepare(self, texts: list[str], labels: np.ndarray) -> torch.nn.Module:
        names = dict(enumerate(self.classes_.tolist()))
        head = {"id2label": names, "label2id": {name: number for number, name in names.items()}}
        module = load_pretrained(
            AutoModelForSequenceClassification, self.pretrained, ignore_mismatched_sizes=True, **head
        )
        if self.length > (most := getattr(module.config, "max_position_embeddings", self.length)):
            raise Refusal(f"The length cannot exceed the {most} positions of “{self.pretrained}”.")
        self.config_ = json.loads(module.config.to_json_string(use_diff=False))
        self.tokenizer_ = load_tokenizer(self.pretrained, self.length).to_str()
        return module.float()

    def _build(self) -> torch.nn.Module:
        return AutoModelForSequenceClassification.from_config(AutoConfig.for_model(**self.config_)).float()

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.from_str(self.tokenizer_)

    def _tokens(self, texts: list[str]) -> list[list[int]]:
        return [self._tokenizer.encode(text).ids for text in texts]

    def _logits(self, module: Any, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        with half_precision():
            return module(input_ids=tokens, attention_mask=mask).logits

    def _optimiser(self, module: torch.nn.Module) -> torch.optim.Optimizer:
        return torch.optim.AdamW(module.parameters(), self.learning_rate, fused=True)

    def _before_step(self, module: torch.nn.Module, optimiser: torch.optim.Optimizer, done: float) -> None:
        torch.nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimiser.param_groups[0]["lr"] = self.learning_rate * (1 - done)
