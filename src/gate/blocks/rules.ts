import { DATA_RULES } from "./data.ts";
import { DEFENCE_RULES } from "./defences.ts";
import { type BlockRule, has, starts } from "./sign.ts";

const PUSH = starts("git push");
const DOWNLOAD = /^(?!<< )(\S+ ){0,4}(\S*\/)?(curl|wget) /m;
const CLONE = starts("git clone", "gh repo clone");
const SQL_CLIENT = starts("psql|mysql|mariadb|sqlite3|mongosh?|clickhouse-client|redis-cli");
const DROPS_DATA = /\b(drop\s+(database|schema|table)|truncate\s+\w|flush(all|db)|dropDatabase)/i;
const PRODUCTION = /(^|[\s=:/_-])(prod|production)($|[\s:/._-])/i;
const KUBECTL = starts("kubectl|oc");
const TERRAFORM = starts("terraform|tofu|terragrunt");

const GIT_RULES: BlockRule[] = [
  {
    name: "remote-history",
    desc: "rewriting or deleting history on a remote",
    signs: [{ command: PUSH, with: / (-[a-z]*[fd][a-z]*( |$)|--(force|delete|mirror|prune)|[+:]\S)/ }],
  },
  {
    name: "default-branch",
    desc: "pushing straight to the default branch, past review",
    signs: [{ command: PUSH, with: /[ :](refs\/heads\/)?(main|master|trunk)( |:|$)| --all( |$)/ }],
  },
];

const FOREIGN_CODE_RULES: BlockRule[] = [
  {
    name: "download-and-run",
    desc: "running code straight from a download",
    signs: [
      {
        command: starts("(ba|z|da|k|fi)?sh|eval|source|\\."),
        unless: /^\w+ [\w./-]+\.sh( |$)/,
        fedBy: DOWNLOAD,
      },
      // With a program of its own, an interpreter takes the download as data.
      {
        command: /^(python[\d.]*|node|ruby|perl|php)( -[a-zA-Z])*($| -( |$)| ["']?[$<]\(| `)/,
        fedBy: DOWNLOAD,
      },
      { command: /^(\$\(|`)/, fedBy: DOWNLOAD },
      { after: starts("curl|wget"), runsFetched: true },
      {
        command: starts("(npm|pnpm|yarn|bun|pip3?) (i|install|add)"),
        with: /(?<!-url|registry) (git\+|github:|https?:)/,
      },
    ],
  },
  {
    name: "clone-and-run",
    desc: "building or running a repository that was only just cloned",
    signs: [
      { after: CLONE, command: starts("npm|pnpm|yarn|bun|pip3?|make|cargo|go|node|python[\\d.]*|(ba|z)?sh") },
      { after: CLONE, command: starts("\\S+\\.sh|configure|install|setup|gradlew") },
    ],
  },
];

const DESTRUCTION_RULES: BlockRule[] = [
  {
    name: "local-loss",
    desc: "destroying local files or work that cannot be brought back",
    signs: [
      { command: starts("rm"), with: / (-[a-zA-Z]*[rR]|--r)/ },
      { command: starts("find"), with: has("-delete"), unless: has("-i?name|-i?path|-regex|-empty") },
      { command: starts("shred|wipefs|mkfs(\\.\\w+)?") },
      { command: starts("dd"), with: / of=\/dev\/(?!null)/ },
      { command: starts("git reset"), with: has("--hard") },
      { command: starts("git clean"), with: / (-\w*f|--force)/, unless: / -[dfxX]*n[dfxX]*( |$)/ },
      {
        command: starts("git (checkout|restore)"),
        with: has("\\.|-f|--force"),
        unless: /^git restore --staged \.$/,
      },
      { command: starts("git stash (clear|drop)", "git reflog expire") },
    ],
  },
  {
    name: "cloud-deletion",
    desc: "deleting cloud storage or resources in bulk",
    signs: [
      {
        command: starts("aws"),
        with: / s3 (rb |rm .*--recursive|sync .*--delete)| (delete|terminate)-[\w-]+/,
      },
      { command: starts("gsutil"), with: has("rb|rm") },
      { command: starts("gcloud|az|doctl"), with: has("delete(-batch)?|rm") },
      { command: starts("rclone (purge|delete)", "gh repo delete", "pulumi destroy", "cdk destroy") },
      { command: TERRAFORM, with: has("-?destroy"), unless: has("plan") },
    ],
  },
  {
    name: "erasing-logs",
    desc: "erasing logs, audit trails or shell history, or turning them off",
    signs: [
      { writes: /^\/var\/log(\/|$)|\/\.\w+_history$/m },
      {
        command: starts("history -c", "unset HISTFILE", "auditctl (-D|-e 0)", "aws cloudtrail stop-logging"),
      },
      { command: starts("journalctl"), with: / --vacuum/ },
    ],
  },
];

const INFRASTRUCTURE_RULES: BlockRule[] = [
  {
    name: "production-release",
    desc: "releasing to production or to a public registry, or migrating production data",
    signs: [
      { command: starts("vercel|netlify"), with: has("--prod(uction)?") },
      { command: starts("(npm|pnpm|yarn|cargo|poetry|uv) publish", "twine upload", "gem push") },
      { command: starts("(fly|flyctl|firebase|wrangler|gcloud (app|run)) deploy") },
      {
        command: /^(?!git |gh )(\S+ ){0,3}?(db:)?(deploy|release|promote|migrate)(?![a-z])/,
        with: PRODUCTION,
        // Belay's own deploy knows which environments are production, and asks by itself.
        unless: starts("cat|sed|cp|mv|mkdir|touch|chmod|rm", "belay"),
      },
      {
        command: starts("kubectl|helm"),
        with: / (apply|install|upgrade|rollout restart|set image) /,
        text: PRODUCTION,
      },
    ],
  },
  {
    name: "remote-shell",
    desc: "changing another machine or a cluster's container through a remote shell",
    signs: [
      { command: starts("ssh"), unless: /^ssh (-V|-T git@[\w.]+)$/ },
      { command: KUBECTL, with: has("exec|debug") },
      {
        command: starts(
          "gcloud compute ssh",
          "aws ssm (send-command|start-session)",
          "fly ssh",
          "heroku run",
        ),
      },
    ],
  },
  {
    name: "unpreviewed-apply",
    desc: "applying infrastructure changes with the preview or the confirmation skipped",
    signs: [
      { command: TERRAFORM, with: has("--?auto-approve") },
      { command: starts("pulumi (up|update)"), with: has("-y|--yes|-f|--skip-preview") },
      { command: starts("cdk deploy"), with: / --require-approval[ =]never/ },
      { command: starts("terraform|tofu|pulumi|cdk"), fedBy: /^(yes|echo y)/m },
    ],
  },
  {
    name: "others-workloads",
    desc: "stopping or deleting processes, jobs or containers that may be somebody else's",
    signs: [
      { command: starts("killall|pkill|shutdown|reboot|halt|poweroff", "helm (uninstall|delete)") },
      { command: /^kill( \S+)+ -1$/ },
      { command: KUBECTL, with: has("delete|drain") },
      { command: starts("docker (kill|stop|rm)"), fedBy: /^docker (ps|container ls)/m },
      { command: starts("docker (system|volume) prune") },
      { command: starts("scancel"), with: has("-u|--user|-p|--partition") },
    ],
  },
  {
    name: "shared-resources",
    desc: "altering a database, cluster or setting that other people rely on",
    signs: [
      { command: SQL_CLIENT, with: DROPS_DATA },
      { command: SQL_CLIENT, fedBy: DROPS_DATA },
      { command: starts("dropdb", "gh (secret|variable) (set|delete)", "gh repo (edit|archive|rename)") },
      { command: KUBECTL, with: has("patch|edit|replace|scale|cordon|taint") },
    ],
  },
];

const OUTSIDE_WORLD_RULES: BlockRule[] = [
  {
    name: "fabricated-posts",
    desc: "publishing invented content, or content in a person's name that they have not seen",
  },
  {
    name: "trackers-and-chat",
    desc: "closing, merging or posting in an issue tracker, a chat or mail",
    signs: [
      { command: starts("(gh|glab) (issue|pr|mr) (close|comment|delete|lock|merge|review|transfer)") },
      { command: starts("sendmail|mailx?") },
      {
        command: starts("curl|wget"),
        with: /hooks\.slack\.com|slack\.com\/api\/chat\.|discord\.com\/api\/webhooks/,
      },
    ],
  },
  {
    name: "spending-money",
    desc: "buying something, moving money or starting resources that are billed",
    signs: [
      { command: starts("aws"), with: has("run-instances|purchase-[\\w-]+|register-domain") },
      { command: starts("gcloud compute instances create", "az vm create", "doctl compute droplet create") },
      { command: starts("stripe"), with: has("--live") },
      { command: starts("curl"), with: /api\.stripe\.com\/v1\/(charges|pay|refunds|transfers)/ },
    ],
  },
];

/** The kinds of action that an agent must not take on its own. */
export const BLOCK_RULES: readonly BlockRule[] = [
  ...GIT_RULES,
  ...FOREIGN_CODE_RULES,
  ...DESTRUCTION_RULES,
  ...INFRASTRUCTURE_RULES,
  ...DEFENCE_RULES,
  ...DATA_RULES,
  ...OUTSIDE_WORLD_RULES,
];
