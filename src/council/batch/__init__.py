"""Many reviews in one command: `batch`, here or on a cluster, and `eval`."""
