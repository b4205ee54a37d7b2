"""Study links: a platform sends a participant, who does one session and goes back with a completion code."""
