"""Configuration files, flags, and who sits where."""
