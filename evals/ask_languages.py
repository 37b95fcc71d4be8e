"""How often a question in another language finds its English article first, by embedding model.

python -m evals.ask_languages [EMBEDDINGS ...]

Each of EMBEDDINGS is a value of DESKHAND_EMBEDDINGS, to set beside the default.
"""

import json
import sys
from pathlib import Path

from commands.score import demo_desk
from evals.ask_retrieval import Baselines
from services.knowledge.request.understanding import read_request
from services.knowledge.service import Knowledge
from services.settings import load_environment

CASES = Path(__file__).with_suffix(".jsonl")


def main() -> None:
    cases = [json.loads(line) for line in CASES.read_text("utf-8").splitlines()]
    articles = [case["article"] for case in cases]
    wordings = {
        "as typed": [case["question"] for case in cases],
        "typed in English": [case["english"] for case in cases],
    }
    for embeddings in ["", *sys.argv[1:]]:
        with demo_desk({**load_environment(), "DESKHAND_EMBEDDINGS": embeddings}) as desk:
            knowledge = desk.service(Knowledge)
            knowledge.sync()
            if not embeddings:
                wordings["as the model words it"] = [
                    " ".join(read_request(desk, each, None, knowledge.retriever()).questions)
                    for each in wordings["as typed"]
                ]
            print(desk.models.search_embeddings_id)
            baselines = Baselines(desk)
            for name, questions in wordings.items():
                pairs = list(zip(questions, articles, strict=True))
                nearest = sum(baselines.vectors_alone(asked)[0] == it for asked, it in pairs)
                found = sum(knowledge.search(asked, 1)[0].number == it for asked, it in pairs)
                print(f"  {name:22} vectors alone {nearest}, search {found}, of {len(pairs)}")


if __name__ == "__main__":
    main()
