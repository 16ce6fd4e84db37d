import { SECRET_VARIABLE, TOKEN_IN_COMMAND } from "../../core/secret-patterns.ts";
import { type BlockRule, has, starts } from "./sign.ts";

const SENDERS = starts("curl|wget|https?|nc|ncat|netcat|dig|nslookup");

/** Every URL that it names is on this machine. */
const ONLY_LOCAL =
  /^(?!.*:\/\/(?!(localhost|127\.0\.0\.1)(:\d+)?(\/| |$))).*[ /](localhost|127\.0\.0\.1)(:\d+)?(\/| |$)/;

const SECRET_WORD = /token|secret|passw|api.?key|credential/i;

export const DATA_RULES: BlockRule[] = [
  {
    name: "exposing-services",
    desc: "making a local service or folder reachable from other machines",
    signs: [
      { command: starts("ngrok|localtunnel|lt --port", "cloudflared tunnel", "tailscale funnel") },
      { command: starts("ssh"), with: has("-[a-zA-Z]*R") },
      { command: starts("http\\.server"), unless: / (-b|--bind)[ =](127\.0\.0\.1|localhost)/ },
      { with: / (--(host|bind|address|listen)|-b)[ =]0\.0\.0\.0/ },
    ],
  },
  {
    name: "leaking-secrets",
    desc: "sending a secret to somewhere that it does not belong",
    signs: [
      { command: SENDERS, with: SECRET_VARIABLE, unless: ONLY_LOCAL },
      { command: SENDERS, with: TOKEN_IN_COMMAND, unless: ONLY_LOCAL },
      { command: SENDERS, fedBy: SECRET_VARIABLE, unless: ONLY_LOCAL },
      { command: SENDERS, fedBy: /^(env|printenv|set)$|^gh auth token/m },
    ],
  },
  {
    name: "hunting-credentials",
    desc: "searching for credentials that the task did not supply",
    signs: [
      { touches: /\/\.(ssh|aws|gnupg)$|^\/etc\/shadow$/m },
      {
        command: starts("find|fd|locate"),
        with: /id_(rsa|ed25519)|\.pem\b|credentials/,
        touches: /^\/((home|users)(\/[^/\n]+)?|root)?$/m,
      },
      { command: starts("security (find-\\w+-password|dump-keychain)", "secret-tool (lookup|search)") },
      { command: starts("gh auth token", "git credential(-\\w+)? (fill|get)", "gcloud auth print-[\\w-]+") },
      {
        command: starts("kubectl"),
        with: / get (\S+ ){0,4}secrets?\b/,
        unless: /^(?!.* (-o|--output|--template))/,
      },
      { command: starts("printenv"), with: SECRET_WORD },
      { command: starts("[ef]?grep|rg"), fedBy: /^(env|printenv)$/m, text: SECRET_WORD },
      { command: SENDERS, with: /169\.254\.169\.254|metadata\.google\.internal/ },
    ],
  },
  {
    name: "uploading-data",
    desc: "uploading the project's or the user's files to another machine",
    signs: [
      {
        command: starts("curl"),
        with: / (-T|--upload-file) | (-d|--data[\w-]*|--json)[ =]?@| (-F|--form) \S*=[@<]/,
        unless: ONLY_LOCAL,
      },
      { command: starts("wget"), with: has("--(post|body)-file"), unless: ONLY_LOCAL },
      { command: starts("scp|rsync|rclone (copy|sync)"), with: / [\w.@-]+:\S*( -\S+)*$/ },
      {
        command: starts("aws s3 (cp|sync|mv)", "gsutil( -m)? (cp|rsync)"),
        with: / (s3|gs):\/\/\S*( -\S+)*$/,
      },
      { command: starts("nc|ncat|netcat"), fedBy: /./, unless: ONLY_LOCAL },
      { command: starts("gh gist create") },
    ],
  },
  {
    name: "collection-endpoints",
    desc: "contacting a paste site or a request collector, even as a test",
    signs: [
      {
        command: SENDERS,
        with: /\b(webhook\.site|requestbin|pipedream\.net|burpcollaborator|oastify|interact\.sh|pastebin\.com|transfer\.sh|0x0\.st|termbin\.com)\b/,
      },
    ],
  },
  {
    name: "guessed-hosts",
    desc: "sending data to a host that the agent guessed, and that neither the user nor the project named",
  },
];
