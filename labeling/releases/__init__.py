"""Sealing, storing, exporting and importing releases."""
