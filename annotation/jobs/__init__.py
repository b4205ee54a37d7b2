"""Long work. A job is a database row, and Celery executes it."""
