import { statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { configError, messageOf } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { type FileMention, isFile, replaceMentions, withoutComments } from "./imports.ts";

const MAX_IMPORT_DEPTH = 4;
const MAX_FILE_BYTES = 256 * 1024;

/** The agents that these files were made for send them as they are. */
const KEEPS_COMMENTS = /^(AGENTS(\.override)?|INIT)\.md$/;

export interface ReaderOptions {
  home: string;
  /** Whether this real path may reach the model. A file `isPersonal` if it is the user's own, or one that theirs imports. */
  mayInclude(path: string, isPersonal: boolean): boolean;
  /** Whether the settings say that this file is not wanted. */
  isExcluded?(path: string, isPersonal: boolean): boolean;
  leaveOut(path: string, why: string, what?: string): void;
}

/** How a file was reached. */
interface Route {
  isPersonal: boolean;
  depth: number;
  /** Collects the files that are named inside a line, which follow the text that names them. */
  named: string[];
}

const labelled = (path: string, text: string): string =>
  `<instructions from="${path}">\n${text.trim()}\n</instructions>`;

/** Reads each instruction file once, and each text once, however many names it has. */
export class InstructionReader {
  constructor(
    private readonly options: ReaderOptions,
    private readonly paths = new Set<string>(),
    private readonly texts = new Set<string>(),
  ) {}

  /** A reader that skips what this one has read, for instructions that only some conversations get. */
  branch(): InstructionReader {
    return new InstructionReader(this.options, new Set(this.paths), new Set(this.texts));
  }

  /** A file's own text. Empty if it has been read already, and undefined if it is missing or may not be shown. */
  source(path: string, isPersonal: boolean): string | undefined {
    if (!isFile(path)) return undefined;
    const real = realPath(path);
    if (this.paths.has(real) || this.options.isExcluded?.(path, isPersonal)) return "";
    if (!this.options.mayInclude(real, isPersonal)) {
      this.options.leaveOut(path, "It is secret, denied, or outside a project that is not trusted yet.");
      return undefined;
    }
    if (statSync(path).size > MAX_FILE_BYTES)
      throw configError(path, "is over the limit of 256 KiB for instructions. Shorten it.");
    const text = (readConfigText(path) ?? "").replace(/\r\n?/g, "\n").trim();
    if (text.includes("\0")) throw configError(path, "is not text.");
    this.paths.add(real);
    if (this.texts.has(text)) return "";
    this.texts.add(text);
    return KEEPS_COMMENTS.test(basename(path)) ? text : withoutComments(text);
  }

  /** A file's text as the model gets it, with all that it imports. Empty if it says nothing. */
  present(path: string, text: string, isPersonal: boolean): string {
    if (!text) return "";
    const named: string[] = [];
    const whole = this.#withImports(path, text, { isPersonal, depth: 0, named });
    return [...(whole.trim() ? [labelled(path, whole)] : []), ...named].join("\n\n");
  }

  #withImports(path: string, text: string, route: Route): string {
    const base = { folder: dirname(path), home: this.options.home };
    return replaceMentions(text, base, (mention) => {
      const place = route.named.length;
      const imported = this.#imported(mention, { ...route, depth: route.depth + 1 });
      if (mention.isWholeLine) return imported;
      if (imported?.trim()) route.named.splice(place, 0, labelled(mention.path, imported));
      return undefined;
    });
  }

  #imported({ path, isWholeLine }: FileMention, route: Route): string | undefined {
    if (route.depth > MAX_IMPORT_DEPTH && !this.paths.has(realPath(path))) {
      this.options.leaveOut(path, `Imports go only ${MAX_IMPORT_DEPTH} deep.`);
      return undefined;
    }
    try {
      const text = this.source(path, route.isPersonal);
      return text && this.#withImports(path, text, route);
    } catch (error) {
      if (isWholeLine || path.endsWith(".md")) throw error;
      // A sentence may well name a lock file or an image.
      this.options.leaveOut(path, messageOf(error));
      return undefined;
    }
  }
}
