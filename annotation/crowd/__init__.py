"""Crowd channels: the ways in which paid or invited annotators reach a campaign."""

CHANNEL_PACKAGES = ["links", "prolific", "studies", "mturk"]
