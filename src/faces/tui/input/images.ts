import { readFileSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { pasteImage } from "../../../core/clipboard.ts";
import type { Context } from "../../../core/context.ts";
import { messageOf, UsageError } from "../../../core/errors.ts";
import { homeFolder } from "../../../core/folders.ts";
import { checkImageSize, imageTypeOf, toImage } from "../../../models/images/image.ts";
import { type Image, typedText, type UserMessage, withNotes } from "../../../models/message.ts";

export const IMAGE_MARKER = /\[Image #\d+\]/g;

/** A path as terminals write one that is dropped on them: quoted, with backslashes, or as a URL. */
const DROPPED =
  /(?<=^|[\s(`])(?:'(?:~?\/|file:\/\/)(?:[^'\n]|'\\'')+'|"(?:~?\/|file:\/\/)(?:\\.|[^"\n\\])+"|(?:~?\/|file:\/\/)(?:\\.|[^ \t\n\\])+)/g;

/** What a sentence may put right after a path. */
const PUNCTUATION = /[.,;:?!)`]+$/;

const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;

function unquoted(word: string): string {
  if (word.startsWith("'")) return word.slice(1, -1).replaceAll("'\\''", "'");
  if (word.startsWith('"')) return word.slice(1, -1).replace(/\\(["$`\\])/g, "$1");
  return word.replace(/\\(.)/g, "$1");
}

/** The marker in the note that goes before an attached image. */
const LABEL = /^\s*(\[Image #\d+\])(?: is (.*))?:$/s;

/** The images that have been dropped or pasted. A draft holds a marker for each. */
export class DraftImages {
  readonly #byMarker = new Map<string, { image: Image; path?: string }>();

  constructor(
    readonly site: Context,
    /** A path may have been pasted from anywhere, so it is held to the rules for reading. */
    readonly mayRead: (path: string) => boolean,
  ) {}

  /** Gives the image's marker. */
  add(image: Image, path?: string): string {
    const marker = `[Image #${this.#byMarker.size + 1}]`;
    this.#byMarker.set(marker, { image, path });
    return marker;
  }

  async addFromClipboard(): Promise<string> {
    const bytes = await pasteImage(this.site);
    if (!bytes || !imageTypeOf(bytes))
      throw new UsageError(
        "There is no image in the clipboard, or no wl-paste or xclip to read it. You can drop a file here.",
      );
    checkImageSize("The clipboard's image", bytes.length);
    return this.add(toImage("The clipboard's image", bytes));
  }

  /** A paste that is only the paths of images, as their markers. They are read now, since a screenshot soon moves. */
  dropped(paste: string): string | undefined {
    const text = paste.trim();
    // Some terminals give one path as it is, spaces and all.
    const isOnePath = /^\/[^\n]*$/.test(text) && this.#fileAt(`"${text}"`) !== undefined;
    const words = isOnePath ? [`"${text}"`] : (text.match(DROPPED) ?? []);
    const isAllPaths = isOnePath || !text.replace(DROPPED, "").trim();
    if (!isAllPaths || !words.some((word) => this.#fileAt(word))) return undefined;
    return `${words.map((word) => this.#markerFor(word) ?? word).join(" ")} `;
  }

  /** Adds the images that a prompt's markers stand for, and those whose whole paths it gives. */
  attach(prompt: UserMessage, text: string): UserMessage {
    const words = new Set(text.match(DROPPED)?.map((word) => word.replace(PUNCTUATION, "")));
    const named = [...words].flatMap((word) => this.#markerFor(word) ?? []);
    const markers = new Set([...(text.match(IMAGE_MARKER) ?? []), ...named]);
    let message = prompt;
    for (const marker of markers) {
      const { image, path } = this.#byMarker.get(marker) ?? {};
      if (!image) continue;
      const labelled = withNotes(message, [path ? `${marker} is ${path}:` : `${marker}:`]);
      message = { ...labelled, content: [...labelled.content, image] };
    }
    return message;
  }

  /** An earlier prompt as a draft. Its markers may be another process's, so its images get new ones. */
  redraft(prompt: UserMessage): string {
    const text = typedText(prompt);
    const renamed = new Map<string, string>();
    const unnamed: string[] = [];
    let label = "";
    for (const part of prompt.content) {
      if (part.type === "text") label = part.text;
      else {
        const [, marker = "", path] = LABEL.exec(label) ?? [];
        // Any other image has a note too, and comes again with its path or its mention.
        if (!label) unnamed.push(this.add(part));
        else if (marker && text.includes(marker)) renamed.set(marker, this.add(part, path));
      }
    }
    return [text.replace(IMAGE_MARKER, (marker) => renamed.get(marker) ?? marker), ...unnamed].join(" ");
  }

  /** For the history, where a marker would later stand for another image. */
  withPaths(text: string): string {
    return text.replace(IMAGE_MARKER, (marker) => {
      const path = this.#byMarker.get(marker)?.path;
      return path ? `'${path.replaceAll("'", "'\\''")}'` : "[Image]";
    });
  }

  #fileAt(word: string): { path: string; size: number } | undefined {
    try {
      const named = unquoted(word).replace(/^~/, () => homeFolder(this.site.env));
      const path = named.startsWith("file://") ? fileURLToPath(named) : named;
      const stats = IMAGE_NAME.test(path) ? statSync(path) : undefined;
      return stats?.isFile() ? { path, size: stats.size } : undefined;
    } catch {
      // It only looked like a path.
      return undefined;
    }
  }

  #markerFor(word: string): string | undefined {
    const file = this.#fileAt(word);
    if (!file) return undefined;
    const { path, size } = file;
    try {
      if (!this.mayRead(path)) throw new Error("The rules do not let the agent read it unasked.");
      checkImageSize("It", size);
      return this.add(toImage("It", readFileSync(path)), path);
    } catch (error) {
      this.site.warn(`${path} is not attached. ${messageOf(error)}`);
      return undefined;
    }
  }
}
