"""Settings, URLs, the Celery app and what all pages share."""
