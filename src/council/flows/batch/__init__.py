"""Many councils in one command: `batch`, here or on a cluster, and `eval`."""
