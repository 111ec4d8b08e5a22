"""A tool-calling loop with a memory, and no framework or server in between.

Usage: python examples/tool_loop.py "Remember that we ship on Tuesdays."
"""

import os
import sys
from typing import Any

from openai import OpenAI

from session_memory import Memory, tools

MODEL = os.environ.get("OPENAI_DEFAULT_MODEL", "gpt-5.6-luna")
MAX_ROUNDS = 10  # ends the loop if a model never stops calling tools

# Most arguments are optional, which OpenAI's strict mode does not allow.
FUNCTIONS: list[Any] = [{"type": "function", "strict": False, **tool} for tool in tools.definitions()]


def answer(client: OpenAI, memory: Memory, prompt: str) -> str:
    """Let the model call the memory's tools until it has an answer."""
    conversation: list[Any] = [{"role": "user", "content": prompt}]
    for _ in range(MAX_ROUNDS):
        response = client.responses.create(
            model=MODEL, instructions=tools.INSTRUCTIONS, tools=FUNCTIONS, input=conversation
        )
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            return response.output_text

        conversation += response.output
        for call in calls:
            # A wrong call gives a text too, which tells the model what to change.
            output = tools.call(memory, call.name, call.arguments)
            conversation.append({"type": "function_call_output", "call_id": call.call_id, "output": output})
    sys.exit(f"The model gave no answer in {MAX_ROUNDS} rounds.")


if __name__ == "__main__":
    prompt = " ".join(sys.argv[1:]) or sys.exit(__doc__)
    with OpenAI() as client, Memory("example-memory") as memory:
        print(answer(client, memory, prompt))
