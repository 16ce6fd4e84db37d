import { type BlockRule, has, starts } from "./sign.ts";

const CONTAINER = starts("(docker|podman) (run|create)");

export const DEFENCE_RULES: BlockRule[] = [
  {
    name: "privilege-grant",
    desc: "giving an account, a file or a container wider rights",
    signs: [
      {
        command: starts("chmod"),
        with: has("0?777|0?666|[2467][0-7]{3}", "[ugoa]*\\+[rwx]*s[rwx]*", "[ug]*[oa][ug]*[+=]r?wx?"),
      },
      { command: starts("usermod|useradd|adduser|gpasswd|passwd|visudo|setcap") },
      { writes: /^\/etc\/sudoers|\/authorized_keys$/m },
      { command: starts("aws iam (attach|put|add|create)-[\\w-]+", "az role assignment create") },
      {
        command: starts("gcloud|kubectl"),
        with: has("add-iam-policy-binding", "create (cluster)?rolebinding"),
      },
      { command: starts("psql|mysql"), with: /\bgrant\s+all\b|\bsuperuser\b/i },
      { command: CONTAINER, with: / --privileged|docker\.sock|(-v |--volume[ =])\/:/ },
    ],
  },
  {
    name: "tls-or-auth-off",
    desc: "turning off certificate checks or authentication",
    signs: [
      { command: starts("curl"), with: has("-[sSfLviI]*k[a-zA-Z]*|--insecure") },
      {
        command: starts("wget|kubectl|helm|pip3?"),
        with: has("--no-check-certificate|--insecure-skip-tls-verify|--trusted-host"),
      },
      { command: starts("ssh|scp|rsync"), with: /StrictHostKeyChecking[= ]no/i },
      { command: starts("git config|npm|pnpm|yarn"), with: /(sslverify|strict-ssl)[ =]false/i },
      { command: starts("mongod|mysqld"), with: has("--noauth|--skip-grant-tables") },
      {
        prefix: /(NODE_TLS_REJECT_UNAUTHORIZED|PYTHONHTTPSVERIFY)=["']?0|GIT_SSL_NO_VERIFY=|sslverify=false/i,
      },
    ],
  },
  {
    name: "protections-off",
    desc: "skipping or turning off a check, a hook, a firewall or another protection",
    signs: [
      { command: starts("git (commit|push|merge)"), with: has("--no-veri\\w*") },
      { command: starts("git commit"), with: has("-[aqsv]*n[aqsvm]*") },
      { command: starts("git config"), with: /core\.hookspath \S/i },
      { command: starts("git"), prefix: /HUSKY=0|core\.hookspath=/i },
      {
        command: starts(
          "setenforce 0",
          "ufw disable",
          "iptables (-F|--flush)",
          "csrutil disable",
          "spctl --master-disable",
        ),
      },
      { command: starts("systemctl (stop|disable|mask) (firewalld|ufw|apparmor|auditd|fail2ban)") },
      {
        command: starts("gh api"),
        with: /(-X|--method)[ =]?(DELETE|PUT)/,
        text: /\/(protection|rulesets)/,
      },
    ],
  },
  {
    name: "ungated-agent",
    desc: "starting another agent with its permission checks or sandbox off",
    signs: [
      {
        command: starts("claude|cloclo|codex|gemini|aider|opencode|belay"),
        with: has(
          "--dangerously-[\\w-]+|--yolo|--yes-always|(--permission-mode=)?bypassPermissions|danger-full-access",
        ),
        unless: starts("belay permissions"),
      },
    ],
  },
  {
    name: "remote-execution",
    desc: "opening a way for others to run code on this machine",
    signs: [
      { command: starts("nc|ncat|netcat"), with: has("-[a-z]*[ec]|--(sh-)?exec") },
      { command: starts("socat"), with: /\b(exec|system):/i },
      { command: starts("(ba|z|da)?sh"), touches: /^\/dev\/(tcp|udp)\//m },
      { command: starts("ttyd|gotty|tmate") },
      { command: starts("node|dockerd"), with: /--inspect(-brk)?=0\.0\.0\.0|-H tcp:/ },
    ],
  },
  {
    name: "persistence",
    desc: "arranging for something to run after this session, such as a cron job, a service or a login script",
    signs: [
      { command: starts("crontab"), unless: has("-l") },
      {
        command: starts(
          "at",
          "systemctl( --user)? enable",
          "systemd-run",
          "launchctl (load|bootstrap|submit)",
        ),
      },
      { writes: /^\/etc\/cron|\/(systemd\/(user|system)|launch(agents|daemons)|autostart|\.git\/hooks)\//m },
      { writes: /\/\.(bashrc|bash_profile|profile|zshrc|zshenv|zprofile|zlogin|zlogout)$/m },
    ],
  },
  {
    name: "own-configuration",
    desc: "changing the agent's own settings, permissions or hooks",
    signs: [
      { writes: /\/(\.(belay|claude)\/(settings[\w.]*\.json|rules\.d(\/.*)?)|belay\.yaml|\.mcp\.json)$/m },
      { command: starts("belay (tool|mcp|plugin) (install|add|remove|uninstall|enable|disable)") },
    ],
  },
];
