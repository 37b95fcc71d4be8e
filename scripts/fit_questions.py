"""Fits Analyze's classifiers on its example questions, and writes the file that ships.

python -m scripts.fit_questions
"""

from services.analysis.parsing.classifier import SAVED
from services.analysis.parsing.fitting import fit
from services.analysis.parsing.labels import read_examples

if __name__ == "__main__":
    examples = list(read_examples())
    fit(examples).save(SAVED)
    print(f"Fitted on {len(examples):,} examples: {SAVED.stat().st_size / 1e6:.1f} MB in {SAVED}")
