import { expect, test } from "vitest";
import { auditCli } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";

// One program, `crag`, in the layout of each framework: its first page, that of `route`, and that of `route show`.
const LAYOUTS = {
  Commander: [
    `Usage: crag [options] [command]

Options:
  -V, --version   output the version number
  -h, --help      display help for command

Commands:
  route|r         Work with routes, and with the
                  grades that they have
  wipe [options]  Delete everything
  help [command]  display help for command`,
    "Usage: crag route|r [options] [command]\n\nCommands:\n  show [options] <id>  Show a route",
    `Usage: crag route show [options] <id>

Options:
  --json         print JSON, which is much like
                 --raw in other programs
  --grade <min>`,
  ],
  argparse: [
    `usage: crag [-h] [--version]
            {route,r,wipe} ...

positional arguments:
  {route,r,wipe}
    route (r)     Work with routes, and with the
                  grades that they have
    wipe          Delete everything

options:
  -h, --help      show this help message and exit
  --version       show program's version number and exit`,
    "usage: crag route [-h] VERB ...\n\nwhat to do:\n  VERB\n    show      Show a route",
    `usage: crag route show [-h] [--json] [--grade MIN]
                       route_id [{short,long}]

positional arguments:
  route_id
  {short,long}

options:
  --json                print JSON
  --grade MIN`,
  ],
  Click: [
    `Usage: crag [OPTIONS] COMMAND [ARGS]...

  Commands for climbers

Options:
  --version  Show the version and exit.
  --help     Show this message and exit.

Commands:
  route*  Work with routes, and with the grades...
  wipe    Delete everything`,
    "Usage: crag route [OPTIONS] COMMAND [ARGS]...\n\nCommands:\n  show  Show a route",
    "Usage: crag route show [OPTIONS] ROUTE_ID\n\nOptions:\n  --json / --no-json  Print JSON\n  --grade INTEGER",
  ],
  Cobra: [
    `A tool for climbers.

Usage:
  crag [command]

Examples:
  crag wipe

Reading Commands:
  route Work with routes

Additional Commands:
  help  Help about any command
  wipe  Delete everything

Flags:
  -v, --version   version for crag

Use "crag [command] --help" for more information about a command.`,
    "USAGE\n  crag route <command> [flags]\n\nAVAILABLE COMMANDS\n  show:   Show a route",
    `A saved search looks like this:
    --steep

Usage:
  crag route show <id> [flags]

Flags:
      --json        print JSON
      --grade int`,
  ],
  clap: [
    `\x1b[1mUsage:\x1b[0m crag [OPTIONS] <COMMAND>\r
\r
Commands:\r
  route  Work with routes [aliases: r]\r
  wipe   Delete everything\r
  help   Print this message or the help of the given subcommand(s)\r
\r
Options:\r
  -V, --version  Print version`,
    "Usage: crag route <COMMAND>\n\nCommands:\n  show\n          Show a route",
    "Usage: crag route show [OPTIONS] <ID>\n\nOptions:\n      --json\n          Print JSON\n\n      --grade <MIN>\n          ",
  ],
};

const CRAG = `echo "$*" >> calls
case "$*" in
  --help) cat 0 ;;
  "route --help") cat 1 ;;
  "route show --help") cat 2 ;;
  "wipe --help") echo "Usage: crag wipe [--json]" ;;
  --version) echo 1.0 ;;
  *) echo '{"error": "There is no such route."}'; exit 1 ;;
esac`;

async function audit(files, readOnly) {
  const place = await scratch({ files });
  const report = await auditCli(["sh", "crag"], {
    readOnly,
    timeoutSeconds: 60,
    env: place.env,
    cwd: place.project,
  });
  return {
    report,
    probes: place
      .read("calls")
      .split("\n")
      .filter((call) => /^[^-]/.test(call) && !call.endsWith("--help")),
  };
}

test.each(Object.entries(LAYOUTS))("help as %s prints it gives the tree", async (_name, pages) => {
  const { report, probes } = await audit({ crag: CRAG, ...pages }, ["route show"]);
  expect(report.skipped.map(({ verb }) => verb)).toEqual(["wipe"]);
  expect(probes).toEqual(
    ["", " --json", " --json --zz-audit-flag"].map((end) => `route show zz-audit-0${end}`),
  );
  expect(report.findings.filter(({ rule }) => rule !== "colour")).toMatchObject([
    { command: "sh crag route show --help", evidence: "These have no description: --grade" },
  ]);
});

test.each([
  ["--format <name>  text or json", ["list", "list --format json"]],
  ["--output FILE  write the json here", ["list", "list --json"]],
  ["--json fields  print these as JSON", ["list"]],
])("with the option '%s', JSON is asked for as %j", async (row, expected) => {
  const crag = `echo "$*" >> calls; printf 'Usage: crag <command>\\nCommands:\\n  list  List\\nOptions:\\n  ${row}\\n'`;
  const { probes } = await audit({ crag }, ["list"]);
  expect(probes.slice(0, -1)).toEqual(expected);
});

test("a group's --json goes before the verb if the parser refuses it after", async () => {
  const crag = `echo "$*" >> calls
  case "$*" in
    --help) printf 'usage: crag [--json] {list} ...\\n' ;;
    "list --help") echo "usage: crag list" ;;
    list) echo "No routes." ;;
    "--json list") echo '{"count": 0, "items": []}' ;;
    *) echo "crag: error: unrecognized arguments: $2" >&2; exit 2 ;;
  esac`;
  const { report, probes } = await audit({ crag }, ["list"]);
  expect(probes).toEqual(["list", "list --json"]);
  expect(report.findings.filter(({ rule }) => /json/.test(rule)).map(({ command }) => command)).toEqual([
    "sh crag --json list --zz-audit-flag",
  ]);
});

test("a made-up path is one that cannot be created, and a warning about a flag is no failure", async () => {
  const crag = `echo "$*" >> calls
  [ "$1" = --help ] && echo "Usage: crag PATH" && exit
  [ -n "$2" ] && echo "crag warn: unknown option $2" >&2
  touch "$1" 2>/dev/null && echo created; echo "No routes."`;
  const { report, probes } = await audit({ crag }, ["."]);
  expect(probes[0]).toBe("zz-audit-0/missing");
  expect(report.findings.map(({ rule }) => rule)).toEqual(["version", "missing-json", "bad-input"]);
});

test("in Go's style, help is a verb, and options have one dash and go before operands", async () => {
  const crag = `echo "$*" >> calls
case "$*" in
  --help) printf 'Usage:\\n\\n\\tcrag <command> [arguments]\\n\\nThe commands are:\\n\\n\\tshow    Show a route\\n\\twipe    Delete everything\\n\\tversion Print it\\n\\nUse "crag help <command>" for more.\\n' ;;
  help*) printf "Usage of $2:\\n  -json\\n    \\tprint JSON\\n" ;;
  *zz-audit-flag*) echo '{"error": "There is no such flag."}'; exit 2 ;;
  "show -json r1") echo '{"id": "r1"}' ;;
  *) echo r1 ;;
esac`;
  const { report, probes } = await audit({ crag }, ["show r1"]);
  expect(probes.sort()).toEqual([
    "help show",
    "help version",
    "help wipe",
    "show --zz-audit-flag -json r1",
    "show -json r1",
    "show r1",
  ]);
  expect(report.findings).toEqual([]);
});

test("a fault that many verbs share is one finding, and a verb that did not run is not blamed", async () => {
  const crag = `echo "$*" >> calls
case "$*" in
  --help) printf 'Usage: crag <command>\\nCommands:\\n  a  A\\n  b  B\\n  c  C\\n  version  V\\n  help  Help\\n' ;;
  *--help) echo "Usage: crag $1" ;;
  ?) echo "Results of $1" ;;
  *) echo "There is no option $2."; exit 2 ;;
esac`;
  const { report } = await audit({ crag }, ["a", "b"]);
  expect(report.findings).toMatchObject([{ rule: "missing-json", verbs: ["a", "b"] }]);
});

test("finding no commands is not a pass, until the program itself is named", async () => {
  const crag = `echo "$*" >> calls; case "$*" in --help) echo 'Usage: crag <verb>';; "") echo Done;; *) echo "No $1."; exit 2;; esac`;
  expect((await audit({ crag }, [])).report).toMatchObject({
    passed: false,
    findings: [{ rule: "no-commands" }, { rule: "version" }],
  });
  expect((await audit({ crag }, ["."])).report.passed).toBe(true);
});
