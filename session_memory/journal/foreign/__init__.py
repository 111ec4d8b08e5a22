"""Reading Markdown that people and other programs wrote. docs/logs.md gives the rules.

`file` is the way in. `characters` and `blobs` clean the lines. Text goes from `blocks` through `sections` and
`passages` to `notes`, each of which becomes an event. `stamps`, `dates` and `clocks` find out when it was written, and
`ratios` and `mentions` what only looks like that. `decisions` and `records` know how decisions are written down.

Stored corrections and retractions name the ids that `ids` derives. `growth` and `former` find the other ids by which
they may know a note. A change that can alter an id must go through `rules`.
"""
