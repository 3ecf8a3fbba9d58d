"""The git commands that the gate runs. A command that fails is an error, and never means "nothing changed"."""

import io
import os
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from lakegate.errors import LakegateError
from lakegate.wording import listed

USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_FULL_HISTORY = "set `fetch-depth: 0` on actions/checkout, or `fetchDepth: 0` on the checkout step of Azure Pipelines"
# Git sets these for a hook, and they would point every command at the hook's repository and folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class GitError(LakegateError):
    """Git is missing, or could not answer."""


def run_git(folder: Path, *arguments: str, stdin: bytes = b"", allowed_codes: Sequence[int] = (0,)) -> bytes:
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    command = ["git", "--literal-pathspecs", "--no-optional-locks", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=environment, input=stdin, capture_output=True, check=False)
    except FileNotFoundError:
        raise GitError("The gate needs git, which is not on the PATH.") from None
    if done.returncode not in allowed_codes:
        raise GitError(f"git {arguments[0]} failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> Self:
        return cls(Path(os.fsdecode(run_git(folder, "rev-parse", "--show-toplevel").rstrip(b"\n"))).resolve())

    def merge_base(self, candidates: Sequence[str]) -> tuple[str, str]:
        """Returns the first candidate that exists, and the commit at which HEAD branched from it."""
        if self._line("rev-parse", "--is-shallow-repository") == "true":
            raise GitError(
                "This is a shallow clone, so the gate cannot see where the branch began. "
                f"Run `git fetch --unshallow`. In CI, {_FULL_HISTORY}."
            )
        if not self.commit("HEAD"):
            raise GitError("This repository has no commit yet, so there is nothing to compare with. Commit first.")
        for name in candidates:
            if tip := self.commit(name):
                if fork := self._line("merge-base", tip, "HEAD"):
                    return name, fork
                raise GitError(f"{name} and HEAD share no history. Name the branch to merge into with --base.")
        raise GitError(
            f"The base was not found: there is no {listed(candidates, 'or')}. "
            f"Run `git fetch origin`, or name the branch to merge into with --base. In CI, {_FULL_HISTORY}."
        )

    def changed_since(self, commit: str) -> list[str]:
        """Returns every path that differs in the working tree, committed or not. A rename gives both paths."""
        tracked = self._paths("diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", commit, "--")
        return sorted({*tracked, *self._paths("ls-files", "--others", "--exclude-standard", "-z")})

    def commits_since(self, commit: str) -> list[tuple[datetime, list[str]]]:
        """Returns when each commit but a merge was authored, which a rebase does not change, and its paths."""
        log = run_git(self.root, "log", "--no-merges", "--name-only", "-z", "--format=%x00%x00%at", f"{commit}..HEAD")
        entries = (os.fsdecode(entry).strip("\0").split("\0") for entry in log.split(b"\0\0") if entry.strip(b"\0"))
        return [(datetime.fromtimestamp(int(at), UTC), [path.lstrip("\n") for path in paths]) for at, *paths in entries]

    def working_files(self) -> list[str]:
        """Returns every file that is not ignored, including tracked files whose deletion is not yet committed."""
        return self._paths("ls-files", "--cached", "--others", "--exclude-standard", "-z")

    def files_under(self, commit: str, folder: str) -> list[str]:
        return self._paths("ls-tree", "-r", "--name-only", "-z", commit, "--", folder)

    def read(self, commit: str, paths: Iterable[str]) -> dict[str, bytes]:
        """Returns the content of those paths that are files in the commit."""
        wanted = [path for path in paths if "\n" not in path]
        request = b"".join(os.fsencode(f"{commit}:{path}\n") for path in wanted)
        answer = io.BytesIO(run_git(self.root, "cat-file", "--batch", "--follow-symlinks", stdin=request))
        files = {}
        for path in wanted:
            *_, kind, size = answer.readline().split()
            if size.isdigit():
                content = answer.read(int(size) + 1)[:-1]
                if kind == b"blob":
                    files[path] = content
        return files

    def commit(self, name: str) -> str:
        return self._line("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    def _line(self, *arguments: str) -> str:
        """Returns git's output, which is empty when git exits with 1 to say that it found nothing."""
        return run_git(self.root, *arguments, allowed_codes=(0, 1)).decode().strip()

    def _paths(self, *arguments: str) -> list[str]:
        return [os.fsdecode(path) for path in run_git(self.root, *arguments).split(b"\0") if path]
