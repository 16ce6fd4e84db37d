import { type DocumentBlock, type Inline, parseDocument } from "./document.ts";
import type { SharedCall } from "./exchange.ts";
import { escapeMarkup, MONO, type Palette, themed } from "./markup.ts";
import { bylineOf, diffOf, type Share, subjectOf } from "./share.ts";

/** The page needs nothing but its own style, so a slip in escaping could neither run nor load anything. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

function variablesOf(palette: Palette): string {
  const variables = Object.entries(palette).map(([name, colour]) => `--${name}: ${colour};`);
  return `:root { ${variables.join(" ")} }`;
}

const STYLE = `${themed(variablesOf)}
:root { color-scheme: light dark; --mono: ${MONO}; }
* { box-sizing: border-box; }
body { margin: 0; padding: clamp(12px, 5vw, 56px) 12px; background: var(--page); color: var(--ink);
  font: 16px/1.6 system-ui, sans-serif; overflow-wrap: anywhere; }
main { max-width: 820px; margin: auto; padding: clamp(18px, 5vw, 44px); background: var(--card);
  border: 1px solid var(--line); border-radius: 14px; }
header { padding-bottom: 20px; border-bottom: 1px solid var(--line); }
h1 { margin: 0 0 6px; font-size: 1.7rem; line-height: 1.25; letter-spacing: -0.015em; text-wrap: balance; }
h2 { margin: 30px 0 10px; color: var(--accent); font-size: 0.75rem; letter-spacing: 0.1em; text-transform: uppercase; }
h3 { margin: 22px 0 6px; font-size: 1.1rem; }
p, ul, ol { margin: 10px 0; }
li > p, li > ul, li > ol { margin: 3px 0; }
a { color: var(--accent); }
hr { border: 0; border-top: 1px solid var(--line); }
blockquote { margin: 12px 0; padding-left: 14px; border-left: 3px solid var(--line); color: var(--muted); }
code, pre { font: 0.85rem/1.55 var(--mono); }
code { padding: 2px 5px; background: var(--well); border-radius: 5px; }
pre { margin: 12px 0; padding: 12px 14px; background: var(--well); border-radius: 8px; white-space: pre-wrap; tab-size: 4; }
table { display: block; overflow-x: auto; margin: 14px 0; border-collapse: collapse; overflow-wrap: normal; }
th, td { padding: 6px 20px 6px 0; border-bottom: 1px solid var(--line); text-align: start; }
.byline, footer { color: var(--muted); font-size: 0.85rem; }
.byline { display: flex; flex-wrap: wrap; gap: 6px 8px; align-items: baseline; margin: 10px 0 0; }
.tag { padding: 0 9px; border: 1px solid var(--line); border-radius: 99px; }
.prompt { padding: 14px 18px; background: var(--tint); border-radius: 10px; white-space: pre-wrap; }
.steps { border: 1px solid var(--line); border-radius: 10px; overflow: hidden; }
details + details { border-top: 1px solid var(--line); }
details pre { margin: 0; padding: 10px 16px; border-radius: 0; }
summary { display: flex; gap: 10px; padding: 9px 16px; cursor: pointer; font: 0.85rem/1.55 var(--mono); }
summary::after { content: "›"; margin-left: auto; color: var(--muted); }
[open] > summary::after { rotate: 90deg; align-self: start; }
summary b { flex: none; max-width: 50%; }
.subject { color: var(--muted); }
.done, .added { color: var(--good); }
.failed, .removed { color: var(--bad); }
pre.added { background: var(--added); }
pre.removed { background: var(--removed); }
footer { margin-top: 18px; text-align: center; }`;

const element = (tag: string, inner: string) => `<${tag}>${inner}</${tag}>`;

const styled = (tag: string, name: string, text: string) =>
  `<${tag} class="${name}" dir="auto">${escapeMarkup(text)}</${tag}>`;

function inlineHtml(inline: Inline): string {
  if ("text" in inline) {
    const text = escapeMarkup(inline.text);
    return inline.kind === "code" ? element("code", text) : text.replaceAll("\n", "<br>");
  }
  const inner = inlinesHtml(inline.children);
  if (inline.kind !== "link") return element(inline.kind, inner);
  return `<a href="${escapeMarkup(inline.href)}" rel="noreferrer">${inner}</a>`;
}

const inlinesHtml = (inlines: Inline[]) => inlines.map(inlineHtml).join("");

const rowHtml = (row: Inline[][], index: number) =>
  element("tr", row.map((cell) => element(index ? "td" : "th", inlinesHtml(cell))).join(""));

function blockHtml(block: DocumentBlock): string {
  switch (block.kind) {
    case "paragraph":
      return `<p dir="auto">${inlinesHtml(block.inlines)}</p>`;
    case "heading":
      return element("h3", inlinesHtml(block.inlines));
    case "code":
      return element("pre", escapeMarkup(block.text));
    case "quote":
      return element("blockquote", blocksHtml(block.blocks));
    case "list": {
      const items = block.items.map((item) => element("li", blocksHtml(item))).join("\n");
      return block.start === undefined ? element("ul", items) : `<ol start="${block.start}">${items}</ol>`;
    }
    case "table":
      return element("table", block.rows.map(rowHtml).join("\n"));
    case "rule":
      return "<hr>";
  }
}

const blocksHtml = (blocks: DocumentBlock[]) => blocks.map(blockHtml).join("\n");

function diffHtml(call: SharedCall): string {
  const diff = diffOf(call);
  const sides = ["removed", "added"].map((side) => {
    const lines = diff.filter(({ kind }) => kind === side).map(({ text }) => text);
    return lines.length ? `<pre class="${side}">${escapeMarkup(lines.join("\n"))}</pre>` : "";
  });
  return sides.join("");
}

/** An edit is shown open, since it is the point of most shares. */
function stepHtml(call: SharedCall): string {
  const mark = call.isError ? styled("span", "failed", "✗") : styled("span", "done", "✓");
  const summary = mark + element("b", escapeMarkup(call.name)) + styled("span", "subject", subjectOf(call));
  const diff = diffHtml(call);
  const body = diff || element("pre", escapeMarkup(call.output || "(no output)"));
  return `<details${diff && call.name === "Edit" ? " open" : ""}>${element("summary", summary)}${body}</details>`;
}

export function renderHtml(share: Share): string {
  const { title, description, tags, exchange } = share;
  const byline = [escapeMarkup(bylineOf(share)), ...tags.map((tag) => styled("span", "tag", tag))];
  const steps = exchange.toolCalls.map(stepHtml).join("\n");
  return `<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeMarkup(title)}</title>
<style>${STYLE}</style>
</head>
<body>
<main>
<header>
<h1 dir="auto">${escapeMarkup(title)}</h1>
${description && styled("p", "description", description)}
<p class="byline">${byline.join(" ")}</p>
</header>
<h2>Prompt</h2>
${styled("div", "prompt", exchange.user)}
${steps && `<h2>Steps</h2>\n<div class="steps">\n${steps}\n</div>`}
${exchange.assistant && `<h2>Answer</h2>\n${blocksHtml(parseDocument(exchange.assistant))}`}
</main>
<footer>Made with Belay</footer>
</body>
</html>
`;
}
