"""Councils that a person or an agent chairs by hand, through files."""
