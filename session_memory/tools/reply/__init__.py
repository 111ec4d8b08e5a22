"""The parts that replies are made of: events as JSON, the budget, warnings, and the Markdown form."""
