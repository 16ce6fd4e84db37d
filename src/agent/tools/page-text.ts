// A web page's bytes, as the text that a model reads.

import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import sniffEncoding from "html-encoding-sniffer";
import Turndown from "turndown";

/** The encoding is what a browser would take: by the byte-order mark, else the header, else a meta tag, else UTF-8. */
export function pageText(bytes: Uint8Array, contentType: string): string {
  const isHtml = contentType.includes("html");
  const encoding = sniffEncoding(bytes, {
    xml: !isHtml,
    transportLayerEncodingLabel: /charset\s*=\s*["']?([\w.:-]+)/.exec(contentType)?.[1],
    defaultEncoding: "UTF-8",
  });
  // Node's own decoder gets windows-1252 and several Asian encodings wrong.
  const text = legacyHookDecode(bytes, encoding.toLowerCase());
  if (!isHtml) return text;
  const converter = new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced" });
  return converter.remove(["script", "style", "noscript", "iframe"]).turndown(text);
}
