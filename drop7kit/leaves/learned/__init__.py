"""The learned leaf: its file of weights, its network and what the network sees."""
