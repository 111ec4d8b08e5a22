"""The tools, one in each file: its name, description, arguments and reply. The MCP server and `--json` both use them.

A server lists them before it loads numpy, so a tool imports `Memory` for type checking only.
"""

from session_memory.tools import (
    context,
    forget,
    query,
    read,
    recent,
    record,
    record_many,
    save_session,
    status,
    update,
    write_topic,
)

# In the order in which clients list them, the most used first.
_ALL = (
    context.TOOL,
    query.TOOL,
    record.TOOL,
    recent.TOOL,
    record_many.TOOL,
    read.TOOL,
    update.TOOL,
    forget.TOOL,
    save_session.TOOL,
    write_topic.TOOL,
    status.TOOL,
)
TOOLS = {tool.name: tool for tool in _ALL}
