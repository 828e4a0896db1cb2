// Folders of the plugin's own, for use with `files`. They take the need `data`.

import * as data from "toolbay:plugin/data@0.2.0";
import * as files from "./files.ts";

export { isWritable, scan } from "toolbay:plugin/data@0.2.0";

/** A folder for all workspaces, for this workspace or project alone, or for what can be made again. */
export const folder = (part: data.Part = "shared"): string => data.folder(part);

/** Keeps other calls out while this one reads and then writes. */
export async function withLock<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  const lock = data.takeLock();
  try {
    return await work();
  } finally {
    data.Lock.release(lock);
  }
}

/** Writes a file whole or not at all, with the folders above it. Once this returns, it survives a crash. */
export function replace(file: string, content: string | Uint8Array): void {
  const parent = files.parentOf(file);
  files.createFolder(parent);
  // The dot keeps it from the host's watcher.
  const staged = `${parent}/.${crypto.randomUUID()}.tmp`;
  try {
    files.write(staged, content);
    files.sync(staged);
    files.rename(staged, file);
  } finally {
    if (files.exists(staged)) files.remove(staged);
  }
  files.sync(parent);
}
