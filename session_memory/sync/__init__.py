"""Sharing the journal between machines through a hub: one exchange loop, and a `Remote` for each kind of hub."""
