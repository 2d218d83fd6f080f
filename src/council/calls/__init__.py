"""Getting one answer from an agent: retried, parsed, journalled and paid for."""
