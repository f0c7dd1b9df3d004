"""Training a leaf that has blocks. It needs PyTorch, and is far quicker on a GPU."""
