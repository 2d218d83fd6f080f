"""Agent CLIs, headless. Each module holds what is particular to one of them."""
