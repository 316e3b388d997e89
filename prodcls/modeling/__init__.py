"""The members and their parts."""
