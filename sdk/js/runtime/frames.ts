// An error's frames, as lines of the plugin's own files.

/** For each line of the bundle, the author's file and line that it is from. The build appends it. */
declare const TOOLBAY_ORIGINS: Record<string, string>;

export function framesOf(error: unknown): string[] {
  const frames = String(Object(error).stack ?? "").matchAll(/^(.*)@.*source\.js:(\d+):\d+$/gm);
  return [...frames]
    .filter(([, , line]) => line in TOOLBAY_ORIGINS)
    .slice(0, 20)
    .map(([, name, line]) => TOOLBAY_ORIGINS[line] + (name && ` in ${name.replace(/^async\*/, "")}`));
}
