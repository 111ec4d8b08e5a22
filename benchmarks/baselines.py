"""What a few lines of code can find, with no memory server. These run in the benchmark's process and are not timed."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Protocol

import numpy as np

from benchmarks.peers import DEPTH
from benchmarks.stdio import BenchmarkError
from session_memory.search.local_model import LocalModel
from session_memory.system import model_files


class Baseline(Protocol):
    name: str

    def search(self, texts: Sequence[str], questions: Sequence[str]) -> list[list[str]]:
        """For each question, the texts that it finds, best first."""


class Cosine:
    """The product's default model, with none of its ranking. A long text is cut off where the model stops reading."""

    name = "cosine alone"

    def __init__(self) -> None:
        try:
            model_files.download(model_files.DEFAULT_MODEL)
            files = model_files.find(model_files.DEFAULT_MODEL)
            assert files
            self._model = LocalModel(model_files.DEFAULT_MODEL, files)
        except model_files.ModelError as error:
            raise BenchmarkError(f"{self.name}: {error}") from None

    def search(self, texts: Sequence[str], questions: Sequence[str]) -> list[list[str]]:
        vectors = self._model.passages(texts)
        answers = []
        for question in questions:
            # The vectors have unit length, so their products are cosines.
            cosines = vectors @ self._model.query(question)
            best = np.argsort(-cosines, kind="stable")[:DEPTH]
            answers.append([texts[number] for number in best])
        return answers


class FullText:
    """SQLite's full-text search for any of the question's words, stemmed, in BM25 order."""

    name = "SQLite FTS5"

    def search(self, texts: Sequence[str], questions: Sequence[str]) -> list[list[str]]:
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute("CREATE VIRTUAL TABLE events USING fts5(content, tokenize = porter)")
            database.executemany("INSERT INTO events VALUES (?)", [(text,) for text in texts])
            return [self._ask(database, question) for question in questions]

    def _ask(self, database: sqlite3.Connection, question: str) -> list[str]:
        words = re.findall(r"\w+", question)
        if not words:
            return []
        # Without quotes, a word such as NOT would be read as an operator.
        any_word = " OR ".join(f'"{word}"' for word in words)
        select = "SELECT content FROM events WHERE events MATCH ? ORDER BY bm25(events), rowid LIMIT ?"
        rows = database.execute(select, (any_word, DEPTH))
        return [content for (content,) in rows]


BASELINES: dict[str, type[Baseline]] = {"cosine": Cosine, "fts5": FullText}
