"""Processes, files, git and the sandbox."""
