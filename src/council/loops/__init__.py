"""`ralplan`, `ralph` and `fix`. Each step is kept on disk, so running a loop again resumes it."""
