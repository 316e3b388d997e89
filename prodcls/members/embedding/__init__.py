"""The member that scores every node from a frozen sentence encoder, with labels or without."""
