"""Use cases as plain functions; each owns its transaction."""
