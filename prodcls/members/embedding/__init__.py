"""The member that is kernel ridge regression over a frozen sentence encoder."""
