"""Reading Markdown that people and other programs wrote. docs/logs.md gives the rules.

`file` is the way in. Text goes from `blocks` through `sections` and `passages` to `notes`, each of which becomes an
event. `stamps`, `dates` and `clocks` find out when it was written.
"""
