"""What council keeps on disk."""
