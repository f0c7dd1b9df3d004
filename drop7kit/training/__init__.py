"""Making a learned leaf: self-play one move ahead, and gradient steps on what it saw."""
