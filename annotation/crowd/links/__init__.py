"""Invitation links, by which people join a campaign with no account."""
