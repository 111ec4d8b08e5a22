"""Filing new events into long-term topics: by quoting them, with a language model, or through the calling agent."""
