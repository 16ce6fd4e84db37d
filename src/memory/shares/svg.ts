import { escapeMarkup, MONO, type Palette, themed } from "./markup.ts";
import type { Share } from "./share.ts";
import { COLUMNS, type PictureRow, rowsOfShare } from "./svg-rows.ts";

/** Common monospaced fonts are at most 0.603 of their size wide. */
const CELL_WIDTH = 8.45;
const MARGIN = 44;
const PANEL_PADDING = { x: 12, y: 6 };
const WIDTH = Math.ceil(COLUMNS * CELL_WIDTH) + 2 * MARGIN;
const HEIGHTS = { title: 34, label: 26, gap: 10, plain: 22 };

/** These glyphs are as wide as the font is high, which is less than the two cells that they are given. */
const SQUARE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}、。「」ー，：；！？（）]+/gu;

/** Spelt out, because many viewers other than browsers know no CSS variables. */
function coloursOf(palette: Palette): string {
  return [
    `text { fill: ${palette.ink}; }`,
    ...Object.entries(palette).map(([name, colour]) => `.${name} { fill: ${colour}; }`),
    `.label, .code, .link { fill: ${palette.accent}; }`,
    `.card { stroke: ${palette.line}; }`,
  ].join("\n");
}

const STYLE = `${themed(coloursOf)}
text { font-family: ${MONO}; font-size: 14px; white-space: pre; }
.square { letter-spacing: 2.85px; }
.title { font-size: 22px; font-weight: 700; }
.label { font-size: 11px; font-weight: 700; letter-spacing: 1.5px; }
.strong { font-weight: 700; }
.em { font-style: italic; }
.del { text-decoration: line-through; }
.link { text-decoration: underline; }`;

const heightOf = ({ kind }: PictureRow) => HEIGHTS[kind ?? "plain"];

const onGrid = (text: string) => escapeMarkup(text).replace(SQUARE, '<tspan class="square">$&</tspan>');

function textElement({ spans, kind }: PictureRow, top: number): string {
  const inner = spans.map(({ text, style }) =>
    style ? `<tspan class="${style}">${onGrid(text)}</tspan>` : onGrid(text),
  );
  const look = kind ? ` class="${kind}"` : "";
  return `<text x="${MARGIN}" y="${top + 16}"${look}>${inner.join("")}</text>`;
}

function panelElement(panel: string, top: number, height: number): string {
  const left = MARGIN - PANEL_PADDING.x;
  return `<rect class="${panel}" x="${left}" y="${top}" width="${WIDTH - 2 * left}" height="${height}" rx="6"/>`;
}

/** Neighbouring rows with the same panel, or with none. */
function groupsOf(rows: PictureRow[]): PictureRow[][] {
  const starts = rows.flatMap(({ panel }, index) =>
    index && rows[index - 1]?.panel === panel ? [] : [index],
  );
  return starts.map((start, index) => rows.slice(start, starts[index + 1]));
}

/** Only shapes and text: no script, link, image or foreign object. */
export function renderSvg(share: Share): string {
  const elements: string[] = [];
  let top = MARGIN;
  for (const group of groupsOf(rowsOfShare(share))) {
    const panel = group[0]?.panel;
    const padding = panel ? PANEL_PADDING.y : 0;
    const height = group.reduce((total, row) => total + heightOf(row), 2 * padding);
    if (panel) elements.push(panelElement(panel, top + 1, height - 2));
    top += padding;
    for (const row of group) {
      if (row.spans.length) elements.push(textElement(row, top));
      top += heightOf(row);
    }
    top += padding;
  }
  const height = top + MARGIN - 8;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img" xml:space="preserve">
<title>${escapeMarkup(share.title)}</title>
<style>${STYLE}</style>
<rect class="card" x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="14"/>
${elements.join("\n")}
</svg>
`;
}
