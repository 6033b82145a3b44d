"""The plural-voicing model in PyTorch, which checks sonolex's answers and is its speed peer."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

PADDING = 0


class Network(nn.Module):
    """An embedding, a tanh RNN and an output layer, named as in a sonolex model file."""

    def __init__(self, symbols: int, embedding: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(symbols, embedding)
        self.rnn = nn.RNN(embedding, hidden, layers, batch_first=True)
        self.output = nn.Linear(hidden, symbols)

    @classmethod
    def load(cls, tensors: Mapping[str, Tensor]) -> "Network":
        symbols, embedding = tensors["embedding.weight"].shape
        layers = sum(name.startswith("rnn.weight_hh") for name in tensors)
        network = cls(symbols, embedding, tensors["output.weight"].shape[1], layers)
        network.load_state_dict({n: t for n, t in tensors.items() if not n.startswith("head.")})
        return network

    def states(self, words: Tensor) -> Tensor:
        return self.rnn(self.embedding(words))[0]

    def padded_loss(self, words: Tensor) -> Tensor:
        """The mean next-symbol cross-entropy of padded words, without the padding's."""
        logits = self.output(self.states(words[:, :-1])).flatten(0, 1)
        return nn.functional.cross_entropy(logits, words[:, 1:].flatten(), ignore_index=PADDING)

    def packed_loss(self, inputs: nn.utils.rnn.PackedSequence, targets: Tensor) -> Tensor:
        """The same loss, with no arithmetic on padding."""
        embedded = nn.utils.rnn.PackedSequence(self.embedding(inputs.data), inputs.batch_sizes)
        return nn.functional.cross_entropy(self.output(self.rnn(embedded)[0].data), targets)


def pad(words: Sequence[Sequence[int]]) -> Tensor:
    rows = [torch.tensor(word) for word in words]
    return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=PADDING)


def pack(words: Sequence[Sequence[int]]) -> tuple[nn.utils.rnn.PackedSequence, Tensor]:
    rows = [torch.tensor(word) for word in sorted(words, key=len, reverse=True)]
    inputs = nn.utils.rnn.pack_sequence([row[:-1] for row in rows])
    return inputs, nn.utils.rnn.pack_sequence([row[1:] for row in rows]).data


def train_head(
    network: Network,
    words: Tensor,
    ratings: Tensor,
    test: Tensor,
    start: Sequence[float],
    orders: Sequence[Sequence[int]],
    batch_size: int,
) -> Tensor:
    """Trains a rating head as the paper's code does, running the frozen RNN for every batch.

    `start` is the head's weights and then its bias, and `orders` is each epoch's order of batches.
    Returns the ratings of the `test` words after each epoch.
    """
    network.requires_grad_(False)
    head = nn.Linear(len(start) - 1, 1)
    head.load_state_dict({"weight": torch.tensor([start[:-1]]), "bias": torch.tensor(start[-1:])})
    optimiser = torch.optim.Adam(head.parameters(), lr=0.005)
    batches = list(zip(words.split(batch_size), ratings.split(batch_size), strict=True))

    def rate(batch: Tensor) -> Tensor:
        return head(network.states(batch).flatten(1)).flatten()

    history = []
    for order in orders:
        for index in order:
            batch, targets = batches[index]
            nn.functional.smooth_l1_loss(rate(batch), targets).backward()
            optimiser.step()
            optimiser.zero_grad()
        with torch.no_grad():
            history.append(torch.cat([rate(batch) for batch in test.split(batch_size)]))
    return torch.stack(history)
