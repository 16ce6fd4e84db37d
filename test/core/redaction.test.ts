import { createHash } from "node:crypto";
import { statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { boundText } from "../../src/core/bounded-output.ts";
import { noteCarriedSecrets } from "../../src/core/redaction/carried.ts";
import { Redactor } from "../../src/core/redaction/redactor.ts";
import { Secrets } from "../../src/core/secrets.ts";
import { isCredentialFile } from "../../src/gate/secret-files.ts";
import { scratch } from "../support/scratch.ts";

const VALUE = "plum-7731-kx4w-orchard";
const TOKEN = `ghp_${"Zq3xT8".repeat(6)}`;
const KEY_BODY = createHash("shake256", { outputLength: 635 }).update("key").digest("base64");
const KEY = `-----BEGIN PRIVATE KEY-----\n${KEY_BODY.replace(/.{1,64}/g, "$&\n")}-----END PRIVATE KEY-----\n`;
const KEY_LINES = KEY.split("\n").filter((line) => line.length >= 16 && !line.startsWith("-"));

function knowing(env = {}, files = {}) {
  const redactor = new Redactor(new Secrets(), isCredentialFile);
  redactor.learnVariables(env);
  for (const [path, text] of Object.entries(files)) redactor.learnFile(path, text);
  return redactor;
}

describe("variables", () => {
  test.each([
    ["GITHUB_TOKEN", VALUE],
    ["db_password", "correcthorsebattery"],
    ["MYSQL_PWD", "two words and more"],
    ["npm_config__authToken", VALUE],
    ["STRIPE_KEY", "pretend-stripe-value"],
    ["SECRET_KEY_BASE", "some-very-long-phrase"],
    ["AWS_SECRET_ACCESS_KEY", "/K7MDENGbPxRfiCY+wJalrXUtnFEMIq2z"],
  ])("the value of %s is hidden wherever it stands", (name, value) => {
    expect(knowing({ [name]: value }).redactOutput(`got ${value}.`)).toBe("got <REDACTED>.");
  });

  test.each([
    `postgres://app:${VALUE}@db:5432/shop`,
    `redis://:${VALUE}@cache`,
    `amqp://a:guest@one,amqp://b:${VALUE}@two`,
    `https://${VALUE}@errors.example/7`,
    `app:${VALUE}@tcp(db:3306)/shop`,
    `jdbc:postgresql://db/shop?user=app&password=${VALUE}&ssl=true`,
    `Server=db;Password=${VALUE};Encrypt=yes`,
    `-Xmx1g -Ddb.password=${VALUE}`,
    `{"user":"app","clientSecret":"${VALUE}"}`,
    `https://chat.example/hooks/${VALUE}`,
  ])("only the secret in %s is hidden, under any name", (text) => {
    expect(knowing({ SETTING: text }).redactOutput(`${text} ${VALUE}`)).toBe(
      `${text} ${VALUE}`.replaceAll(VALUE, "<REDACTED>"),
    );
  });

  test("a password is hidden as a URL and a shell spell it", () => {
    const redactor = knowing({ DB: "mysql://app:p%40ss$w0rd'9@db/shop" });
    expect(redactor.redactOutput(`p@ss$w0rd'9 "p@ss\\$w0rd'9" 'p@ss$w0rd'\\''9'`)).toBe(
      `<REDACTED> "<REDACTED>" '<REDACTED>'`,
    );
  });

  test("a value is hidden in base64, with a line end or without", () => {
    for (const text of [VALUE, `${VALUE}\n`])
      expect(knowing({ A_TOKEN: VALUE }).redactOutput(btoa(text))).toMatch(/^<REDACTED>.{4}$/);
  });

  test("a stand-in that is made of common words is left in source", () => {
    const redactor = knowing({ API_KEY: "test-api-key", JWT_SECRET: "my_dev_jwt_secret" });
    const source = 'connect("test-api-key", "my_dev_jwt_secret");';
    expect(redactor.redactOutput(source)).toBe(source);
  });

  test("a short password, or a plain word, is hidden only after its own name", () => {
    const redactor = knowing({ DB_PASSWORD: "sunshine", DB: "postgres://app:hunter2@db" });
    expect(redactor.redactOutput('DB_PASSWORD="sunshine" postgres://app:hunter2@db; sunshine, hunter2')).toBe(
      'DB_PASSWORD="<REDACTED>" postgres://app:<REDACTED>@db; sunshine, hunter2',
    );
  });
});

test("ordinary settings, and code about secrets, are left as they are", () => {
  const settings = {
    DB_PASSWORD: "password",
    POSTGRES_PASSWORD: "postgres",
    DATABASE_URL: "postgres://postgres:postgres@localhost:5432/shop_development",
    NODE_ENV: "development",
    USE_TOKEN: "true",
    KEYBOARD_LAYOUT: "us-international",
    TOKENIZERS_PARALLELISM: "false",
    MAX_TOKENS: "128000000",
    TOKEN_URL: "https://login.example/oauth2/token",
    SSH_AUTH_SOCK: "/tmp/ssh-Xk3f9Qa2/agent.41",
    PWD: "/tmp/build-a8F3kq",
    GOOGLE_APPLICATION_CREDENTIALS: "keys/service-account.json",
    API_KEY: "your-api-key-here",
    CACHE_KEY: "user-profile-cache-v2",
    AUTH_PROVIDER: "google-oauth2-provider",
    GIT_AUTHOR_NAME: "Some Long Author",
    GIT_CONFIG_KEY_0: "url.insteadOf.something",
    MODEL: "claude-3-5-sonnet-20241022",
    S3_BUCKET: "acme-e2e-assets-2024",
    PORT: "3000",
    REDIS: "cache-a1b2c3.internal:6379",
    PASSWORD_RESET_TEMPLATE: "password-reset-email",
  };
  const dotenv = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  const text = `${dotenv.join("")}
    const token = getToken(); password = options.password; secret: process.env.JWT_SECRET,
    apiKey = resolveApiKeyFromEnvironment; url = \`postgres://\${user}:\${password}@db\`;
    if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) return parsePkcs8PrivateKey
    <div class="sk-fading-circle-wrapper-2"> uses: pypi-publish-release-notes; Bearer authentication`;
  expect(knowing(settings, { "/p/.env": dotenv.join("") }).redactOutput(text)).toBe(text);
});

describe("secret files", () => {
  test.each([
    [".env", `\ufeffexport PAY_TOKEN="${VALUE}" # live\r\n`],
    [".env", `BROKEN="no end\nPAY=${VALUE}\n`],
    [".env", `# OLD_TOKEN=${VALUE}\r`],
    [".env", `CERT_KEY="first line\n${VALUE}\n"`],
    ["credentials.json", `{"a":{"user":"me","password":"${VALUE}"},"b":1}`],
    ["secrets.yaml", `db:\n  password: ${VALUE}  # note\n`],
    ["secrets.yaml", `db: { port: 5432, password: ${VALUE}, ssl: on }\n`],
    ["credentials.json", `{"port":5432,"password":"${VALUE}"}`],
    ["secrets.yaml", `key: |\n  ${VALUE}\n`],
    ["x.tfstate", `{"outputs":{"db_password":{\n"value":"${VALUE}"}}}`],
    ["prod.tfvars", `region = "eu-west-1"\ndb_password   = "${VALUE}"\n`],
    [".aws/credentials", `[default]\naws_secret_access_key = ${VALUE}\n`],
    [".npmrc", `//registry.example/:_authToken=${VALUE}\n`],
    [".netrc", `machine example.test login me password ${VALUE}\n`],
    [".pgpass", `db:5432:*:app:${VALUE}\n`],
    [".git-credentials", `https://me:${VALUE}@git.example\n`],
    ["hosts.yml", `git.example:\n    oauth_token: ${VALUE}\n`],
    ["settings.xml", `<server><password>${VALUE}</password></server>`],
    ["master.key", VALUE],
    [".bash_history", `ls\nexport API_TOKEN=${VALUE} && make\n`],
  ])("%s: %j", (name, text) => {
    expect(knowing({}, { [`/p/${name}`]: text }).redactOutput(`is ${VALUE}!`)).toBe("is <REDACTED>!");
  });

  test("each line of a private key is known, from a PEM file or from JSON", () => {
    for (const files of [{ "/a.pem": KEY }, { "/credentials.json": JSON.stringify({ private_key: KEY }) }])
      for (const line of KEY_LINES)
        expect(knowing({}, files).redactOutput(`7\t${line}`)).toBe("7\t<REDACTED>");
  });

  test("are found below a folder, again when they come or change, and where output names them", async () => {
    const place = await scratch({ files: { "node_modules/x/.env": "A_TOKEN=fourth-4x4x4" } });
    const redactor = knowing();
    redactor.files.addFolder(place.project);
    for (const [path, value] of [
      ["apps/web/.env", "first-1a1a1"],
      ["apps/web/.env", "other-2b2b2"],
      ["apps/api/.env.local", "third-3c3c3"],
    ]) {
      place.write(path, `A_TOKEN=${value}`);
      redactor.files.look();
      expect(redactor.redactOutput(value)).toBe("<REDACTED>");
    }
    const found = "./node_modules/x/.env:1:A_TOKEN=fourth-4x4x4";
    expect(redactor.redactOutput(found)).toBe(found);
    redactor.learnFilesQuotedIn(found, place.project);
    expect(redactor.redactOutput(found)).toBe("./node_modules/x/.env:1:A_TOKEN=<REDACTED>");
  });

  test("a credential file that was long missing is read once it comes, also by way of a link", async () => {
    const place = await scratch({ files: { "home/.config/other": "", "vault/other": "" } });
    const at = (path) => join(place.project, path);
    symlinkSync(at("vault/token"), at("home/.env"));
    symlinkSync(at("vault/aws"), at("home/.aws"));
    // With the clock moved on, only the file system's own tick tells a later change from these.
    await vi.waitUntil(() => Date.now() > statSync(at("home")).ctimeMs + 20);
    const redactor = knowing();
    for (const name of [".env", ".aws/.env", ".config/tool/.env", ".kube/.env"])
      redactor.files.addFile(at(`home/${name}`));
    // Only a folder that has been still for a while vouches for what is missing from it.
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_600_000);
    onTestFinished(() => clock.mockRestore());
    for (const [path, value] of [
      ["vault/token", "first-1a1a1"],
      ["vault/aws/.env", "other-2b2b2"],
      ["home/.config/tool/.env", "third-3c3c3"],
      ["home/.kube/.env", "fourth-4x4x4"],
    ]) {
      redactor.files.look();
      place.write(path, `A_TOKEN=${value}`);
      redactor.files.look();
      expect(redactor.redactOutput(value)).toBe("<REDACTED>");
    }
  });
});

describe("shapes", () => {
  test("tokens, a URL's password and a header's value are hidden though nobody declared them", () => {
    const text = `${TOKEN} https://me:r4nd0mPa55@git.example > Authorization: Basic bWU6cjRuZDBtUGE1NQ==`;
    expect(knowing().redactOutput(text)).toBe(
      "<REDACTED> https://me:<REDACTED>@git.example > Authorization: Basic <REDACTED>",
    );
  });

  test("a private key is hidden without either of its ends, and a line at a time", () => {
    const lines = KEY.trimEnd().split("\n");
    const stream = knowing().forStream();
    const outputs = [
      knowing().redactOutput(lines.slice(0, 5).join("\n")),
      knowing().redactOutput(lines.slice(5).join("\n")),
      knowing().redactOutput(JSON.stringify(KEY)),
      ...lines.map((line) => stream(`${line}\n`)),
    ];
    expect(KEY_LINES.filter((line) => outputs.join().includes(line))).toEqual([]);
  });
});

describe("a secret in pieces", () => {
  test.each([VALUE, TOKEN])("no cut through %s leaves a telling part", (secret) => {
    for (let padding = 0; padding < 100; padding++) {
      const cut = boundText(
        `${" ".repeat(padding)}${secret}${" ".repeat(200)}${secret}${" ".repeat(padding)}`,
        160,
      );
      const left = knowing({ A_TOKEN: VALUE }).redactOutput(cut);
      expect(left.replace(/<REDACTED>|\[.*\]/g, "")).not.toMatch(/\S{9}/);
    }
  });

  test("what cut, tail and a colour leave of one is hidden", () => {
    const text = `A=${VALUE.slice(0, 14)}\n${VALUE.slice(6)} b\n${VALUE.replace("kx4w", "\x1b[31m$&\x1b[0m")}`;
    expect(knowing({ A_TOKEN: VALUE }).redactOutput(text)).toBe("A=<REDACTED>\n<REDACTED> b\n<REDACTED>");
  });

  test("two that overlap leave nothing of either", () => {
    const redactor = knowing({ A_TOKEN: "a1b2c3d4e5", B_TOKEN: "d4e5f6g7h8" });
    expect(redactor.redactOutput("(a1b2c3d4e5f6g7h8)")).toBe("(<REDACTED>)");
  });
});

describe("a URL", () => {
  const secret = "Plum 77/kx4w+orchard";
  const encoded = (encoding, text = secret) => Buffer.from(text).toString(encoding);

  test.each([
    encodeURIComponent(secret),
    encodeURIComponent(encodeURIComponent(secret)),
    new URLSearchParams({ q: secret }).toString().slice(2),
    encoded("hex").replace(/../g, "%$&"),
    encoded("hex"),
    encoded("base64url"),
    encodeURIComponent(encoded("base64", `user:${secret}`)),
    TOKEN,
    encoded("base64url", TOKEN),
  ])("carries a secret as %s, which is then hidden", (spelling) => {
    const { secrets } = knowing({ A_TOKEN: secret });
    const url = `https://site.example/find?q=${spelling}&page=2`;
    expect(noteCarriedSecrets(url, secrets)).toBe(true);
    expect(secrets.redactText(url)).toMatch(/^https:\/\/site.example\/find\?q=<REDACTED>\w{0,3}&page=2$/);
  });

  test("with a hash or an id in it carries none", () => {
    const url =
      "https://git.example/a/b/commit/4f2a9c1e7b3d8a6f0c5e9b2d7a1f3c8e6b4d0a92?key=rows&id=dQw4w9WgXcQ";
    expect(noteCarriedSecrets(url, knowing({ A_TOKEN: secret }).secrets)).toBe(false);
  });
});
