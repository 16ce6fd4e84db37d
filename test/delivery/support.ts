import { inProcess } from "../commands/mcp/support.ts";
import { scratch } from "../support/scratch.ts";

export const MANIFEST = `organisation: acme
product: shop
services:
  api:
    path: services/api
    build: { run: sh build.sh, artifact: dist }
    deploy: { run: sh deploy.sh, plan: sh plan.sh }
environments:
  staging: {}
  live: { production: true }
`;

/** A scratch project. `run` and `json` take a list of words, or a line in which no word has a space. */
export async function product({ files = {}, ...others } = {}) {
  const place = await scratch({ files: { "belay.yaml": MANIFEST, ...files }, ...others });
  const wordsOf = (line) => (Array.isArray(line) ? line : line.split(" "));
  const run = (line, options = {}) => inProcess(place, wordsOf(line), options);
  async function json(line, options = {}) {
    const { stdout, exitCode } = await run(["--json", ...wordsOf(line)], options);
    return { ...JSON.parse(stdout), exitCode };
  }
  const edit = (name, from, to) => place.write(name, place.read(name).replace(from, to));
  return { ...place, run, json, edit };
}

const IDENTITY = "-c user.name=test -c user.email=test@example.com";

/** Each script notes what it was given in $JOURNAL, which is outside the project. */
const SCRIPTS = {
  "services/api/app.txt": "first",
  "services/api/build.sh": 'mkdir dist && cp app.txt dist && echo "built $BELAY_VERSION"\n',
  "services/api/deploy.sh":
    'echo "deploy $BELAY_ENVIRONMENT $BELAY_VERSION $(cat "$BELAY_ARTIFACT/app.txt") $TOKEN" | tee -a "$JOURNAL" "$BELAY_LOG"\n',
  "services/api/plan.sh": 'echo "would deploy $BELAY_VERSION to $BELAY_ENVIRONMENT"\n',
};

/** A trusted product in a git repository. It needs git. */
export async function committed({ files = SCRIPTS, changed = {}, ...others } = {} as never) {
  const place = await product({ files: { ...files, ...changed }, ...others });
  place.env.JOURNAL = place.path("../journal");
  async function git(line) {
    const { stdout, stderr, exitCode } = await place.shell(
      `git() { command git ${IDENTITY} "$@"; }; git ${line}`,
    );
    if (exitCode) throw new Error(stderr);
    return stdout.trim();
  }
  function commit(written = {}) {
    for (const [name, content] of Object.entries(written)) place.write(name, content);
    return git("add -A && git commit -qm change && git rev-parse HEAD");
  }
  await git("init -q -b main");
  const first = await commit();
  await place.run("trust");
  const deployed = () => (place.exists("../journal") ? place.read("../journal").trim().split(/ *\n/) : []);
  return { ...place, git, commit, first, deployed };
}
