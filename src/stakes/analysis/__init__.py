"""Tuning, calibration, capacity, uncertainty and sensitivity."""
