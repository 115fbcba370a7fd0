"""Figures and the HTML page. Reads tables, computes nothing."""
