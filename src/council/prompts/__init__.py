"""What seats are told."""
