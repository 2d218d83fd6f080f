"""What councils remember of a repository."""
