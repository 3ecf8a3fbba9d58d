import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
GUIDES = [ROOT / "docs/tutorial.md", *sorted(ROOT.glob("docs/guides/*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page, language="yaml"):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)
