// Files, as far as the need `files` or `data` grants them. Relative paths start at the workspace.

import { currentContext } from "toolbay:plugin/host@0.2.0";
import { getDirectories } from "wasi:filesystem/preopens@0.2.12";
import type { Descriptor, DescriptorFlags, OpenFlags } from "wasi:filesystem/types@0.2.12";
import { toBytes } from "./web.ts";

const DISPOSE = (Symbol as { dispose?: symbol }).dispose ?? Symbol.for("dispose");
const FOLLOW = { symlinkFollow: true };
const CHUNK_BYTES = 1n << 16n;
/** WASI's errors under the names that Node.js gives them. */
const CODES: Record<string, string> = {
  "access": "EACCES",
  "exist": "EEXIST",
  "is-directory": "EISDIR",
  "no-entry": "ENOENT",
  "not-directory": "ENOTDIR",
  "not-empty": "ENOTEMPTY",
  "not-permitted": "EPERM",
};

export interface Entry {
  name: string;
  isFolder: boolean;
}

export interface Status {
  isFolder: boolean;
  size: number;
  modified: Date;
}

let workingFolder: string | undefined;
let root: Descriptor | undefined;

/** Has relative paths start somewhere else. */
export function changeFolder(path: string): void {
  workingFolder = absolute(path);
}

export const absolute = (path: string): string =>
  path.startsWith("/") ? path : `${workingFolder ?? currentContext().workspace ?? ""}/${path}`;

/** Calls WASI with the one folder that the host mounts, which is `/`, and a path below it. */
function at<Result>(path: string, act: (mount: Descriptor, rest: string) => Result): Result {
  root ??= getDirectories()[0][0];
  try {
    return act(root, absolute(path).replace(/^\/+/, "") || ".");
  } catch (error: any) {
    if (typeof error.payload !== "string") throw error;
    const code = CODES[error.payload] ?? error.payload;
    throw Object.assign(new Error(`${code}: cannot use ${path}`), { code });
  }
}

/** The collector would give a handle back too late: a call has only 256. */
function releasing<Handle extends object, Result>(handle: Handle, use: (handle: Handle) => Result): Result {
  try {
    return use(handle);
  } finally {
    (handle as Record<symbol, () => void>)[DISPOSE]();
  }
}

const opened = <Result>(path: string, how: OpenFlags, access: DescriptorFlags, use: (file: Descriptor) => Result) =>
  at(path, (mount, rest) => releasing(mount.openAt(FOLLOW, rest, how, access), use));

export function readBytes(path: string): Uint8Array {
  return opened(path, {}, { read: true }, (file) => {
    const bytes = new Uint8Array(Number(file.stat().size));
    let length = 0;
    while (length < bytes.length) {
      const [chunk] = file.read(CHUNK_BYTES, BigInt(length));
      if (chunk.length === 0) break;
      bytes.set(chunk.subarray(0, bytes.length - length), length);
      length += chunk.length;
    }
    return bytes.subarray(0, length);
  });
}

/** The text of a UTF-8 file. */
export const read = (path: string): string => new TextDecoder("utf-8", { fatal: true }).decode(readBytes(path));

export function write(path: string, content: string | Uint8Array, { append = false } = {}): void {
  const bytes = toBytes(content);
  opened(path, { create: true, truncate: !append }, { write: true }, (file) => {
    const start = file.stat().size;
    for (let done = 0; done < bytes.length; ) {
      done += Number(file.write(bytes.subarray(done, done + Number(CHUNK_BYTES)), start + BigInt(done)));
    }
  });
}

/** Waits until a file, or the list of a folder, is on the disk. */
export const sync = (path: string): void => opened(path, {}, { read: true }, (file) => file.sync());

export function list(folder: string): Entry[] {
  return opened(folder, { directory: true }, { read: true }, (handle) =>
    releasing(handle.readDirectory(), (stream) => {
      const entries: Entry[] = [];
      for (let entry; (entry = stream.readDirectoryEntry()); ) {
        entries.push({ name: entry.name, isFolder: entry.type === "directory" });
      }
      return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    }),
  );
}

export function stat(path: string): Status {
  const { type, size, dataModificationTimestamp: time } = at(path, (mount, rest) => mount.statAt(FOLLOW, rest));
  const modified = new Date(time ? Number(time.seconds) * 1000 + time.nanoseconds / 1e6 : 0);
  return { isFolder: type === "directory", size: Number(size), modified };
}

/** A refusal is thrown, because it does not say whether the file is there. */
export function exists(path: string): boolean {
  try {
    return Boolean(stat(path));
  } catch (error: any) {
    if (error.code === "ENOENT" || error.code === "ENOTDIR") return false;
    throw error;
  }
}

export const parentOf = (path: string): string => absolute(path).replace(/\/+[^/]+\/*$/, "") || "/";

/** Makes a folder and those above it, so that they survive a crash. */
export function createFolder(path: string): void {
  if (exists(path)) return;
  createFolder(parentOf(path));
  at(path, (mount, rest) => mount.createDirectoryAt(rest));
  sync(parentOf(path));
}

export const rename = (from: string, to: string): void =>
  at(from, (mount, rest) => at(to, (other, target) => mount.renameAt(rest, other, target)));

/** Removes a file, a link or an empty folder. */
export const remove = (path: string): void =>
  at(path, (mount, rest) =>
    mount.statAt({}, rest).type === "directory" ? mount.removeDirectoryAt(rest) : mount.unlinkFileAt(rest),
  );
