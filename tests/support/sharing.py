"""What each installation makes for itself, and comes out the same, is made once for all tests."""

import os
from functools import cache

import httpcore2

from services.models.local.reranker import Reranker


def once_for_each(key, function):
    results = {}

    def remembered(*arguments, **options):
        if (name := key(*arguments, **options)) not in results:
            results[name] = function(*arguments, **options)
        return results[name]

    return remembered


@cache
def replacements():
    """Arguments for `monkeypatch.setattr`. The models are the real ones, and so are the scores."""

    def source(model):
        return model._source

    def texts(model, query, passages):
        return model._source, query, tuple(passages)

    def trusted(**options):
        return os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"), *options.items()

    return [
        (owner, name, once_for_each(key, getattr(owner, name)))
        for owner, name, key in (
            (Reranker, "_load", source),
            (Reranker, "scores", texts),
            # Each client of a model service reads all the system's certificates.
            (httpcore2, "default_ssl_context", trusted),
        )
    ]
