"""Trains a graph network to guess each node's degree class from its neighbours' degrees, and prints a digest of the
weights. The digest does not depend on the number of threads or on the order of the edges, because every sum over
edges or nodes is exact, in the backward pass too.
"""

import argparse
import hashlib
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import tally

WIDTH, CLASSES = 8, 3


def linear(x: Tensor, weight: Tensor) -> Tensor:
    """x @ weight. A matrix product's gradient would add up the nodes in an order that depends on the threads."""
    copies = tally.gather(weight[None], torch.zeros(len(x), dtype=torch.int64))
    return tally.reduce(x[:, :, None] * copies, 1)


def train(sources: Tensor, targets: Tensor, steps: int) -> tuple[list[Tensor], list[float]]:
    nodes = int(max(sources.max(), targets.max())) + 1
    degree = tally.scatter(torch.ones(len(targets)), targets, nodes)
    labels = torch.nn.functional.one_hot((degree > 1).long() + (degree > 2).long(), CLASSES)
    norm = (degree[sources] * degree[targets]).clamp(min=1).rsqrt()
    features = torch.stack([torch.ones(nodes), 1 / degree.clamp(min=1)], dim=1)

    def convolve(x: Tensor, weight: Tensor) -> Tensor:
        neighbours = tally.scatter(x, targets, nodes, sources=sources, weights=norm)
        return linear(torch.cat([x, neighbours], dim=1), weight)

    torch.manual_seed(1)
    weights = [(torch.randn(2 * a, b) / 2).requires_grad_() for a, b in ((2, WIDTH), (WIDTH, CLASSES))]
    losses = []
    for _ in range(steps):
        scores = convolve(convolve(features, weights[0]).relu(), weights[1])
        loss = tally.reduce((scores - labels).square(), op="mean")
        gradients = torch.autograd.grad(loss, weights)
        weights = [
            (weight - 0.05 * step).detach().requires_grad_() for weight, step in zip(weights, gradients, strict=True)
        ]
        losses.append(loss.item())
    return weights, losses


def main(arguments: list[str] | None = None) -> tuple[str, list[float]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", type=Path, help="a text file with a source and a target on each line")
    parser.add_argument("--shuffle", action="store_true", help="put the edges in a random order")
    parser.add_argument("--steps", type=int, default=20)
    options = parser.parse_args(arguments)

    _, numbers = np.unique(np.loadtxt(options.edges, dtype=np.int64), return_inverse=True)
    edges = torch.from_numpy(numbers).view(-1, 2)
    if options.shuffle:
        edges = edges[torch.randperm(len(edges))]
    torch.use_deterministic_algorithms(True)  # which makes tally's sums exact
    weights, losses = train(edges[:, 0], edges[:, 1], options.steps)
    digest = hashlib.sha256(b"".join(weight.detach().numpy().tobytes() for weight in weights)).hexdigest()
    print(f"loss {losses[0]:.4f} -> {losses[-1]:.4f}, weights {digest[:16]}")
    return digest, losses


if __name__ == "__main__":
    main()
