"""Chooses offers for a whole population under shared limits. It loads scipy, so only workers import it."""
