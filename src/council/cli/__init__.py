"""The command line: arguments in, one flow called, a report out."""
