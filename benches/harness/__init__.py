"""Measures halfarrow beside its peers, at equal achieved error."""
