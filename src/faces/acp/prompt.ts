import { fileURLToPath } from "node:url";
import type { ContentBlock, EmbeddedResourceResource } from "@agentclientprotocol/sdk";
import { UsageError } from "../../core/errors.ts";
import { imageTypeOf } from "../../models/images/image.ts";
import type { Prompt } from "../../run/hosted.ts";

interface Piece {
  text?: string;
  image?: Buffer;
  context?: string;
}

/** A file's path, which is what the agent's tools take. A fragment, such as the lines selected, is kept. */
function nameOf(uri: string): string {
  return uri.startsWith("file:///") ? fileURLToPath(uri) + decodeURIComponent(new URL(uri).hash) : uri;
}

function embedded(resource: EmbeddedResourceResource): Piece {
  const name = nameOf(resource.uri);
  if ("text" in resource) return { text: name, context: `${name}:\n${resource.text}` };
  const bytes = Buffer.from(resource.blob, "base64");
  if (imageTypeOf(bytes)) return { text: name, image: bytes };
  return { text: name, context: `${name} is not text or an image, so its content is left out.` };
}

function pieceOf(block: ContentBlock): Piece {
  switch (block.type) {
    case "text":
      return { text: block.text };
    case "image":
      return { image: Buffer.from(block.data, "base64") };
    // The agent reads a linked file for itself, so that the gate has its say.
    case "resource_link":
      return { text: nameOf(block.uri) };
    case "resource":
      return embedded(block.resource);
    case "audio":
      throw new UsageError("Belay takes no audio. Send text, files or images.");
  }
}

/** An editor cuts a sentence at each mention, and may or may not leave a space there. */
const joined = (before: string, next: string) =>
  /\S/.test(before.slice(-1)) && /^\S/.test(next) ? `${before} ${next}` : before + next;

export function promptOf(blocks: ContentBlock[]): Prompt {
  const pieces = blocks.map(pieceOf);
  return {
    text: pieces.flatMap(({ text }) => text ?? []).reduce(joined, ""),
    images: pieces.flatMap(({ image }) => (image ? [image] : [])),
    context: pieces.flatMap(({ context }) => context ?? []).join("\n\n"),
  };
}
