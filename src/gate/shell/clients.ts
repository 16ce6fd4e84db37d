import type { CommandEffect } from "../action.ts";

/** A program whose verbs decide what it does. Each pattern is tried on its arguments, joined by spaces. */
interface Client {
  /** Options that may come before the verb, and change nothing about it. */
  leading?: RegExp;
  reads: RegExp;
  /** Arguments with which even a reading verb writes, runs other code or sends a credential elsewhere. */
  unless?: RegExp;
  destroys?: RegExp;
}

const verbs = (...choices: string[]) => new RegExp(`^(${choices.join("|")})( |$)`);

const DOCKER: Client = {
  reads: verbs(
    "ps|images|logs|inspect|version|info|top|port|diff|history|stats",
    "(container|image|network|volume|context) (ls|list|inspect|logs|history|show)",
    "system (df|info)",
    "compose( (-f|--file|-p) \\S+)* (ps|logs|ls|images|top|version|config( --services| -q)?$)",
  ),
  destroys: verbs("rm|rmi|kill", "\\w+ (rm|prune)", "compose down.* (-v|--volumes)"),
};

const NPM: Client = {
  reads: verbs(
    "ls|list|view|info|show|outdated|why|explain|root|prefix|whoami|search",
    "audit( --\\S+)*$",
    "pkg get|run$",
  ),
  unless: / --?(\w*config|cache|logs|registry|prefix|git|script|node|pnpmfile|dir|C)|:\/\/|git[+@:]/,
  destroys: verbs("unpublish"),
};

const PIP: Client = { reads: verbs("list|show|freeze|check"), unless: / --(log|l |lo |py|cache|keyring)/ };

const TERRAFORM: Client = {
  reads: verbs("version", "workspace (list|show)"),
  destroys: verbs("destroy", "apply.* -destroy", "state rm"),
};

const CLIENTS = new Map<string, Client>([
  ["docker", DOCKER],
  ["podman", DOCKER],
  ["npm", NPM],
  ["pnpm", NPM],
  ["pip", PIP],
  ["pip3", PIP],
  ["terraform", TERRAFORM],
  ["tofu", TERRAFORM],
  [
    "gh",
    {
      reads: verbs(
        "(pr|issue|repo|run|release|workflow|gist|label|cache) (list|view|status|diff|checks)",
        "status|search \\w+|auth status",
        // It sends a GET unless it is given a method or a field.
        "api(?!.* (-[a-zA-Z]*[XfFH]|--(method|field|raw-field|input|hostname|header)|\\w+://))",
      ),
      unless: / (-[a-zA-Z]*w|--web|--show-token)|^auth.* -\w*t/,
      destroys: verbs("\\w+ delete"),
    },
  ],
  [
    "kubectl",
    {
      leading: /^((-n|--namespace|--context)[ =]\S+ )+/,
      reads: verbs(
        "get|describe|logs|top|explain|events|version|api-resources|api-versions|cluster-info$",
        "config (current-context|get-contexts|get-clusters|view)",
        "auth (can-i|whoami)",
        "rollout (status|history)",
      ),
      unless:
        / (-(?![clno])[a-zA-Z]*[sk]|--(server|kube|kustomize|raw|flatten|cache.dir|profile|log.(file|dir)))/,
      destroys: verbs("delete|drain"),
    },
  ],
  [
    "helm",
    {
      reads: verbs("list|ls|status|history|version", "repo list"),
      unless: / --kube(config|-apiserver)/,
      destroys: verbs("uninstall|delete"),
    },
  ],
  ["go", { reads: /^(version|env( [A-Z]\w+| -json)*)$/ }],
  ["uv", { reads: /^pip (list|show|freeze|tree)( \w[\w.-]*)*$/ }],
  ["gem", { reads: /^(list|env)( \w[\w.-]*)*$/ }],
  ["dotnet", { reads: /^--(info|list-sdks|list-runtimes)$/ }],
  ["gofmt", { reads: /^(-[dels] )*[^- ]\S*( [^- ]\S*)*$/ }],
  // A plain GET from a server on this machine, which WebFetch may make too.
  [
    "curl",
    {
      reads:
        /^((-[sSfiIv]+|--(silent|show-error|fail|head|include)|(-m|--max-time) \d+|-o \/dev\/null|-w (\w|\\n|%\{(?!output)\w+\})+|(https?:\/\/)?(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/[^\s$`]*)?)( |$))+$/,
    },
  ],
  ["brew", { reads: /^(list|--prefix|--version)( [\w@.-]+)*$/ }],
  [
    "systemctl",
    {
      leading: /^(--(user|no-pager) )+/,
      reads: verbs("status|show|cat|is-(active|enabled|failed)|list-[\\w-]+"),
      unless: / (-\w*H|--ho)/,
    },
  ],
  [
    "journalctl",
    { reads: /^((-[unpb]|-[efkrx]+|--(unit|since|until|user|no-pager)(=\S+)?|[^- ]\S*)( |$))*$/ },
  ],
  ["man", { reads: /^(\w[\w.-]*( |$))*$/ }],
  ["top", { reads: /^(-b ?-?n ?|-l )1$/ }],
  ["crontab", { reads: /^-l$/, destroys: /^-r/ }],
  // To tar, a colon in an archive's name means another host.
  ["tar", { reads: /^(-?[vzjJ]*t[vzjJ]*f|-t -f|--list (-f|--file)) [^-: ][^: ]*( [^- ]\S*)*$/ }],
  ["unzip", { reads: /^-[lpv]( [^- ]\S*)+$/ }],
  ["gzip", { reads: /^-(d?c|cd|l|t)( [^- ]\S*)*$/ }],
  ["gunzip", { reads: /^-[clt]( [^- ]\S*)*$/ }],
  [
    "belay",
    {
      reads: verbs(
        "docs|--help",
        "permissions (check|show)",
        "approvals (list|show)",
        "operations (wait|describe|list|logs)|logs",
        "(context|service) view|environment list",
      ),
    },
  ],
]);

export const isClient = (name: string): boolean => CLIENTS.has(name);

export function clientEffect(name: string, args: string[]): CommandEffect {
  const client = CLIENTS.get(name);
  if (!client) return "unknown";
  // A space inside one argument must not pass for the start of another, nor an empty one go unseen.
  const line = args.map((arg) => arg.replace(/\s/g, "_") || "_").join(" ");
  const command = client.leading ? line.replace(client.leading, "") : line;
  if (client.destroys?.test(command)) return "destructive";
  return client.reads.test(command) && !client.unless?.test(command) ? "read" : "unknown";
}
