import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { expect, test } from "vitest";
import { secretsIn } from "../../src/commands/import/secrets.ts";
import { MADE_UP_TOKEN, secretScrubber, TOKEN_IN_COMMAND } from "../../src/core/secret-patterns.ts";
import { Secrets } from "../../src/core/secrets.ts";
import { secretIn } from "../../src/skills/scan/secrets.ts";

const filler = (length, alphabet = "aB3dE5gH7jK9") => alphabet.repeat(length).slice(0, length);
const hex = (length) => filler(length, "a1b2c3d4e5f6");
const base64 = (value) => Buffer.from(JSON.stringify(value)).toString("base64");

/** Tokens by the name of the secretlint rule that reports them. */
const SECRETLINT_TOKENS = {
  "1password": [`ops_${base64({ a: filler(98) })}`],
  anthropic: [`sk-ant-api03-${filler(93)}AA`],
  aws: ["AKIA", "ASIA"].map((prefix) => prefix + filler(16, "Q3EGRT5Y")),
  databricks: [`dapi${hex(32)}`],
  docker: [`dckr_pat_${filler(27)}`],
  figma: [`figd_${filler(40)}`],
  github: [...[..."pousr"].map((kind) => `gh${kind}_${filler(36)}`), `github_pat_${filler(82)}`],
  gitlab: [`glpat-${filler(20)}`],
  grafana: [`glc_${filler(32)}`, `glsa_${filler(32)}_${hex(8)}`],
  groq: [`gsk_${filler(52)}`],
  "hashicorp-vault": [`hvs.${filler(90)}`, `hvb.${filler(138)}`, `hvr.${filler(90)}`],
  huggingface: [`hf_${filler(34, "aBcDeF")}`],
  linear: [`lin_api_${filler(40)}`],
  notion: [`ntn_${filler(11, "381")}${filler(35)}`],
  npm: [`npm_${filler(36)}`],
  openai: [`sk-${filler(20)}T3BlbkFJ${filler(20)}`, `sk-proj-${filler(74)}T3BlbkFJ${filler(74)}`],
  sendgrid: [`SG.${filler(22)}.${filler(43)}`],
  shopify: ["pa", "ca", "at", "ss"].map((kind) => `shp${kind}_${hex(32)}`),
  slack: ["xoxb", "xoxp", "xapp-1"].map((prefix) => `${prefix}-${filler(12)}-${filler(24)}`),
  vercel: [..."piark"].map((kind) => `vc${kind}_${filler(24)}`),
};

/** Secretlint's rules for secrets that have no prefix. */
const WITHOUT_PREFIX = ["basicauth", "database-connection-string", "gcp", "privatekey"];

/** Tokens that secretlint has no rule for. */
const OTHER_TOKENS = [
  ...["sk-", "sk-or-v1-", "sk-ant-oat01-", "sk_live_", "rk_live_", "whsec_"],
  ...["AIza", "ya29.", "xai-", "pypi-AgE", "dop_v1_", `eyJ${filler(20)}.${filler(20)}.`],
].map((prefix) => prefix + filler(35));

const nameOf = ({ meta }) => meta.id.replace("@secretlint/secretlint-rule-", "");
const SCANNERS = rules.filter((rule) => nameOf(rule) !== "filter-comments");

function secretlintRulesMetBy(content) {
  const met = [];
  for (const rule of SCANNERS) {
    const context = { createTranslator: () => () => "", report: () => met.push(nameOf(rule)) };
    rule.create(context, { enableIDScanRule: true }).file({ content, ext: ".txt", filePath: "a.txt" });
  }
  return met;
}

const scrub = secretScrubber({ env: {}, secrets: new Secrets() });

/** Which users of the list take a text for a secret. */
function caughtBy(text) {
  const verdicts = {
    scrubber: scrub(text) !== text,
    scan: secretIn("SKILL.md", text, ""),
    gate: TOKEN_IN_COMMAND.test(text.replace(MADE_UP_TOKEN, "")),
    importer: secretsIn(text).length,
  };
  return Object.keys(verdicts).filter((name) => verdicts[name]);
}

test("each of secretlint's recommended rules has samples here, which it reports", () => {
  expect([...Object.keys(SECRETLINT_TOKENS), ...WITHOUT_PREFIX].sort()).toEqual(SCANNERS.map(nameOf).sort());
  for (const [rule, tokens] of Object.entries(SECRETLINT_TOKENS))
    for (const token of tokens) expect(secretlintRulesMetBy(token), token).toContain(rule);
});

test("the scrubber, the skill scan, the gate and the importer all catch every kind of token, whole", () => {
  for (const token of [...Object.values(SECRETLINT_TOKENS).flat(), ...OTHER_TOKENS]) {
    expect(caughtBy(`use ${token} now`), token).toEqual(["scrubber", "scan", "gate", "importer"]);
    expect(scrub(`use ${token} now`)).toBe(scrub(`use sk-${filler(30)} now`));
    expect(secretsIn(`use ${token} now`)).toEqual([token]);
  }
});

test("the gate and the importer also catch a token that is cut short", () => {
  for (const token of [
    `ghp_${filler(16)}`,
    `sk_live_${filler(8)}`,
    "AKIAQ3EGRT5YQ3EG",
    "sk-onlylowercaseletters",
  ])
    expect(caughtBy(token), token).toEqual(["gate", "importer"]);
});

test("ordinary names are not taken for tokens in source or in commands", () => {
  const names = [
    "npm_config_global_prefix",
    "hf_hub_download_to_folder",
    "task-runner-configuration-v2",
    "ops_eye",
  ];
  for (const name of names)
    expect(
      caughtBy(name).filter((user) => user !== "importer"),
      name,
    ).toEqual([]);
  for (const name of ["pypi-publish-action-for-releases", "xai-sdk-python-examples-v2", "xapp-status-applet"])
    expect(TOKEN_IN_COMMAND.test(`curl https://example.com/${name}`), name).toBe(false);
});

test("the gate overlooks a made-up token of any issuer, but not a real one beside it, nor a variable", () => {
  for (const prefix of ["sk-", "ghp_", "glpat-", "AIza", "ya29."])
    expect(caughtBy(`${prefix}dummy${filler(30)}`), prefix).not.toContain("gate");
  expect(caughtBy(`sk-dummy${filler(30)} glpat-${filler(20)}`)).toContain("gate");
  expect(caughtBy(`ghp_${filler(20)}.example.com`)).toContain("gate");
  const variable = "$GITHUB_PAT_TOKEN_FOR_THE_TEST_ACCOUNT";
  expect(variable.replace(MADE_UP_TOKEN, "")).toBe(variable);
});

test("a long run of prefixes takes no time to search", () => {
  const started = process.cpuUsage();
  for (const piece of ["eyJ-", "sk-", "SG.", "SG.-", "hvs.", "glc_", "a-"]) {
    const text = piece.repeat(50_000);
    scrub(text);
    TOKEN_IN_COMMAND.test(text.replace(MADE_UP_TOKEN, ""));
  }
  expect(process.cpuUsage(started).user).toBeLessThan(2e6);
});
