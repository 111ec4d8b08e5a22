"""The table of all entries and their links. It follows the journal from a saved position."""
