"""A hub in Amazon Bedrock AgentCore Memory. Only service.py speaks to AWS.

AgentCore stores records and checks only their namespace. So what PostgreSQL does for all members, each machine does
here for itself: it keeps a ledger of what the hub holds, and deletes what was purged.
"""

import importlib

from session_memory.domain.errors import SessionMemoryError

# Checked once here, so that the modules of this package can simply import it.
try:
    importlib.import_module("boto3")
except ImportError:
    raise SessionMemoryError(
        "SESSION_MEMORY_HUB: AgentCore needs session-memory's `aws` extra. Install that."
    ) from None
