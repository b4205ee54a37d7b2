"""Studies that are drafted, published, topped up and paid through Prolific's API."""
