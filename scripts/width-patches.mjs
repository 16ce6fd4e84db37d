// The libraries that measure text each make a segmenter as they load, and run Unicode's whole list of emoji over any
// text that is not ASCII. Together that took longer than Node's own start, before the interface could answer a key.

const lateSegmenter = (name, made) => [
  `const ${name} = ${made};`,
  `let made; const ${name} = { segment: (text) => (made ??= ${made}).segment(text) };`,
];

/** Latin letters, and the marks, rules and spinner that the interface draws. Each takes one cell. */
const NARROW =
  "\\u00AE-\\u024F\\u2010-\\u2027\\u203A\\u2191\\u2193\\u2500-\\u25FC\\u2713\\u2717\\u276F\\u2800-\\u28FF";

export const WIDTH_PATCHES = [
  {
    name: "string-width's segmenter",
    file: /\/string-width\/index\.js$/,
    mark: "new Intl.Segmenter",
    edits: [lateSegmenter("segmenter", "new Intl.Segmenter()")],
  },
  {
    name: "string-width's emoji",
    file: /\/string-width\/index\.js$/,
    mark: "rgiEmojiRegex",
    edits: [
      ["/^[\\u0020-\\u007E]*$/", `/^[ -~${NARROW}]*$/`],
      ["const rgiEmojiRegex = /^\\p{RGI_Emoji}$/v;", ""],
      ["rgiEmojiRegex.test(", "/^\\p{RGI_Emoji}$/v.test("],
    ],
  },
  {
    name: "slice-ansi's segmenter",
    file: /\/slice-ansi\/tokenize-ansi\.js$/,
    edits: [lateSegmenter("GRAPHEME_SEGMENTER", "new Intl.Segmenter(undefined, {granularity: 'grapheme'})")],
  },
];
