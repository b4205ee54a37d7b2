"""Outside services, as local HTTP servers that behave as documented."""
