"""Results on a pull request."""
