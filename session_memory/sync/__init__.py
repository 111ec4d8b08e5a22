"""Sharing the journal between machines, through PostgreSQL."""
