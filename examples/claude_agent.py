"""An agent of the Claude Agent SDK, with session-memory as its MCP server.

Usage: python examples/claude_agent.py "Remember that we ship on Tuesdays."
"""

import asyncio
import sys
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query

SERVER: Any = {
    "command": sys.executable,
    "args": ["-m", "session_memory", "--workspace", "example-memory"],
    # Once Claude has its own tools too, it must otherwise search for these. The SDK's types lack this key.
    "alwaysLoad": True,
}
OPTIONS = ClaudeAgentOptions(
    mcp_servers={"session-memory": SERVER},
    allowed_tools=["mcp__session-memory"],  # all of its tools, since nobody is there to approve a call
    # The rest leaves out Claude Code's own tools and memory, and the servers and hooks that you gave it.
    tools=[],
    settings='{"autoMemoryEnabled": false}',
    strict_mcp_config=True,
    setting_sources=[],
)


async def main(prompt: str) -> None:
    """Answer one prompt. The SDK starts and stops the server, and shows the model its instructions."""
    async for message in query(prompt=prompt, options=OPTIONS):
        if isinstance(message, ResultMessage):
            print(message.result)


if __name__ == "__main__":
    prompt = " ".join(sys.argv[1:]) or sys.exit(__doc__)
    asyncio.run(main(prompt))
