"""Holds the manual against the command, without running the work that its lines ask for."""

import os
import re
import shlex
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

PAGES = [Path("README.md"), *sorted(Path("docs").glob("*.md"))]
PROGRAMS = Path(os.environ["BUILD_DIR"], "bin").resolve()
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def commands_in(script: str) -> Iterator[list[str]]:
    """Each use of warpfuse, up to the operator that ends it."""
    for line in re.sub(r"\\\n|(?<=\|)\n", " ", script).splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words: list[str] = []
        for word in [*lexer, ";"]:
            if words and set(word) <= set(lexer.punctuation_chars):
                yield words
                words = []
            elif words:
                words.append(word)
            elif (name := word.removeprefix("build/bin/")) in ("warpfuse", "warpfuse-go"):
                words = [name]


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class ManualTest(unittest.TestCase):
    def complaint_about(self, words: list[str]) -> str:
        """Empty if the line parses. An unwritable --json is the first thing that is refused after that."""
        if "--json" in words:
            words = words[: words.index("--json")] + words[words.index("--json") + 2 :]
        with tempfile.TemporaryDirectory() as folder:
            command = [PROGRAMS / words[0], *words[1:], "--json", "absent/results.json"]
            run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        return "" if run.returncode == 0 or "cannot write 'absent/" in run.stderr else run.stderr

    def test_every_line_in_a_block_parses(self) -> None:
        scripts = [
            (page, script)
            for page in PAGES
            for language, script in BLOCK.findall(page.read_text(encoding="utf-8"))
            if language == "sh" and "compare_go_cpu" not in script
        ]
        lines = [(page, words) for page, script in scripts for words in commands_in(script)]
        self.assertGreater(len(lines), 80)
        for page, words in lines:
            with self.subTest(page=str(page), line=shlex.join(words)):
                self.assertEqual(self.complaint_about(words), "")

    def test_commands_and_flags_in_the_text_exist(self) -> None:
        self.assertIn("there is no flag", self.complaint_about(["warpfuse", "info", "--verbose"]))
        for page in PAGES:
            text = BLOCK.sub("", page.read_text(encoding="utf-8")).replace("\n", " ").replace("\\|", "|")
            for span in re.findall(r"`(warpfuse(?:-go)? [^`]+)`", text):
                with self.subTest(page=str(page), line=span):
                    complaint = self.complaint_about(next(commands_in(span)))
                    self.assertNotRegex(complaint, "there is no (flag|command)")

    def test_every_link_leads_somewhere(self) -> None:
        for page in PAGES:
            text = BLOCK.sub("", page.read_text(encoding="utf-8"))
            for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
                target = page.parent / path if path else page
                with self.subTest(page=str(page), link=f"{path}#{anchor}"):
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors_of(target))

    def test_the_readme_lists_every_page(self) -> None:
        table = PAGES[0].read_text(encoding="utf-8").split("## Manual")[1]
        self.assertEqual([page.name for page in PAGES[1:] if f"({page})" not in table], [])


if __name__ == "__main__":
    unittest.main()
