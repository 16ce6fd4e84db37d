const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** Safe as the text of an HTML or SVG element, and inside double quotes. */
export const escapeMarkup = (text: string): string =>
  text.replace(/[&<>"]/g, (sign) => ENTITIES[sign] ?? sign);

export const MONO =
  'ui-monospace, "SF Mono", Menlo, "DejaVu Sans Mono", "Liberation Mono", Consolas, monospace';

const LIGHT = {
  page: "#f6f4ef",
  card: "#ffffff",
  well: "#f4f2ec",
  line: "#e2ded3",
  ink: "#22252a",
  muted: "#686d76",
  accent: "#b4470f",
  tint: "#fdf1e7",
  good: "#1a7338",
  bad: "#b92534",
  added: "#e3f5e7",
  removed: "#fdeaea",
};

export type Palette = typeof LIGHT;

const DARK: Palette = {
  page: "#121417",
  card: "#1b1e23",
  well: "#252930",
  line: "#333841",
  ink: "#e5e7eb",
  muted: "#9ba2ad",
  accent: "#ffa365",
  tint: "#2d241e",
  good: "#74d391",
  bad: "#ff8f97",
  added: "#1a2f22",
  removed: "#382024",
};

/** The same rules in light colours, and in dark ones for a reader who prefers them. */
export const themed = (rules: (palette: Palette) => string): string =>
  `${rules(LIGHT)}\n@media (prefers-color-scheme: dark) {\n${rules(DARK)}\n}`;
