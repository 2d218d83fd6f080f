"""Reading what is reviewed, and finding quotes in it."""
