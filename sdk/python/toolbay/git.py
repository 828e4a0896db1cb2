"""The workspace's repository. It takes the need `git`."""

from wit_world.imports import checkout
from wit_world.imports import git as types

from .bindings import invoke

__all__ = ["Repository", "current_checkout", "types"]

DEFAULT_BUDGET = types.Budget(files=100, patch_bytes=200_000)


def current_checkout() -> checkout.State | None:
    """The branch and the worktree, or None outside a repository. The need `data` is enough for it."""
    return checkout.current()


class Repository:
    """The repository of the workspace, or of a folder in it. `git.types` has its records and operations."""

    def __init__(self, folder: str | None = None) -> None:
        self._handle = invoke(types.Repository.open, folder)

    def status(self, limit: int = 1000) -> types.Status:
        return invoke(self._handle.status, limit)

    def diff(
        self,
        revisions: str | None = None,
        *,
        staged: bool = False,
        path: str | None = None,
        skip: int = 0,
        budget: types.Budget = DEFAULT_BUDGET,
    ) -> types.Diff:
        """The changes between revisions such as `main...HEAD`, or else the staged or the unstaged ones."""
        uncommitted = types.Sides_Staged() if staged else types.Sides_Unstaged()
        sides: types.Sides = types.Sides_Range(revisions) if revisions else uncommitted
        return invoke(types.diff_from, self._handle, sides, path, skip, budget)

    def log(
        self,
        revisions: str | None = None,
        *,
        path: str | None = None,
        author: str | None = None,
        since: str | None = None,
        until: str | None = None,
        containing: str | None = None,
        skip: int = 0,
        limit: int = 10,
    ) -> types.History:
        query = types.LogQuery(revisions, path, author, since, until, skip, limit)
        if containing is None:
            return invoke(self._handle.log, query)
        return invoke(types.log_containing, self._handle, query, containing)

    def show(
        self,
        revision: str = "HEAD",
        *,
        path: str | None = None,
        skip: int = 0,
        budget: types.Budget = DEFAULT_BUDGET,
    ) -> tuple[types.Commit, types.Diff]:
        return invoke(types.show_from, self._handle, revision, path, skip, budget)

    def blame(self, path: str, first: int = 1, last: int = 1000) -> types.Blame:
        return invoke(self._handle.blame, path, first, last)

    def read_file(self, path: str, revision: str = "HEAD") -> bytes:
        return invoke(types.read_file, self._handle, revision, path).content

    def branches(self, *, remote: bool = False) -> list[types.Branch]:
        return invoke(self._handle.branches, remote)

    def default_branch(self) -> str | None:
        return invoke(types.default_branch, self._handle)

    def tags(self) -> list[types.Tag]:
        return invoke(types.tags, self._handle)

    def worktrees(self) -> list[types.Worktree]:
        return invoke(types.worktrees, self._handle)

    def add(self, *paths: str) -> types.Outcome:
        return self.apply(types.Operation_Add(list(paths)))

    def commit(self, message: str) -> types.Outcome:
        return self.apply(types.Operation_Commit(message))

    def apply(self, operation: types.Operation) -> types.Outcome:
        """Changes the repository, as in `apply(git.types.Operation_Checkout("main"))`."""
        return invoke(self._handle.apply, operation)

    def perform(self, action: types.Action) -> types.Outcome:
        """The same for the further changes, as in `perform(git.types.Action_DeleteTag("v1"))`."""
        return invoke(types.perform, self._handle, action)
