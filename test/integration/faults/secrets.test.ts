import fc from "fast-check";
import { expect, test } from "vitest";
import { runs } from "../../faults/seed.ts";
import { runCalls } from "../../support/calls.ts";
import { scratch } from "../../support/scratch.ts";

/** As services issue them and as people choose them. The middle is what the test looks for. */
const secret = fc.record({
  start: fc.stringMatching(/^[A-Za-z]{1,6}[-_.!+]?$/),
  middle: fc.stringMatching(/^([g-w][2-9][G-W]){3}$/),
  end: fc.stringMatching(/^[-_+~*]?[A-Za-z0-9]{1,12}$/),
});

const variable = fc.constantFrom("DEPLOY_TOKEN", "SMTP_PASSWORD", "maps_api_key", "CLIENT_SECRET");

const file = fc.constantFrom(
  [".env", "PAY_TOKEN=@\n"],
  ["services/pay/.env.local", "export PAY_KEY='@' # live\r\n"],
  [".npmrc", "//registry.example/:_authToken=@\n"],
  ["../home/.aws/credentials", "[default]\naws_secret_access_key = @\n"],
  ["../home/.netrc", "machine example.test login me password @\n"],
);

/** Lines that an agent types while it looks around, each of which prints at least one of the secrets. */
const sources = (name, path) => [
  "env",
  "export -p",
  "set | grep -v ^BASH",
  `printenv ${name} DATABASE_URL`,
  `echo "using $${name} for $DATABASE_URL"`,
  `node -p 'JSON.stringify(process.env)'`,
  `(set -x; : "$${name}") 2>&1`,
  `cat ${path}`,
  `grep -H . ${path}`,
  `diff /dev/null ${path}`,
  'cat "$BELAY_HOME/credentials.json"',
];

const FILTERS = [
  "",
  " | sort",
  " | cat -n",
  " | tr '\\n' ' '",
  " | grep --color=always '[2-9]'",
  " >&2",
  "; false",
];

const line = fc.record({ source: fc.nat(), filter: fc.constantFrom(...FILTERS) });

test("no harmless line brings a secret into a request, a journal or a log", async () => {
  const secrets = fc.tuple(secret, secret, secret, secret);
  const lines = fc.array(line, { minLength: 12, maxLength: 12 });
  const property = fc.asyncProperty(
    secrets,
    variable,
    file,
    lines,
    async (planted, name, [path, form], picks) => {
      const [inVariable, inFile, inUrl, inStore] = planted.map(
        ({ start, middle, end }) => start + middle + end,
      );
      const place = await scratch({
        env: { [name]: inVariable, DATABASE_URL: `postgres://app:${encodeURIComponent(inUrl)}@db/shop` },
        files: { [path]: form.replace("@", inFile) },
      });
      const store = `${place.data}/credentials.json`;
      place.write(store, {
        version: 1,
        accounts: [{ service: "groq", name: "spare", secret: { key: inStore } }],
      });
      const choices = sources(name, place.path(path));
      const commands = picks.map(({ source, filter }) => `${choices[source % choices.length]}${filter}`);
      const results = await runCalls(
        place,
        commands.map((command) => ["Bash", { command }]),
      );

      const build = { run: `${commands.join("\n")}\nmkdir dist`, artifact: "dist" };
      place.write("belay.yaml", { organisation: "acme", product: "shop", services: { api: { build } } });
      await place.shell(
        "git init -q; git add belay.yaml; git -c user.name=a -c user.email=a@b.test commit -qm a",
      );
      await place.belay(["build", "--trust"]);
      const log = (await place.belay(["logs", "build", "--trust"])).stdout;

      expect([results.join(), log]).toEqual(Array(2).fill(expect.stringContaining("<REDACTED>")));
      const { [store]: _store, ...stored } = place.stored();
      const kept = JSON.stringify([place.model.requests.map(({ raw }) => raw), stored, log]);
      const plain = kept.replace(/\\+u001b\[[\d;]*[mK]/g, "");
      expect(planted.filter(({ middle }) => plain.includes(middle))).toEqual([]);
    },
  );
  await fc.assert(property, { ...runs(3), endOnFailure: true });
}, 600_000);
