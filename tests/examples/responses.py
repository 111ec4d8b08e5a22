"""OpenAI's Responses API without streaming, for `scripted_model`."""

import json

from tests.real_clients.client import DUMMY_KEY
from tests.real_clients.script import CallMemory


class ResponsesApi:
    routes = ("/v1/responses",)

    def memory_tools(self, body):
        # As at the real endpoint, every call needs its output, under the same id.
        calls = [item["call_id"] for item in body["input"] if item.get("type") == "function_call"]
        outputs = [item["call_id"] for item in body["input"] if item.get("type") == "function_call_output"]
        assert calls == outputs
        return {tool["name"] for tool in body.get("tools", []) if tool["parameters"]["type"] == "object"}

    def answer(self, _path, step, serial):
        if isinstance(step, CallMemory):
            item = {"type": "function_call", "id": f"fc_{serial}", "call_id": f"call_{serial}"}
            item |= {"name": step.tool, "arguments": json.dumps(step.arguments)}
        else:
            item = {"type": "message", "id": f"msg_{serial}", "role": "assistant"}
            item["content"] = [{"type": "output_text", "text": step.text, "annotations": []}]
        response = {"object": "response", "id": f"resp_{serial}", "model": "script", "status": "completed"}
        return "application/json", json.dumps(response | {"output": [item | {"status": "completed"}]})


def environment(url):
    return {"OPENAI_API_KEY": DUMMY_KEY, "OPENAI_BASE_URL": f"{url}/v1"}
