// Compiled by types.test.ts against the built declarations, as a user's program would be.

import { type CLIInvocation, CLISpec, Operand, Option, runCli, secret } from "belay";
import { expectTypeOf } from "vitest";
import * as z from "zod";

new CLISpec({
  name: "flags",
  options: [
    new Option({ long: "--by", type: "str", required: true }),
    new Option({ long: "--dry-run" }),
    new Option({ short: "-v", count: true }),
    { short: "-n", long: "--max-count", type: "int", default: 10 },
    { long: "--ratio", type: "float" },
    { long: "--state", type: "str", choices: ["open", "closed"] },
    { long: "--file", type: "path", multiple: true },
    { long: "--set", type: "int", pair: true },
    { long: "--color", type: "str", valueOptional: true },
  ],
  production: ({ flags }) => flags.state === "open",
  fn({ flags }) {
    expectTypeOf(flags).toEqualTypeOf<{
      readonly by: string;
      readonly dryRun: boolean;
      readonly v: number;
      readonly maxCount: number;
      readonly ratio: number | undefined;
      readonly state: "open" | "closed" | undefined;
      readonly file: string[];
      readonly set: (string | number)[];
      readonly color: string | true | undefined;
    }>();
    // @ts-expect-error A flag that was not declared.
    return flags.dryrun;
  },
});

new CLISpec({
  name: "operands",
  positional: [new Operand({ type: "str", required: true }), { required: true }, { type: "str" }],
  fn({ texts, paths }) {
    expectTypeOf(texts[0]).toEqualTypeOf<string>();
    expectTypeOf(texts[1]).toEqualTypeOf<string | undefined>();
    expectTypeOf(paths[0]).toEqualTypeOf<string>();
  },
});

const configModel = z.object({
  account: z.string(),
  token: secret(z.string()),
  retries: z.number().default(1),
});
const options = [new Option({ long: "--region", type: "str", default: "eu" })];
const Command = CLISpec.under({ configModel, options });

const leaf = new Command({
  name: "leaf",
  options: [{ long: "--all" }],
  fn({ config, flags }) {
    expectTypeOf(config).toEqualTypeOf<{ account: string; token: string; retries: number }>();
    expectTypeOf(flags).toEqualTypeOf<{ readonly region: string; readonly all: boolean }>();
  },
});

new CLISpec({
  name: "single",
  configModel,
  fn: ({ config }) => expectTypeOf(config.token).toEqualTypeOf<string>(),
});

const shared = (inv: CLIInvocation) => inv.argv;

await runCli(
  new CLISpec({
    name: "root",
    configModel,
    options,
    subcommands: [
      leaf,
      new CLISpec({ name: "shared", options: [{ long: "--x", type: "int" }], fn: shared }),
      new CLISpec({
        name: "inline",
        options: [new Option({ long: "--by", type: "str", required: true })],
        fn: (inv) => expectTypeOf(inv.flags.by).toEqualTypeOf<string>(),
      }),
    ],
  }),
);

// @ts-expect-error Not one of the value types.
new Option({ long: "--x", type: "string" });

const storeConfig = z.object({ url: z.string() });
const client = { open: async ({ config }: { config: { url: string } }) => new URL(config.url) };
const Connected = CLISpec.under({ configModel: storeConfig, client });

new Connected({
  name: "operands",
  options: [
    { long: "--color", default: true },
    { long: "--locked", negatable: true },
  ],
  positional: [
    { name: "ISSUE_ID", type: "int", required: true },
    { name: "state", type: "str", choices: ["open", "closed"], default: "open" },
    { name: "out-file" },
  ],
  rest: { name: "LABEL", type: "str" },
  async *fn({ args, flags, client }) {
    expectTypeOf(args.issueId).toEqualTypeOf<number>();
    expectTypeOf(args.state).toEqualTypeOf<"open" | "closed">();
    expectTypeOf(args.outFile).toEqualTypeOf<string | undefined>();
    expectTypeOf(args.label).toEqualTypeOf<string[]>();
    expectTypeOf(flags).toEqualTypeOf<{ readonly color: boolean; readonly locked: boolean | undefined }>();
    yield expectTypeOf(await client()).toEqualTypeOf<URL>();
  },
});

new CLISpec({
  name: "inline",
  configModel: storeConfig,
  client: { open: ({ config }) => new URL(config.url), close: (url) => url.href },
  fn: async (inv) => expectTypeOf(await inv.client()).toEqualTypeOf<URL>(),
});
