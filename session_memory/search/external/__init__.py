"""Keeping the vectors in an external store, which several servers share. Nothing here is loaded unless one is set.

`protocol` says what such a store does, and `qdrant` is the one that we have. `link` makes every request, and none while
the catalog's lock is held. So `vectors` gives ranking only what is at hand and notes the rest, `reading` fetches that,
and the ranking is run again. `uploader` fills the store, `erasure` deletes from it, and `ledger` remembers what it has.
`parts` holds those that outlast a catalog.
"""
