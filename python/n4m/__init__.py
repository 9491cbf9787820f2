"""Ask/tell optimization and cross-validated PLS selection."""
