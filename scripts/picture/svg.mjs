// Draws the window of a terminal emulator as SVG, cell for cell.

const CELL = { width: 8.4, height: 19 };
const MARGIN = 18;
const FONTS = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace";

/** Each has the eight plain colours. The bright ones are drawn alike. */
export const THEMES = {
  dark: {
    background: "#16181d",
    foreground: "#d8dce4",
    colours: ["#3b4048", "#f07178", "#8fd47f", "#e5c07b", "#6cb6ff", "#d2a0f5", "#5fd0d8", "#d8dce4"],
  },
  light: {
    background: "#ffffff",
    foreground: "#1f2328",
    colours: ["#1f2328", "#cf222e", "#1a7f37", "#9a6700", "#0969da", "#8250df", "#1b7c83", "#6e7781"],
  },
};

const hex = (...channels) => `#${channels.map((each) => each.toString(16).padStart(2, "0")).join("")}`;

function paletteColour(index, theme) {
  if (index < 16) return theme.colours[index % 8];
  if (index >= 232) return hex(...Array(3).fill(8 + 10 * (index - 232)));
  const steps = [36, 6, 1].map((place) => Math.floor((index - 16) / place) % 6);
  return hex(...steps.map((step) => step && 55 + 40 * step));
}

function colourOf(value, isRgb, theme) {
  if (isRgb) return hex(value >> 16, (value >> 8) & 255, value & 255);
  return value < 0 ? undefined : paletteColour(value, theme);
}

function styleOf(cell, theme) {
  const ink = colourOf(cell.getFgColor(), cell.isFgRGB(), theme) ?? theme.foreground;
  const paper = colourOf(cell.getBgColor(), cell.isBgRGB(), theme);
  const attributes = [
    `fill="${cell.isInverse() ? (paper ?? theme.background) : ink}"`,
    cell.isBold() && 'font-weight="bold"',
    cell.isItalic() && 'font-style="italic"',
    cell.isUnderline() && 'text-decoration="underline"',
    cell.isDim() && 'opacity=".58"',
  ];
  return { text: attributes.filter(Boolean).join(" "), paper: cell.isInverse() ? ink : paper };
}

/** The stretches of a row's cells that have the same key. */
function runsOf(cells, keyOf) {
  const runs = [];
  for (const [column, cell] of cells.entries()) {
    const key = keyOf(cell, column);
    if (!runs.length || runs.at(-1).key !== key) runs.push({ key, column, cells: [] });
    runs.at(-1).cells.push(cell);
  }
  return runs;
}

const xOf = (column) => Number((MARGIN + column * CELL.width).toFixed(1));
const widthOf = (cells) => Number((cells.length * CELL.width).toFixed(1));
const escaped = (text) => text.replace(/[&<>]/g, (each) => `&#${each.charCodeAt(0)};`);

/** Each word is placed by itself, so that the columns hold in whichever font the reader has. */
function drawWord({ column, cells }, top) {
  const word = cells.map(({ character }) => character).join("");
  const style = cells[0].text;
  if (!word.trim()) return "";
  if (word.startsWith("─"))
    return `<rect x="${xOf(column)}" y="${top + 9}" width="${widthOf(cells)}" height="1" ${style}/>`;
  if (word === "│")
    return `<rect x="${xOf(column + 0.45)}" y="${top}" width="1" height="${CELL.height}" ${style}/>`;
  const length = cells.length > 1 ? ` textLength="${widthOf(cells)}"` : "";
  return `<text x="${xOf(column)}" y="${top + 14}"${length} ${style}>${escaped(word)}</text>`;
}

function drawRow(line, top, theme) {
  const cells = Array.from({ length: line.length }, (_, column) => {
    const cell = line.getCell(column);
    return { character: cell.getChars() || " ", ...styleOf(cell, theme) };
  });
  const papers = runsOf(cells, ({ paper }) => paper)
    .filter(({ key }) => key)
    .map(
      ({ key, column, cells }) =>
        `<rect x="${xOf(column)}" y="${top}" width="${widthOf(cells)}" height="${CELL.height}" fill="${key}"/>`,
    );
  const kindOf = ({ character, text }, column) => {
    if (/[!-~]/.test(character)) return `word ${text}`;
    return character === "─" ? `rule ${text}` : column;
  };
  return [...papers, ...runsOf(cells, kindOf).map((run) => drawWord(run, top))].join("");
}

/** `emulator` is a Terminal of @xterm/headless. */
export function toSvg(emulator, theme, rows = emulator.rows) {
  const buffer = emulator.buffer.active;
  const topOf = (row) => MARGIN + row * CELL.height;
  const [width, height] = [xOf(emulator.cols) + MARGIN, topOf(rows) + MARGIN];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-family="${FONTS}" font-size="14">`,
    "<title>A terminal window</title>",
    `<rect width="${width}" height="${height}" rx="10" fill="${theme.background}"/>`,
    ...Array.from({ length: rows }, (_, row) =>
      drawRow(buffer.getLine(buffer.baseY + row), topOf(row), theme),
    ),
    `<rect x="${xOf(buffer.cursorX)}" y="${topOf(buffer.cursorY) + 1}" width="2" height="17" fill="${theme.foreground}"/>`,
    "</svg>\n",
  ].join("\n");
}
