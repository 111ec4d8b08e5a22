"""Answers for the scripted model."""

import json
import re


def says(text, finish="stop", **more):
    text = text if isinstance(text, str) else json.dumps({"items": text, **more})
    return 200, {"choices": [{"finish_reason": finish, "message": {"role": "assistant", "content": text}}]}


def prompt_of(request):
    return request["messages"][0]["content"]


def ids_in(request):
    return re.findall(r'\{"id": "(\w+)"', prompt_of(request))


def statement(request, **changes):
    return [{"topic": "API rules", "text": "Requests are validated.", "cites": ids_in(request), **changes}]
