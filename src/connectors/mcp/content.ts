import { isDeepStrictEqual } from "node:util";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { parseJson } from "../../core/formats/json.ts";
import { markWideIntegers, withDigits } from "../../core/formats/wide-integers.ts";
import { plural } from "../../core/text.ts";

export type McpToolResult = CallToolResult;

/** Takes binary content that the reader can be shown, and says whether it did. */
export type Attach = (bytes: Buffer) => boolean;

function binaryText(label: string, base64: string, attach: Attach | undefined): string {
  const bytes = Buffer.from(base64, "base64");
  return `[${label}, ${plural(bytes.length, "byte")}, ${attach?.(bytes) ? "attached" : "not shown"}]`;
}

function blockText(block: ContentBlock, attach: Attach | undefined): string {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `[resource ${block.uri}: ${block.description ?? block.name}]`;
  if (block.type !== "resource") return binaryText(block.mimeType, block.data, attach);
  const { resource } = block;
  if ("text" in resource) return resource.text;
  return binaryText(`${resource.uri}, ${resource.mimeType ?? "binary"}`, resource.blob, attach);
}

/** Whether the text already says all that the structured content does, as the protocol advises. */
function isRepeated(structured: unknown, texts: string[]): boolean {
  const says = (value: unknown) =>
    texts.some((text) => text === value || isDeepStrictEqual(parseJson(markWideIntegers(text)), value));
  // Server frameworks wrap a lone value in an object of one field.
  const [only, ...others] = Object.values(structured ?? {});
  return says(structured) || (others.length === 0 && says(only));
}

function base64Of(block: ContentBlock): string[] {
  if ("data" in block) return [block.data];
  return block.type === "resource" && "blob" in block.resource ? [block.resource.blob] : [];
}

/** A result as text, with a note in the place of each binary part. */
export function resultText({ content = [], structuredContent }: McpToolResult, attach?: Attach): string {
  const texts = content.map((block) => blockText(block, attach));
  if (structuredContent === undefined || isRepeated(structuredContent, texts)) return texts.join("\n");
  const json = withDigits(JSON.stringify(structuredContent));
  // Some servers put the bytes of an image in both places.
  const brief = content.flatMap(base64Of).reduce((text, data) => text.replaceAll(`"${data}"`, '"…"'), json);
  return [...texts, brief].join("\n");
}
