"""What council does, step by step."""
