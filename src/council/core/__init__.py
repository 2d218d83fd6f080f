"""The records that every part shares, and the text helpers they need. Nothing here does I/O."""
