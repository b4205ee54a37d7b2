"""What jobs do. Each calls the function that its command calls in the foreground."""
