"""Run folders: what they hold, and how a run is watched, cancelled and detached."""
