"""Playing games, in threads or on a cluster, and keeping them in a workspace."""
