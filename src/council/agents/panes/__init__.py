"""Agent CLIs in terminal panes, where the person can watch and question them."""
