const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cc}]/gu;

/** Invisible characters at their proper jobs. */
const ORDINARY = new RegExp(
  [
    // Tabs, page breaks and soft hyphens.
    /[\t\f\u00ad]/u,
    // The flags of England, Scotland and Wales are spelt in tag characters.
    /\u{1f3f4}[\u{e0061}-\u{e007a}]{5}\u{e007f}/u,
    // One selector after a symbol or an ideograph, and a joiner inside an emoji.
    /(?<=[\p{Emoji}\p{S}\p{P}\p{sc=Han}])\p{Variation_Selector}\u200d?/u,
    // Persian, Indic and South-East Asian spelling, and the direction of right-to-left text.
    /(?<=[^\p{ASCII}\p{Default_Ignorable_Code_Point}])[\u200b-\u200f]/u,
    /[\u200e\u200f](?=[\p{sc=Arabic}\p{sc=Hebrew}])/u,
    // Authors put one before a fence, to show it inside another.
    /[\u200b\u200e](?=```)/u,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gu",
);

const codeOf = (character: string) =>
  `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;

/** The characters of a line that a model reads and a reviewer does not see, as `U+200B`. */
export function hiddenIn(line: string): string[] {
  if (/^[\t -~]*$/.test(line)) return [];
  return [...new Set(line.replace(ORDINARY, "").match(INVISIBLE))].map(codeOf);
}

/** The line as a model understands it, so that no odd space or letter form hides a phrase from the rules. */
export const plainly = (line: string): string =>
  line.normalize("NFKC").replace(/\s+/g, " ").replace(INVISIBLE, "").trim();
