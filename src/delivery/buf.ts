import { existsSync } from "node:fs";
import { basename, delimiter, join, relative } from "node:path";
import * as z from "zod/mini";
import { CLIError } from "../core/errors.ts";
import { readYamlFile } from "../core/formats/config-file.ts";
import { isObject, parseJson } from "../core/formats/json.ts";
import { checkShape } from "../core/formats/shape.ts";
import type { Env } from "../core/host.ts";
import { ellipsize, plural } from "../core/text.ts";
import type { Job } from "../operations/job.ts";
import { capture, commandError, runLogged, toolMissing } from "./tools.ts";

/** What buf exits with when it has found problems in the files. */
const FOUND_PROBLEMS = 100;
const MAX_DIAGNOSTICS = 5;
const MAX_MESSAGE_LENGTH = 200;

const OUT = z
  .string()
  .check(z.regex(/(^|\/)\w[\w-]*\/?$/, "must end in a language's name, as gen/python does"));
const TEMPLATE = z.looseObject({ plugins: z.array(z.looseObject({ out: OUT })) });

const DEFAULT_TEMPLATE: z.output<typeof TEMPLATE> = {
  version: "v2",
  plugins: [
    {
      local: "protoc-gen-es",
      out: "typescript",
      opt: ["target=js+dts", "import_extension=js"],
      include_imports: true,
    },
  ],
};

export const LINT = { code: "LINT_FAILED", noun: "problem", advice: "" };

export const BREAKING = {
  code: "BREAKING_CHANGE",
  noun: "breaking change",
  advice: " Undo it, or put the new API in the next major version's folder, such as v2.",
};

/** Buf, on one service's protobuf files. */
export class Buf {
  readonly #variables: Env;

  /** `shownAs` is the folder's path in the repository. `imported` are the files in it that are other services'. */
  constructor(
    private readonly job: Job<object>,
    private readonly folder: string,
    private readonly shownAs: string,
    private readonly imported: string[],
  ) {
    // A checkout has no node_modules, so on this machine the working tree's tools serve.
    this.#variables = { PATH: [job.handoff?.toolPath, job.env.PATH].filter(Boolean).join(delimiter) };
  }

  /** Leaves the imported files to be compiled only as imports. `cwd` is where buf runs. */
  #ownFilesOnly(cwd = this.folder): string[] {
    return this.imported.flatMap((file) => ["--exclude-path", relative(cwd, join(this.folder, file))]);
  }

  #diagnosticsIn(output: string) {
    const problems = output.split("\n").map(parseJson).filter(isObject);
    return problems.map(({ path, start_line, type, message }) => ({
      file: typeof path === "string" ? join(this.shownAs, path) : undefined,
      line: start_line,
      rule: type,
      message: ellipsize(String(message), MAX_MESSAGE_LENGTH),
    }));
  }

  /** Runs `lint` or `breaking`. What it finds is logged, and the first of it becomes the operation's diagnostics. */
  async check({ code, noun, advice }: typeof LINT, ...args: string[]): Promise<void> {
    const run = ["buf", ...args, ...this.#ownFilesOnly(), "--error-format=json"];
    const command = { run, cwd: this.folder, variables: this.#variables };
    const { stdout, stderr, ...end } = await capture(command, this.job);
    if (end.exitCode === 0) return;
    this.job.log(stdout + stderr);
    const diagnostics = end.exitCode === FOUND_PROBLEMS ? this.#diagnosticsIn(stdout + stderr) : [];
    const [first] = diagnostics;
    if (!first) throw commandError("DEFINE_FAILED", command, end, stdout + stderr);
    await this.job.report({ diagnostics: diagnostics.slice(0, MAX_DIAGNOSTICS) });
    const place = first.file ? `${first.file}:${first.line}: ` : "";
    throw new CLIError(
      code,
      `buf found ${plural(diagnostics.length, noun)}. ${place}${first.message}${advice}`,
    );
  }

  async #run(cwd: string, ...args: string[]): Promise<void> {
    await runLogged("DEFINE_FAILED", { run: ["buf", ...args], cwd, variables: this.#variables }, this.job);
  }

  compile(image: string): Promise<void> {
    return this.#run(this.folder, "build", "--output", image, ...this.#ownFilesOnly());
  }

  #checkPlugin(plugin: unknown): void {
    if (typeof plugin !== "string" || plugin.includes("/")) return;
    const folders = this.#variables.PATH?.split(delimiter) ?? [];
    if (!folders.some((folder) => existsSync(join(folder, plugin)))) throw toolMissing(plugin);
  }

  /** Generates a folder for each language below `output`, and gives their names. */
  async generate(serviceFolder: string, output: string): Promise<string[]> {
    const home = [this.folder, serviceFolder].find((folder) => existsSync(join(folder, "buf.gen.yaml")));
    const template = home
      ? checkShape(TEMPLATE, await readYamlFile(join(home, "buf.gen.yaml")), "buf.gen.yaml")
      : DEFAULT_TEMPLATE;
    for (const { local } of template.plugins) this.#checkPlugin(local);
    const plugins = template.plugins.map((plugin) => ({ ...plugin, out: basename(plugin.out) }));
    const options = ["--template", JSON.stringify({ ...template, plugins }), "--output", output];
    await this.#run(
      home ?? this.folder,
      "generate",
      relative(home ?? this.folder, this.folder) || ".",
      ...options,
      ...this.#ownFilesOnly(home),
    );
    return [...new Set(plugins.map(({ out }) => out))].filter((language) =>
      existsSync(join(output, language)),
    );
  }
}
