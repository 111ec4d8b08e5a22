"""Reading Markdown that people and other programs wrote. docs/logs.md gives the rules."""
