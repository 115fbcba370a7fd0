"""Mutants and the methods that rank states."""
