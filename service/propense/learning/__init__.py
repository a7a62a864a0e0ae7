"""Encoders, splits, metrics, fitting and the Predictor: values in, values out."""
