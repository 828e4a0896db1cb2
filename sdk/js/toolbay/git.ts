// The workspace's repository. It takes the need `git`.

import * as git from "toolbay:plugin/git@0.2.0";

/** The branch and the worktree. The need `data` is enough for it. */
export { current as currentCheckout } from "toolbay:plugin/checkout@0.2.0";
export type { Action, Operation } from "toolbay:plugin/git@0.2.0";

const DEFAULT_BUDGET: git.Budget = { files: 100, patchBytes: 200_000 };

interface Page {
  path?: string;
  skip?: number;
  budget?: git.Budget;
}

/** The repository of the workspace, or of a folder in it. */
export class Repository {
  readonly #handle: git.Repository;

  constructor(folder?: string) {
    this.#handle = git.Repository.open(folder);
  }

  status(limit = 1000): git.Status {
    return this.#handle.status(limit);
  }

  /** The changes between revisions such as `main...HEAD`, or else the staged or the unstaged ones. */
  diff(options: Page & { revisions?: string; staged?: boolean } = {}): git.Diff {
    const { revisions, staged, path, skip = 0, budget = DEFAULT_BUDGET } = options;
    const sides: git.Sides = revisions ? { tag: "range", val: revisions } : { tag: staged ? "staged" : "unstaged" };
    return git.diffFrom(this.#handle, sides, path, skip, budget);
  }

  log({ containing, ...given }: Partial<git.LogQuery> & { containing?: string } = {}): git.History {
    const query = { ...given, skip: given.skip ?? 0, limit: given.limit ?? 10 };
    return containing === undefined ? this.#handle.log(query) : git.logContaining(this.#handle, query, containing);
  }

  show(revision = "HEAD", { path, skip = 0, budget = DEFAULT_BUDGET }: Page = {}): [git.Commit, git.Diff] {
    return git.showFrom(this.#handle, revision, path, skip, budget);
  }

  blame(path: string, first = 1, last = 1000): git.Blame {
    return this.#handle.blame(path, first, last);
  }

  readFile(path: string, revision = "HEAD"): Uint8Array {
    return git.readFile(this.#handle, revision, path).content;
  }

  branches({ remote = false } = {}): git.Branch[] {
    return this.#handle.branches(remote);
  }

  defaultBranch(): string | undefined {
    return git.defaultBranch(this.#handle);
  }

  tags(): git.Tag[] {
    return git.tags(this.#handle);
  }

  worktrees(): git.Worktree[] {
    return git.worktrees(this.#handle);
  }

  add(...paths: string[]): git.Outcome {
    return this.apply({ tag: "add", val: paths });
  }

  commit(message: string): git.Outcome {
    return this.apply({ tag: "commit", val: message });
  }

  /** Changes the repository, as in `apply({ tag: "checkout", val: "main" })`. */
  apply(operation: git.Operation): git.Outcome {
    return this.#handle.apply(operation);
  }

  /** The same for the further changes, as in `perform({ tag: "delete-tag", val: "v1" })`. */
  perform(action: git.Action): git.Outcome {
    return git.perform(this.#handle, action);
  }
}
