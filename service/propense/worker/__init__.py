"""Runs queued jobs, each in a child process."""
