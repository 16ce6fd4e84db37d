import picomatch from "picomatch";

/** Parentheses are part of a name, as in `app/(auth)`, unless they hold a choice or follow `@`, `!`, `+` or `?`. */
export function globMatcher(pattern: string): (path: string) => boolean {
  const matches = picomatch(pattern.replace(/(?<![\\@!+?])\(([^()|]*)\)/g, "[(]$1[)]"), { dot: true });
  return (path) => matches(path);
}

/** As in an ignore file: a glob with a slash starts at the top, another fits at any depth, and `!` excludes. */
export function fileFilter(glob: string): (path: string) => boolean {
  const bare = glob.replace(/^!/, "").replace(/\/$/, "");
  const pattern = bare.includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`;
  const matches = globMatcher(pattern);
  if (!glob.startsWith("!")) return matches;
  const isBelow = globMatcher(`${pattern}/**`);
  return (path) => !matches(path) && !isBelow(path);
}
