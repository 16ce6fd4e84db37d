import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { ROOT } from "../support/scratch.ts";

const markdownIn = (folder, recursive) =>
  readdirSync(join(ROOT, folder), { recursive, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));

/** Every token of a page, with those inside lists and tables. */
function tokensOf(path) {
  const tokens = [];
  marked.walkTokens(marked.lexer(readFileSync(join(ROOT, path), "utf8")), (token) => void tokens.push(token));
  return tokens;
}

/** All that a user or an agent is given to read. A new page is tested as soon as it exists. */
const PAGES = [...markdownIn(".", false), ...markdownIn("docs", true), ...markdownIn("skills", true)].map(
  (page) => ({ page, tokens: tokensOf(page) }),
);

export const tokensOfType = (type) =>
  PAGES.flatMap(({ page, tokens }) =>
    tokens.filter((token) => token.type === type).map((token) => ({ ...token, page })),
  );

export const blocksIn = (...languages) => tokensOfType("code").filter(({ lang }) => languages.includes(lang));
