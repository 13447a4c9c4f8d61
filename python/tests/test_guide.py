"""The examples of docs/guides/python.md run in order, as one program. Each prints the text block that follows it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*ROOT.glob("docs/**/python.md"), ROOT / "python/README.md"], ids=lambda it: it.name)
def test_each_example_prints_what_the_page_shows(
    page: Path, capsys: pytest.CaptureFixture[str], tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    examples = EXAMPLE.findall(page.read_text(encoding="utf-8"))
    assert examples
    namespace: dict[str, object] = {"__name__": "__main__"}
    for code, shown in examples:
        exec(code, namespace)
        assert capsys.readouterr().out == shown, code


def test_the_guide_is_found() -> None:
    assert len([*ROOT.glob("docs/**/python.md")]) == 1
