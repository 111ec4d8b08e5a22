"""An agent of the OpenAI Agents SDK, with session-memory as its MCP server.

Usage: python examples/openai_agent.py "Remember that we ship on Tuesdays."
"""

import asyncio
import sys

from agents import Agent, RunConfig, Runner
from agents.mcp import MCPServerStdio

from session_memory.tools import INSTRUCTIONS


async def main(prompt: str) -> None:
    """Start the server, answer one prompt, and stop the server."""
    server = MCPServerStdio(
        {"command": sys.executable, "args": ["-m", "session_memory", "--workspace", "example-memory"]},
        cache_tools_list=True,
        # The SDK waits 5 seconds, which is too short for the first search of a large workspace.
        client_session_timeout_seconds=120,
    )
    async with server:
        # This SDK does not show the model a server's instructions, so the agent carries them.
        agent = Agent(name="Assistant", instructions=INSTRUCTIONS, mcp_servers=[server])
        # A trace would upload what was recalled to OpenAI, even if the model runs elsewhere.
        result = await Runner.run(agent, prompt, run_config=RunConfig(tracing_disabled=True))
    print(result.final_output)


if __name__ == "__main__":
    prompt = " ".join(sys.argv[1:]) or sys.exit(__doc__)
    asyncio.run(main(prompt))
