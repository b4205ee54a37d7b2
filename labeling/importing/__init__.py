"""Turns files into items and votes."""
