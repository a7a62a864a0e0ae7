"""Bytes to typed columns, typed columns to arrays, and results back to bytes."""
