"""Classifiers, their scores, and training runs on sealed releases."""
