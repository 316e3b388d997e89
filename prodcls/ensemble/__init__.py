"""From members' probabilities to paths with confidence."""
