"""From what seats claim to ranked findings: quotes, merging, checks and reproduction."""
