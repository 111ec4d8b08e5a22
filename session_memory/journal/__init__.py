"""The Markdown files of a workspace: our format, the lock, writing, following and retention.

`foreign` reads what people and other programs wrote. Nothing here knows of search.
"""
