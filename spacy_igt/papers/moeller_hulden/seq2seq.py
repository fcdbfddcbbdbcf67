"""The neural model (section 4.3): an LSTM encoder-decoder with attention, from letters to tags."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ...util.progress import track
from .tagging import BEGIN, Chunk, LetterWord, Phrase, decode_chunks, make_bio_tags

_UNKNOWN_LETTER = 0
_HELD_OUT_DIVISOR = 10  # One word in this many is held out for early stopping.
_MAX_GRADIENT_NORM = 5.0
_INFERENCE_BATCH_SIZE = 512


class _Network(nn.Module):
    def __init__(self, letter_count: int, tag_count: int, hidden: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(letter_count + 1, hidden, padding_idx=_UNKNOWN_LETTER)
        self.tags = nn.Embedding(tag_count + 1, hidden)  # The last id is the start symbol.
        self.encoder = nn.LSTM(hidden, hidden, batch_first=True, bidirectional=True)
        self.key, self.query = nn.Linear(hidden, hidden), nn.Linear(hidden, hidden, bias=False)
        self.energy = nn.Linear(hidden, 1, bias=False)
        self.decoder = nn.LSTMCell(2 * hidden, hidden)
        self.output = nn.Linear(2 * hidden, tag_count)

    def forward(
        self,
        letters: Tensor,
        forced_tags: Tensor | None = None,
        forbidden_tags: Tensor | None = None,
    ) -> Tensor:
        """Return each tag's score at each letter, for a batch of words of equal length.

        forced_tags: Tags for the decoder to read instead of its previous prediction.
        forbidden_tags: A mask of the tags that must not be predicted at each letter.
        """
        encoded, final = self.encoder(self.letters(letters))
        memory = sum(encoded.chunk(2, dim=2))  # The two directions are added.
        keys, state = self.key(memory), (final[0].sum(dim=0), final[1].sum(dim=0))
        previous, scores = torch.full((len(letters),), self.output.out_features), []
        for index in range(letters.shape[1]):
            energies = self.energy(torch.tanh(keys + self.query(state[0])[:, None]))
            context = (energies.softmax(dim=1) * memory).sum(dim=1)
            state = self.decoder(torch.cat([self.tags(previous), context], dim=1), state)
            step_scores = self.output(torch.cat([state[0], context], dim=1))
            scores.append(
                step_scores
                if forbidden_tags is None
                else step_scores.masked_fill(forbidden_tags[:, index], -1e9)
            )
            previous = scores[-1].argmax(dim=1) if forced_tags is None else forced_tags[:, index]
        return torch.stack(scores, dim=1)


class Seq2Seq:
    """A Tagger that analyses each word in isolation, without parts of speech."""

    def __init__(
        self, hidden: int, batch_size: int, teacher_forcing: float, epochs: int, patience: int
    ) -> None:
        self.hidden, self.batch_size, self.teacher_forcing = hidden, batch_size, teacher_forcing
        self.epochs, self.patience = epochs, patience

    def fit(self, phrases: Sequence[Phrase], seed: int) -> None:
        """Train on the words of `phrases`, with early stopping on held-out words."""
        words = [word for phrase in phrases for word in phrase if word.letters]
        letters = sorted({letter for word in words for letter in word.letters})
        self._build_network(
            letters, sorted({tag for word in words for tag in make_bio_tags(word)}), seed
        )
        rng = random.Random(seed)
        rng.shuffle(words)
        held_out, words = (
            words[: len(words) // _HELD_OUT_DIVISOR],
            words[len(words) // _HELD_OUT_DIVISOR :],
        )
        optimizer = torch.optim.Adam(self._network.parameters())
        best_errors, best_epoch, best_state = (math.inf, math.inf), 0, self.get_state()
        for epoch in track(range(self.epochs), "Training the LSTM"):
            rng.shuffle(words)
            batches = _make_batches(words, self.batch_size)
            rng.shuffle(batches)
            for batch in batches:
                tags = self._encode_tags(batch)
                forced_tags = tags if rng.random() < self.teacher_forcing else None
                scores = self._network(self._encode_letters(batch), forced_tags)
                optimizer.zero_grad()
                (_compute_loss(scores, tags) / self.batch_size).backward()
                nn.utils.clip_grad_norm_(self._network.parameters(), _MAX_GRADIENT_NORM)
                optimizer.step()
            if (errors := self._measure_errors(held_out or words)) < best_errors:
                best_errors, best_state = errors, self.get_state()
                best_epoch = epoch
            elif epoch - best_epoch >= self.patience:
                break
        self.set_state(best_state)

    @torch.no_grad()
    def _measure_errors(self, words: Sequence[LetterWord]) -> tuple[int, float]:
        """Return the number of `words` with a wrong tag, and the total loss."""
        wrong_count, loss = 0, 0.0
        for batch in _make_batches(words, _INFERENCE_BATCH_SIZE):
            scores, tags = self._network(self._encode_letters(batch)), self._encode_tags(batch)
            wrong_count += int((scores.argmax(dim=2) != tags).any(dim=1).sum())
            loss += float(_compute_loss(scores, tags))
        return wrong_count, loss

    @torch.no_grad()
    def analyse(self, phrases: Sequence[Phrase]) -> list[list[list[Chunk]]]:
        """Return the morphemes of each word of each phrase."""
        keys = [
            [LetterWord(word.letters, None, tuple(word.positions)) for word in phrase]
            for phrase in phrases
        ]
        distinct = dict.fromkeys(word for phrase in keys for word in phrase if word.letters)
        tag_names, chunks_by_word = list(self._tags), {}
        for batch in _make_batches(distinct, _INFERENCE_BATCH_SIZE):
            scores = self._network(
                self._encode_letters(batch), forbidden_tags=self._mask_forbidden_tags(batch)
            )
            for word, rows in zip(batch, scores.softmax(dim=2).tolist(), strict=True):
                marginals = [dict(zip(tag_names, row, strict=True)) for row in rows]
                tags = [max(marginal, key=marginal.__getitem__) for marginal in marginals]
                chunks_by_word[word] = decode_chunks(word, tags, marginals)
        return [[chunks_by_word.get(word, []) for word in phrase] for phrase in keys]

    def _mask_forbidden_tags(self, batch: Sequence[LetterWord]) -> Tensor:
        """Return a mask of the tags that would contradict a known boundary, for each letter."""
        is_begin = torch.tensor([tag.startswith(BEGIN) for tag in self._tags])
        mask = torch.zeros(len(batch), len(batch[0].letters), len(is_begin), dtype=torch.bool)
        for row, word in enumerate(batch):
            for start, end, _ in word.positions:
                mask[row, start], mask[row, start + 1 : end] = ~is_begin, is_begin
        return mask

    def _encode_letters(self, batch: Sequence[LetterWord]) -> Tensor:
        ids = [
            [self._letters.get(letter, _UNKNOWN_LETTER) for letter in word.letters]
            for word in batch
        ]
        return torch.tensor(ids)

    def _encode_tags(self, batch: Sequence[LetterWord]) -> Tensor:
        return torch.tensor([[self._tags[tag] for tag in make_bio_tags(word)] for word in batch])

    def _build_network(self, letters: Sequence[str], tags: Sequence[str], seed: int = 0) -> None:
        self._letters = {letter: index for index, letter in enumerate(letters, start=1)}
        self._tags = {tag: index for index, tag in enumerate(tags)}
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._network = _Network(len(letters), len(tags), self.hidden)

    def get_state(self) -> dict[str, Any]:
        """Return the vocabularies, and the weights as arrays."""
        weights = {
            name: tensor.numpy().copy() for name, tensor in self._network.state_dict().items()
        }
        return {"letters": list(self._letters), "tags": list(self._tags), "weights": weights}

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a state from `get_state`."""
        self._build_network(state["letters"], state["tags"])
        self._network.load_state_dict(
            {name: torch.tensor(array) for name, array in state["weights"].items()}
        )


def _make_batches(words: Iterable[LetterWord], size: int) -> list[list[LetterWord]]:
    """Batch `words` by length, at most `size` per batch, so that no padding is needed."""
    by_length = defaultdict(list)
    for word in words:
        by_length[len(word.letters)].append(word)
    return [
        group[start : start + size]
        for group in by_length.values()
        for start in range(0, len(group), size)
    ]


def _compute_loss(scores: Tensor, tags: Tensor) -> Tensor:
    return nn.functional.cross_entropy(scores.flatten(0, 1), tags.flatten(), reduction="sum")
