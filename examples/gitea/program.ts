// Gitea's issues as a command line. To ship it, run `belay new forge` and copy this folder's files into the new one.

import { basename } from "node:path";
import { CLISpec, type ClientDeclaration, Operand, Option, secret, UsageError } from "belay";
import * as z from "zod";
import { type Attachment, Gitea, type Issue, type IssueComment } from "./api.ts";

const configModel = z.object({
  url: z.url().describe("the server, such as https://git.example"),
  token: secret(z.string().describe("an access token")),
});

const client: ClientDeclaration<z.infer<typeof configModel>, Gitea> = {
  open: ({ config }) => new Gitea(config),
};

const options = [
  new Option({
    short: "-R",
    long: "--repo",
    type: "str",
    required: true,
    env: "FORGE_REPO",
    metavar: "OWNER/NAME",
    description: "the repository",
  }),
];

const Command = CLISpec.under({ configModel, client });
const IssueCommand = CLISpec.under({ configModel, client, options });

const NUMBER = new Operand({ name: "NUMBER", type: "int", required: true, description: "the issue" });

const ROW = z.object({ number: z.number(), title: z.string(), state: z.string(), author: z.string() });

const toRow = ({ number, title, state, user }: Issue) => ({ number, title, state, author: user.login });

/** The path of a repository's issues, or of something below them. */
function issuesOf(repo: string, ...below: (string | number)[]): (string | number)[] {
  const [owner, name, surplus] = repo.split("/");
  if (!owner || !name || surplus !== undefined || [owner, name].some((part) => /^\.\.?$/.test(part)))
    throw new UsageError(`--repo must be OWNER/NAME, not '${repo}'.`);
  return ["repos", owner, name, "issues", ...below];
}

const textOf = (stdin: Uint8Array | null) => new TextDecoder().decode(stdin ?? undefined);

const list = new IssueCommand({
  name: "list",
  description: "List issues, newest first",
  paged: true,
  output: ROW,
  exclusive: [["--closed", "--any-state"]],
  options: [
    new Option({ long: "--closed", description: "only closed ones" }),
    new Option({ long: "--any-state", description: "open and closed ones" }),
    new Option({ long: "--limit", type: "int", default: 30, description: "issues on a page" }),
  ],
  async fn({ client, flags, cursor = "1", signal }) {
    const state = flags.anyState ? "all" : flags.closed ? "closed" : "open";
    const query = { type: "issues", state, page: cursor, limit: String(flags.limit) };
    const response = await (await client()).send(issuesOf(flags.repo), { query, signal });
    const hasMore = response.headers.get("link")?.includes('rel="next"');
    const issues = (await response.json()) as Issue[];
    return { items: issues.map(toRow), nextCursor: hasMore ? Number(cursor) + 1 : undefined };
  },
});

const thread = new IssueCommand({
  name: "thread",
  description: "Read issues, each with its comments",
  rest: NUMBER,
  async *fn({ client, flags, args, signal }) {
    const gitea = await client();
    for (const number of args.number) {
      const issue = await gitea.json<Issue>(issuesOf(flags.repo, number), { signal });
      yield { number, author: issue.user.login, text: issue.body };
      const comments = await gitea.json<IssueComment[]>(issuesOf(flags.repo, number, "comments"), { signal });
      for (const { user, body } of comments) yield { number, author: user.login, text: body };
    }
  },
});

const create = new IssueCommand({
  name: "create",
  description: "Open an issue. Its text is read from standard input",
  write: true,
  stdin: "optional",
  output: ROW,
  positional: [new Operand({ name: "TITLE", type: "str", required: true, description: "one line" })],
  async fn({ client, flags, args, stdin, signal }) {
    const body = { title: args.title, body: textOf(stdin) };
    return toRow(await (await client()).json<Issue>(issuesOf(flags.repo), { method: "POST", body, signal }));
  },
});

const comment = new IssueCommand({
  name: "comment",
  description: "Add standard input as a comment",
  write: true,
  stdin: "required",
  positional: [NUMBER],
  async fn({ client, flags, args, stdin, signal }) {
    const path = issuesOf(flags.repo, args.number, "comments");
    const body = { body: textOf(stdin) };
    const added = await (await client()).json<IssueComment>(path, { method: "POST", body, signal });
    return { number: args.number, author: added.user.login, at: added.created_at };
  },
});

const attach = new IssueCommand({
  name: "attach",
  description: "Attach a file",
  write: true,
  positional: [NUMBER, new Operand({ name: "FILE", required: true, description: "the file to upload" })],
  async fn({ client, flags, args, files, signal }) {
    const body = new FormData();
    body.set("attachment", new Blob([await files.read(args.file)]), basename(args.file));
    const path = issuesOf(flags.repo, args.number, "assets");
    const added = await (await client()).json<Attachment>(path, { method: "POST", body, signal });
    return { name: added.name, bytes: added.size, url: added.browser_download_url };
  },
});

const remove = new IssueCommand({
  name: "delete",
  description: "Delete an issue for good, with its comments",
  destructive: true,
  positional: [NUMBER],
  options: [new Option({ long: "--dry-run", description: "only say what would be deleted" })],
  async preview({ client, flags, args, signal }) {
    const issue = await (await client()).json<Issue>(issuesOf(flags.repo, args.number), { signal });
    return { wouldDelete: issue.title, comments: issue.comments };
  },
  async fn({ client, flags, args, signal }) {
    await (await client()).send(issuesOf(flags.repo, args.number), { method: "DELETE", signal });
    return { deleted: args.number };
  },
});

const me = new Command({
  name: "me",
  description: "Show whose token is in use",
  async fn({ client, config, signal }) {
    const { login } = await (await client()).json<{ login: string }>(["user"], { signal });
    return { login, url: config.url };
  },
});

export const PROGRAM = new CLISpec({
  name: "forge",
  version: "1.0.0",
  description: "Work with the issues on a Gitea server",
  configModel,
  client,
  subcommands: [
    me,
    new CLISpec({
      name: "issues",
      description: "Read and change a repository's issues",
      options,
      subcommands: [list, thread, create, comment, attach, remove],
    }),
  ],
});
