# The odd-even sort without a barrier across teams (racy), beside its cures. See docs/sort.md.
name: odd-even
kind: sort
type: f64
size: [100, 500, 768, 769, 1000, 100_000]
values: permutation
strategy: [racy, odd_even, bitonic, partition]
samples: 3
