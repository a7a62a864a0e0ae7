"""Policies, their tuning and campaign allocation: values in, values out."""
