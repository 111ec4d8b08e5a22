import pytest

from tests.consolidation.scripted import says, statement


@pytest.fixture
def llm(endpoint, monkeypatch):
    """A language model on loopback, which answers with statements alone until it is given another `answer`."""
    monkeypatch.setenv("SESSION_MEMORY_LLM_URL", endpoint.url)
    monkeypatch.setenv("SESSION_MEMORY_LLM_MODEL", "small")
    monkeypatch.setenv("SESSION_MEMORY_LLM_KEY", "secretkey")
    endpoint.answer = lambda request: says(statement(request))
    return endpoint
