"""Plays a model in Ask's reading, judging and checking, so that a script holds only the answer."""

import re


def _words(text):
    return {word[:5] for word in re.findall(r"\w{4,}|\d+", text.lower())}


def _sources(prompt):
    return dict(re.findall(r'<source id="(\d)">(.*?)</source>', prompt, re.S))


def _covers(text, prompt):
    asked = _words(re.search(r"Question: (.*)", prompt)[1])
    return 3 * len(asked & _words(text)) > len(asked)


class ScriptedAsk:
    """`readings` has what differs from a plain question, by message. `unbacked` has words that
    make a sentence so. `missing` is what the sources are said to lack."""

    def __init__(self):
        self.readings = {}
        self.unbacked = []
        self.missing = ""
        self.prompts = []

    def reply(self, prompt):
        """None if the prompt is not one of these."""
        for mark, play in (
            ("message to a knowledge-base assistant", self._read),
            ("Say which of the sources answer", self._judge),
            ("Check each numbered sentence", self._check),
            ("You check whether a knowledge article", self._judge_one),
        ):
            if mark in prompt:
                self.prompts.append(prompt)
                return play(prompt)
        return None

    def _read(self, prompt):
        message = re.search(r"<message>\n(.*)\n</message>", prompt, re.S)[1]
        plain = {"kind": "question", "questions": [message], "follows": False, "form": ""}
        plain |= {"recipient": "", "change": "", "language": "en"}
        return plain | self.readings.get(message, {})

    def _judge(self, prompt):
        found = [int(at) for at, text in _sources(prompt).items() if _covers(text, prompt)]
        return {"sources": found[:1], "missing": self.missing}

    def _judge_one(self, prompt):
        """Of an article, and then of each part. Every part is needed but one that is `unbacked`."""
        article, _, asked = prompt.partition("</article>")
        is_wanted = not any(word in asked for word in self.unbacked)
        return "Yes" if is_wanted and _covers(article, asked) else "No"

    def _check(self, prompt):
        sources, verdicts = _sources(prompt), []
        for number, sentence in re.findall(r"(?m)^<(\d+)> (.*)", prompt):
            shared = {int(at): len(_words(sentence) & _words(it)) for at, it in sources.items()}
            best = max(shared, key=shared.get)
            is_frame = sentence.startswith(("Subject", "Dear", "Thank", "Warm", "Maya"))
            kind = "unbacked" if any(word in sentence for word in self.unbacked) else "backed"
            kind = "frame" if is_frame else kind
            verdicts.append({"sentence": int(number), "kind": kind, "sources": [best]})
        return {"verdicts": verdicts}
