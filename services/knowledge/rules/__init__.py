"""Rules of English wording: what a request asks for, and which part of an article answers it."""
