"""PyTorch: its tensors as a Library, the operators torch.ops.tally, their gradients, and the calls in front."""
