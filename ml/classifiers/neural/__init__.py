"""The classifiers that need torch. Only they import it."""
