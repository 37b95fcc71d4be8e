import pytest

from demo.server import DemoInstance
from tests.support.articles import ARTICLES


@pytest.fixture
def demo(tmp_path):
    """A few articles only: reranking the whole demo for each test would be slow."""
    with DemoInstance(tmp_path / "instance.sqlite", seed=False) as instance:
        instance.insert("kb_knowledge", ARTICLES)
        yield instance
