"""Compiled building blocks, for products whose shapes BLAS serves badly."""
