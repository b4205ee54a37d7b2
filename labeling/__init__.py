"""What is true about the data: campaigns, votes, decisions, releases and their file formats."""
