"""Layers, losses, optimisers and the training loop, on numpy."""
