import { unescape as percentDecode } from "node:querystring";
import type { XmlElement } from "@rgrove/parse-xml";
import type { FileInfo } from "../../../program/doors.ts";
import { childrenNamed, rootNamed, textOf } from "./xml.ts";

/** An object, or a prefix that stands for all the objects below it. */
export interface ListedObject extends FileInfo {
  key: string;
}

export interface ListingPage {
  items: ListedObject[];
  truncated: boolean;
  nextToken?: string;
}

export function objectInfo(size: string | undefined, modified: string | undefined): FileInfo {
  return {
    kind: "file",
    size: size && /^\d+$/.test(size) ? Number(size) : undefined,
    modifiedMs: Date.parse(modified ?? "") || undefined,
  };
}

/** One reply to ListObjectsV2. Undefined if the text is something else. */
export function parseListing(text: string): ListingPage | undefined {
  const root = rootNamed("ListBucketResult", text);
  if (!root) return undefined;
  // A store that does not encode keys when asked leaves this element out.
  const isEncoded = textOf("EncodingType", root) === "url";
  function keyOf(name: string, element: XmlElement): string {
    const key = textOf(name, element) ?? "";
    return isEncoded ? percentDecode(key.replaceAll("+", " ")) : key;
  }
  const objects = childrenNamed("Contents", root).map((element) => ({
    key: keyOf("Key", element),
    ...objectInfo(textOf("Size", element), textOf("LastModified", element)),
  }));
  const prefixes = childrenNamed("CommonPrefixes", root).map(
    (element): ListedObject => ({ key: keyOf("Prefix", element), kind: "directory" }),
  );
  return {
    items: [...objects, ...prefixes],
    truncated: textOf("IsTruncated", root) === "true",
    nextToken: textOf("NextContinuationToken", root),
  };
}
