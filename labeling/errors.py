class Refusal(Exception):
    """A request that cannot be met. The message is written for the person who made it."""
