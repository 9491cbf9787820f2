"""Timings of cross-validated selection and of single fits, beside their peers."""
