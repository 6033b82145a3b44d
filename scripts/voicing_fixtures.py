"""Records PyTorch's and SciPy's answers on tiny cases, for the tests of `sonolex voicing`.

Needs torch, numpy and scipy. Usage: python scripts/voicing_fixtures.py
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import torch
from scipy import stats

from voicing_torch import Network, pad, train_head

FIXTURE = Path(__file__).parent.parent / "tests" / "fixtures" / "voicing.json"
SIZES = {"embedding": 3, "hidden": 5, "layers": 2}
WORDS = [[1, 3, 4, 2], [1, 5, 2], [1, 4, 4, 6, 3, 2], [1, 6, 5, 2], [1, 3, 3, 5, 2], [1, 6, 2]]


def short(values: torch.Tensor) -> list[float]:
    """The fewest digits that give back each float32."""
    return [float(str(value)) for value in values.detach().flatten().numpy()]


def weights(network: Network) -> dict[str, list[float]]:
    return {name: short(values) for name, values in network.state_dict().items()}


def network_case() -> dict[str, Any]:
    torch.manual_seed(1)
    network, words = Network(7, **SIZES), pad(WORDS)
    case: dict[str, Any] = {"sizes": SIZES, "symbols": 7, "words": WORDS, "start": weights(network)}
    case["logits"] = [short(network.output(network.states(pad([word])))) for word in WORDS]

    # Some errors fall on each side of 1, where the smooth L1 loss changes its form.
    ratings = [0.3, 7.0, -0.4, 2.5, 1.1]
    start = short(torch.rand(words.shape[1] * SIZES["hidden"] + 1) * 0.4 - 0.2)
    orders = [[1, 0], [0, 1], [1, 0], [1, 0]]
    history = train_head(network, words[:5], torch.tensor(ratings), words, start, orders, 3)
    case["head"] = {"ratings": ratings, "start": start, "orders": orders, "rated": short(history)}

    network.requires_grad_(True)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.005)
    case["steps"] = []
    for _ in range(3):
        loss = network.padded_loss(words)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        case["steps"].append({"loss": loss.item(), "weights": weights(network)})
    return case


def tukey_case() -> dict[str, Any]:
    random = np.random.default_rng(1)
    shapes = [(0.0, 6), (0.4, 9), (1.5, 4), (2.5, 7)]
    groups = [random.normal(mean, size=size).round(3).tolist() for mean, size in shapes]
    tails = [
        [q, k, df, stats.studentized_range.sf(q, k, df)]
        for k, df in [(2, 2), (3, 3), (5, 5), (5, 45), (2, 1998), (5, 4995)]
        for q in [0.3, 2.0, 3.9, 7.0]
    ]
    return {"groups": groups, "p": stats.tukey_hsd(*groups).pvalue.tolist(), "tails": tails}


def main() -> None:
    made_with = {"torch": torch.__version__, "scipy": scipy.__version__}
    parts = {"made_with": made_with, "network": network_case(), "tukey": tukey_case()}
    lines = [f"{json.dumps(name)}: {json.dumps(part)}" for name, part in parts.items()]
    FIXTURE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
