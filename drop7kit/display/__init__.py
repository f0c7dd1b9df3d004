"""Tables, plots and widgets. Nothing here computes a result."""
