"""Drop7 for Gymnasium: `gymnasium.make("drop7kit.gym:Drop7-v0")`, or `make_vec` for many games."""

try:
    import gymnasium
except ImportError:
    raise ImportError(
        'drop7kit.gym needs Gymnasium. In the drop7kit checkout, run: pip install ".[gym]"'
    ) from None

gymnasium.register(
    "Drop7-v0",
    entry_point="drop7kit.gym.single:Drop7Env",
    vector_entry_point="drop7kit.gym.vector:Drop7VectorEnv",
)
